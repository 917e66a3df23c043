"""Progress since a baseline: the work done against its targets, and the effect on scores, ratings and complaints."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
import shapely

from streetsafe.i18n import gettext_noop
from streetsafe.learning.model import SafetyModel
from streetsafe.planning.baseline import Baseline, get_localised_column
from streetsafe.planning.complaint_counts import ComplaintCounts
from streetsafe.planning.effect_estimation import EffectEstimate, estimate_effect
from streetsafe.planning.problem_locations import compute_midpoints
from streetsafe.planning.problem_states import STATUSES, is_dismissed
from streetsafe.planning.targets import COMPLAINT_TARGET, count_works
from streetsafe.spatial import lines
from streetsafe.spatial.projections import create_points, project_to_earth_centred
from streetsafe.spatial.stretch_geometry import MAX_SNAP_DISTANCE_METRES

WITHDRAWN = "withdrawn"
"""The status of a work whose problem was dismissed or deleted after the adoption."""
WORK_STATUSES = STATUSES | {WITHDRAWN: gettext_noop("Withdrawn")}
_STARTED_STATUSES = ("under_way", "done")


def add_work_statuses(works: pd.DataFrame, records: pd.DataFrame) -> pd.DataFrame:
    """Return `Baseline.works` with `status`, a key of `WORK_STATUSES`, from the current problem `records`."""
    statuses = records.loc[~is_dismissed(records), "status"]
    return works.assign(status=statuses.reindex(works.index).fillna(WITHDRAWN))


def combine_statuses(statuses: pd.Series) -> str:
    """Return the key of `WORK_STATUSES` for a package whose works have `statuses`."""
    remaining = set(statuses) - {WITHDRAWN}
    if len(remaining) <= 1:
        return next(iter(remaining), WITHDRAWN)
    return "planned" if remaining.isdisjoint(_STARTED_STATUSES) else "under_way"


def describe_adopted_packages(baseline: Baseline, works: pd.DataFrame) -> pd.DataFrame:
    """Return `Baseline.packages` with `title`, `measures`, `status`, `problems` (keys), `stretches` (ids), `shape`.

    `works` is from `add_work_statuses`.
    """
    groups = works.reset_index(names="problem").groupby("package")
    stretch_ids = groups["stretch"].unique().map(list)
    return baseline.packages[["department", "year", "cost"]].assign(
        title=get_localised_column(baseline.packages, "title"),
        measures=get_localised_column(baseline.packages, "measures"),
        status=groups["status"].agg(combine_statuses),
        problems=groups["problem"].agg(list),
        stretches=stretch_ids,
        shape=stretch_ids.map(lambda ids: shapely.multilinestrings(baseline.stretches.loc[ids, "shape"].to_numpy())),
    )


def locate_on_baseline(locations: pd.DataFrame, baseline: Baseline) -> pd.Series:
    """Return the id of the baseline's stretch nearest to each of `locations` (`lat`, `lon`), or -1."""
    points = lines.project_to_mercator(create_points(locations))
    stretch_lines = lines.project_to_mercator(baseline.stretches["shape"].to_numpy())
    nearest_indices = lines.find_nearest(points, stretch_lines, MAX_SNAP_DISTANCE_METRES)
    return pd.Series(np.append(baseline.stretches.index, -1)[nearest_indices], locations.index)


@dataclass(frozen=True)
class ProgressAssessment:
    baseline: Baseline
    records: pd.DataFrame
    """The current `decision`, `status` and `shape` of the stored problems, by key."""
    pairs: pd.DataFrame
    """From `pair_repeat_photos`."""
    model: SafetyModel
    """The model that scored both photos of every pair."""
    is_rescored: bool
    """Whether the baseline's photos were scored again, because its model cannot score the later ones."""
    undated_count: int
    """The number of photos added since the adoption that have no date, and so are not used."""
    pending_count: int
    """The number of photos awaiting inference."""
    complaints: ComplaintCounts | None
    """Since the adoption."""

    @cached_property
    def works(self) -> pd.DataFrame:
        return add_work_statuses(self.baseline.works, self.records)

    @cached_property
    def achieved(self) -> dict[str, float]:
        """The amount reached, by target name. The complaint rate is NaN without enough records."""
        treated_ids = self.baseline.get_stretch_ids(is_treated=True)
        rate = self.complaints.compute_rate(treated_ids) if self.complaints else np.nan
        works = self.works[self.works["status"] != WITHDRAWN]
        return count_works(works, works["status"] == "done") | {COMPLAINT_TARGET: rate}

    @cached_property
    def finished_ids(self) -> pd.Index:
        """The treated stretches on which some work is done."""
        return pd.Index(self.works.loc[self.works["status"] == "done", "stretch"].unique())

    @cached_property
    def comparison_ids(self) -> pd.Index:
        """The comparison stretches on which no work has been recorded since the adoption."""
        started = self.records[self.records["status"].isin(_STARTED_STATUSES)]
        other_works = started.drop([*self.baseline.summary.done_problems, *self.works.index], errors="ignore")
        changed_ids = locate_on_baseline(compute_midpoints(other_works["shape"]), self.baseline)
        return self.baseline.get_stretch_ids(is_treated=False).difference(changed_ids)

    def build_target_table(self) -> pd.DataFrame:
        """Return `title`, `start`, `target`, `achieved` and `is_met`, by target name."""
        rows = {
            target.name: (
                target.format_title(),
                target.start_value,
                target.value,
                self.achieved[target.name],
                target.is_met(self.achieved[target.name]),
            )
            for target in self.baseline.summary.targets
        }
        return pd.DataFrame(list(rows.values()), list(rows), ["title", "start", "target", "achieved", "is_met"])

    def _estimate_change(self, value: str) -> EffectEstimate | None:
        columns = {f"{value}_before": "before", f"{value}_after": "after"}
        pairs = self.pairs[self.pairs["stretch"].isin(self.finished_ids.union(self.comparison_ids))]
        means = pairs.dropna(subset=list(columns)).groupby(["stretch", "period"])[list(columns)].mean()
        attributes = self.baseline.stretches[["is_treated", "street", "street_type", "score"]]
        return estimate_effect(means.rename(columns=columns).reset_index("period").join(attributes))

    @cached_property
    def score_estimate(self) -> EffectEstimate | None:
        return self._estimate_change("score")

    @cached_property
    def rating_estimate(self) -> EffectEstimate | None:
        """The same estimate from survey ratings, for the pairs in which both photos are rated."""
        return self._estimate_change("rating")

    def select_example_pairs(self, count: int) -> pd.DataFrame:
        """Return the latest pair nearest to each finished work, with its `condition` and `package`, whatever it shows.

        There is one per stretch. Packages take turns, each starting with its costliest work.
        """
        works = self.works[(self.works["status"] == "done") & self.works["stretch"].isin(self.pairs["stretch"])]
        works = works.sort_values("cost", ascending=False, kind="stable").drop_duplicates("stretch")
        works = works.iloc[np.lexsort((works["package"], works.groupby("package").cumcount()))[:count]]
        latest_pairs = self.pairs[self.pairs["period"] == self.pairs.groupby("stretch")["period"].transform("max")]
        candidates = works.merge(latest_pairs, on="stretch", suffixes=("_work", ""))
        offsets = project_to_earth_centred(candidates["lon"], candidates["lat"]) - project_to_earth_centred(
            candidates["lon_work"], candidates["lat_work"]
        )
        nearest = candidates.iloc[np.linalg.norm(offsets, axis=1).argsort(kind="stable")].drop_duplicates("stretch")
        return nearest.sort_values(["package", "stretch"])
