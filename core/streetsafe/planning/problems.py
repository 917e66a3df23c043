"""The problem list: the planner's stored records, and the proposed observations that no record accounts for.

A record owns its photos and its geometry, so cutting the stretches again cannot change a decision. One stretch can
therefore have several problems of one type.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date

import numpy as np
import pandas as pd
import shapely

from streetsafe.arrays import BoolArray
from streetsafe.planning import problem_locations
from streetsafe.planning.evidence import add_photo_quality, assign_site_checks
from streetsafe.planning.observations import compute_observations
from streetsafe.planning.problem_locations import explode_photo_ids
from streetsafe.planning.problem_states import RECORD_DEFAULTS, is_closed
from streetsafe.planning.problem_types import DEFAULT_SEVERITY, PROBLEM_TYPES
from streetsafe.scoring.stretch_scores import StretchScores
from streetsafe.scoring.study_results import StudyResults
from streetsafe.spatial import lines

PROBLEM_COLUMNS = [
    "stretch", "condition", "metres", "photos", *RECORD_DEFAULTS, "seen", "problem", "street_type", "source",
    "severity", "quantity", "site_check", "judged_photos", "other_stretches", "shape",
]  # fmt: skip
_DEFAULT_SEVERITIES: Mapping[str, int] = {name: problem_type.severity for name, problem_type in PROBLEM_TYPES.items()}


@dataclass(frozen=True)
class ProblemProposals:
    """The cacheable input of a problem list. It depends on scores and layers, but not on decisions."""

    observations: pd.DataFrame
    """From `compute_observations`, with the columns of `add_photo_quality`."""
    problems: pd.DataFrame
    """The proposed observations, from `group_observations`."""


def _split_into_lists(values: pd.Series, group_numbers: pd.Series) -> list[list[int]]:
    """Return the `values` of each group, in order of group number. `groupby.agg(list)` takes 20 times as long."""
    sorted_values = values.to_numpy()[np.argsort(group_numbers.to_numpy(), kind="stable")].tolist()
    counts = np.bincount(group_numbers)
    return [sorted_values[end - count : end] for count, end in zip(counts, counts.cumsum(), strict=True)]


def group_observations(
    observations: pd.DataFrame, stretches: StretchScores, extra_keys: Sequence[str] = ()
) -> pd.DataFrame:
    """Return one undecided problem per stretch, condition and `extra_keys` columns, indexed by problem key.

    The key is the condition and the lowest photo id, which no other problem of that condition has.
    """
    half_metres = observations["metres"].clip(lower=1) / 2
    bounded = observations.assign(start=observations["along"] - half_metres, end=observations["along"] + half_metres)
    groups = bounded.groupby(["stretch", "condition", *extra_keys], as_index=False)
    table = groups.agg(
        metres=("metres", "sum"),
        source=("source", "first"),
        first_photo=("photo", "min"),
        start=("start", "min"),
        end=("end", "max"),
        recent_count=("is_recent", "sum"),
        usable_count=("is_usable", "sum"),
    )
    table = table.assign(
        problem=table["condition"] + "-" + table["first_photo"].astype("str"),
        photos=pd.Series(_split_into_lists(observations["photo"], groups.ngroup()), dtype=object),
        judged_photos=pd.Series([[]] * len(table), dtype=object),
        shape=problem_locations.build_section_shapes(stretches, table),
        severity=np.nan,
        quantity=np.nan,
        seen=True,
        is_unsure=False,
        **RECORD_DEFAULTS,
    )
    return table.drop(columns=["first_photo", "start", "end"]).set_index("problem")


def propose_problems(results: StudyResults, stretches: StretchScores, today: date) -> ProblemProposals:
    """Return the problems that the model and the road data propose. `today` determines the age of photos."""
    observations = add_photo_quality(compute_observations(results, stretches), results, today)
    return ProblemProposals(observations, group_observations(observations[observations["is_proposed"]], stretches))


def _match_observations(
    observations: pd.DataFrame, records: pd.DataFrame, record_stretches: pd.DataFrame, stretches: StretchScores
) -> pd.DataFrame:
    """Return `problem` and `is_reappearance` for the observations in a record's photos or extent, by their index.

    A reappearance is an observation of a dismissed or finished problem in a photo that was added since.
    """
    candidates = observations[observations["condition"].isin(records["condition"])].reset_index(names="observation")
    record_photos = explode_photo_ids(records["photos"]).reset_index().join(records["condition"], on="problem")
    by_photo = candidates.merge(record_photos, on=["photo", "condition"]).assign(is_reappearance=False)
    extent_records = records[["condition", "last_photo"]].assign(is_closed=is_closed(records))
    nearby = candidates.merge(record_stretches.join(extent_records, on="problem"), on=["stretch", "condition"])
    is_reappearance = nearby["is_closed"] & (nearby["photo"] > nearby["last_photo"]) & (nearby["source"] == "model")
    nearby = nearby.assign(is_reappearance=is_reappearance)
    nearby = nearby[is_reappearance | ~nearby["observation"].isin(by_photo["observation"])]
    stretch_lines = problem_locations.get_stretch_lines(stretches, nearby["stretch"])
    # An offset at the very end of a stretch would lie on the boundary of the extent.
    offsets = nearby["along"].to_numpy(float).clip(1, lines.compute_lengths_metres(stretch_lines) - 1)
    points = shapely.line_interpolate_point(stretch_lines, offsets * lines.compute_scale_factors(stretch_lines))
    extents = problem_locations.build_extent_polygons(records.loc[nearby["problem"].unique()])
    nearby = nearby[shapely.intersects(extents[nearby["problem"]].to_numpy(), points)]
    matches = pd.concat([by_photo, nearby])
    return matches.set_index("observation")[["problem", "is_reappearance"]]


def _attach_observations(records: pd.DataFrame, owned: pd.DataFrame, results: StudyResults) -> pd.DataFrame:
    """Return `records` with the photos and evidence counts of `owned`, which are observations with a `problem`."""
    photo_ids = pd.concat([owned.set_index("problem")["photo"], explode_photo_ids(records["photos"])])
    pairs = photo_ids[photo_ids.isin(results.scored_photos.index)].reset_index().drop_duplicates()
    group_numbers, keys = pd.factorize(pairs["problem"])
    photo_lists = dict(zip(keys, _split_into_lists(pairs["photo"], pd.Series(group_numbers)), strict=True))
    counts = owned.groupby("problem")[["is_recent", "is_usable"]].sum().reindex(records.index, fill_value=0)
    return records.assign(
        photos=pd.Series([photo_lists.get(key, []) for key in records.index], records.index, object),
        seen=records.index.isin(owned["problem"]),
        recent_count=counts["is_recent"],
        usable_count=counts["is_usable"],
    )


def _regroup_unowned(proposals: ProblemProposals, owned_index: pd.Index, stretches: StretchScores) -> pd.DataFrame:
    """Return `proposals.problems` without the observations in `owned_index`. Only their groups are recomputed."""

    def get_group_keys(table: pd.DataFrame) -> pd.MultiIndex:
        return pd.MultiIndex.from_frame(table[["stretch", "condition"]])

    owned = proposals.observations.loc[owned_index]
    unowned = proposals.observations.drop(owned_index)
    unowned = unowned[unowned["is_proposed"] & unowned["stretch"].isin(owned["stretch"])]
    regrouped = group_observations(unowned[get_group_keys(unowned).isin(get_group_keys(owned))], stretches)
    return pd.concat([proposals.problems[~get_group_keys(proposals.problems).isin(get_group_keys(owned))], regrouped])


def _contains_observations(problems: pd.DataFrame, observations: pd.DataFrame) -> BoolArray:
    """Return whether each of `problems` has the photo and condition of one of `observations`."""
    candidates = problems[problems["condition"].isin(observations["condition"])]
    pairs = explode_photo_ids(candidates["photos"]).to_frame().join(candidates["condition"]).reset_index(names="row")
    return problems.index.isin(pairs.merge(observations, on=["photo", "condition"])["row"])


def merge_problems(
    proposals: ProblemProposals, records: pd.DataFrame, results: StudyResults, stretches: StretchScores
) -> pd.DataFrame:
    """Return one row per problem, with `PROBLEM_COLUMNS`, by stretch rank and then by descending length.

    `problem` is the unique key. `photos` holds ids of scored photos, highest confidence first. `seen` is whether the
    model or the road data currently reports it. `quantity` is NaN unless measured. `site_check` is a key of
    `SITE_CHECK_REASONS`, or "". `other_stretches` lists the stretches besides `stretch` onto which it extends.
    """
    record_stretches = problem_locations.find_record_stretches(records, stretches)
    is_secondary = record_stretches["problem"].duplicated()
    records = records.join(record_stretches[~is_secondary].set_index("problem"), how="inner")
    records = records.assign(shape=problem_locations.follow_moved_photos(records, stretches))
    matches = _match_observations(proposals.observations, records, record_stretches, stretches)
    owned = proposals.observations.join(matches[~matches["is_reappearance"]], how="inner").sort_index(kind="stable")
    reappeared = proposals.observations.loc[matches.index[matches["is_reappearance"]]]

    undecided = _regroup_unowned(proposals, owned.index.unique(), stretches)
    table = pd.concat([undecided, _attach_observations(records, owned, results)]).reset_index(names="problem")
    table["has_reappeared"] = _contains_observations(table, reappeared)
    other_stretches = record_stretches[is_secondary].groupby("problem")["stretch"].agg(list).to_dict()
    default_severities = table["condition"].map(_DEFAULT_SEVERITIES).fillna(DEFAULT_SEVERITY)
    table = table.assign(
        severity=table["severity"].fillna(default_severities).astype(int),
        street_type=table["stretch"].map(stretches.table["street_type"]).astype("str"),
        site_check=assign_site_checks(table),
        other_stretches=pd.Series([other_stretches.get(key, []) for key in table["problem"].tolist()], dtype=object),
    )
    ranks = stretches.table["rank"].reindex(table["stretch"]).to_numpy(float)
    order = np.lexsort((table["problem"].to_numpy(str), -table["metres"], table["stretch"], ranks))
    return table.iloc[order].reset_index(drop=True)[PROBLEM_COLUMNS]
