"""Observations: what the model or the road data reports at each photo, and whether to propose it as a problem."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import shapely
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from streetsafe.planning.problem_types import DESCRIPTIVE_CONDITIONS, PROBLEM_TYPES
from streetsafe.scoring.diagnosis import Diagnosis
from streetsafe.scoring.stretch_scores import StretchScores
from streetsafe.scoring.study_results import StudyResults
from streetsafe.spatial import lines
from streetsafe.vision.conditions import CONDITIONS
from streetsafe.vision.defects import compute_share_defects

_STREETS = ("arterial", "local")
_WALKED_STREETS = (*_STREETS, "lane")


@dataclass(frozen=True)
class ProposalRule:
    """When observations on a stretch are worth a planner's time."""

    street_types: tuple[str, ...] = _WALKED_STREETS
    min_share: float = 0
    """The minimum fraction of the stretch's photographed length."""
    needs_street_view: bool = False
    """Whether only a view along the street counts, because a sideways view shows the land beside it."""
    min_road_share: float = 0
    """The fraction of the view that must be road. A camera that points upward cannot show what the ground lacks."""
    superseded_by: tuple[str, ...] = ()
    """Conditions that, in the same photo, name the same thing more precisely."""
    hidden_by: tuple[str, ...] = ()
    """Conditions that can hide the thing that is reported as missing."""
    needs_any_of: tuple[str, ...] = ()
    """Conditions of which the same photo must show one. Ignored if the model assesses none of them."""


_PEDESTRIAN_DEMAND = (
    "pedestrians",
    "scooters",
    "shops",
    "shutters",
    "kept_houses",
    "kept_flats",
    "run_down",
    "offices",
)
"""People, or the buildings to which they walk."""
_NEVER = ProposalRule(street_types=())
PROPOSAL_RULES = {
    # A lane is a shared surface, and has no room for trees.
    "no_footway": ProposalRule(
        _STREETS,
        min_share=0.5,
        needs_street_view=True,
        min_road_share=0.05,
        superseded_by=("hoarding", "construction", "car_park"),
        hidden_by=("planting", "railings"),
        needs_any_of=_PEDESTRIAN_DEMAND,
    ),
    "little_greenery": ProposalRule(
        _STREETS, min_share=0.5, needs_street_view=True, min_road_share=0.05, superseded_by=("hoarding", "construction")
    ),
    # Over a main road, the model mostly sees signal wires, gantries and power lines.
    "cables": ProposalRule(("local", "lane"), min_share=0.25, superseded_by=("construction",)),
    "scooters": ProposalRule(min_share=0.5),
    "blank_wall": ProposalRule(min_share=0.5, superseded_by=("hoarding", "construction", "rubble", "flyover")),
    "shutters": ProposalRule(min_share=0.5),
    "unpaved": ProposalRule(needs_street_view=True, superseded_by=("construction", "hoarding", "rubble", "vacant")),
    # A crane on the skyline is a building site too, but only one that reaches the street affects walking.
    "construction": ProposalRule(needs_any_of=("hoarding", "rubble", "unpaved", "no_footway", "blocked_footway")),
    "vacant": ProposalRule(superseded_by=("construction",)),
    "no_crossing": ProposalRule(("arterial",), needs_street_view=True, min_road_share=0.1),
    "poor_lighting": ProposalRule(needs_street_view=True, hidden_by=("trees",)),
    # The presence of these is no fault in itself. A planner can still add them as problems.
    **dict.fromkeys(("wide_road", "railings", "lorries", "flyover", "tunnel"), _NEVER),
    **dict.fromkeys(("fenced", "industrial", "car_park", *DESCRIPTIVE_CONDITIONS), _NEVER),
}
"""Any other type, including a custom one, has the default rule."""


@dataclass(frozen=True)
class AbsenceRule:
    """A problem that is inferred from a run of adjacent stretches on which no photo shows `condition`."""

    condition: str
    min_run_metres: float
    alternatives: tuple[str, ...] = ()
    """Conditions that may serve the same purpose."""


ABSENCE_RULES = {"poor_lighting": AbsenceRule("lamps", 150), "no_crossing": AbsenceRule("crossing", 200, ("flyover",))}
"""The Global Street Design Guide advises against more than 200 m between crossings. A flyover may be a footbridge."""
MAX_ABSENT_PROBABILITY = 0.25
"""Detection thresholds favour precision, so an undetected condition above this probability may well be present."""
MIN_ABSENCE_PHOTOS = 3
_ROAD_PROBLEMS = {"poor_lighting": "road_lit", "no_footway": "road_sidewalk"}
"""The column of the stretch table in which "no" reports each problem."""


def _sum_over_runs(stretch_table: pd.DataFrame, amounts: pd.DataFrame) -> pd.DataFrame:
    """Return, for each stretch in `amounts`, the column sums over its run of touching stretches of one name."""
    if amounts.empty:
        return amounts
    stretch_lines = lines.project_to_mercator(stretch_table.loc[amounts.index, "shape"].to_numpy())
    first, second = shapely.STRtree(stretch_lines).query(stretch_lines, "dwithin", 2)
    names = stretch_table.loc[amounts.index, "name"].fillna("").to_numpy()
    is_link = names[first] == names[second]
    graph = coo_array((np.ones(is_link.sum()), (first[is_link], second[is_link])), shape=(len(amounts),) * 2)
    return amounts.groupby(connected_components(graph, directed=False)[1]).transform("sum")


def _find_suitable_views(rule: ProposalRule, results: StudyResults, photo_ids: pd.Index) -> pd.Series:
    """Return whether each of `photo_ids` shows enough of the street to be evidence under `rule`."""
    is_sideways = results.diagnosis.is_sideways[photo_ids] & rule.needs_street_view
    is_hidden = results.diagnosis.detected.filter(items=rule.hidden_by).loc[photo_ids].any(axis=1)
    return (results.features["road"][photo_ids] >= rule.min_road_share) & ~is_sideways & ~is_hidden


def _find_relevant_scenes(rule: ProposalRule, detected: pd.DataFrame) -> pd.Series:
    """Return whether the other `detected` conditions of each photo allow a proposal under `rule`."""
    supporting = detected.filter(items=rule.needs_any_of)
    is_supported = supporting.any(axis=1) | supporting.columns.empty
    return is_supported & ~detected.filter(items=rule.superseded_by).any(axis=1)


def _infer_absence(name: str, results: StudyResults, diagnosis: Diagnosis, stretches: StretchScores) -> pd.Series:
    """Return the confidence in the problem `name` of `ABSENCE_RULES` at each photo, or NaN."""
    rule, stretch_ids = ABSENCE_RULES[name], stretches.unit_by_photo
    probabilities = diagnosis.probabilities[rule.condition]
    is_detected = diagnosis.detected.filter(items=[rule.condition, *rule.alternatives]).any(axis=1)
    is_present = is_detected | (probabilities > MAX_ABSENT_PROBABILITY)
    is_suitable = _find_suitable_views(PROPOSAL_RULES[name], results, stretch_ids.index)
    is_witness = probabilities.notna() & is_suitable
    visible_metres = stretches.photo_coverage_metres.where(is_suitable, 0)
    photos = pd.DataFrame({"present": is_present, "witnesses": is_witness, "metres": visible_metres})
    totals = photos.groupby(stretch_ids).sum()
    is_eligible = stretches.table.loc[totals.index, "street_type"].isin(PROPOSAL_RULES[name].street_types)
    runs = _sum_over_runs(stretches.table, totals[(totals["present"] == 0) & (totals["witnesses"] > 0) & is_eligible])
    long_runs = runs[(runs["metres"] >= rule.min_run_metres) & (runs["witnesses"] >= MIN_ABSENCE_PHOTOS)]
    return (1 - probabilities).where(is_witness & stretch_ids.isin(long_runs.index))


def _is_adverse(condition: str) -> bool:
    return condition not in CONDITIONS or condition in PROBLEM_TYPES or CONDITIONS[condition].sign < 0


def _compute_model_confidence(results: StudyResults, diagnosis: Diagnosis, stretches: StretchScores) -> pd.DataFrame:
    """Return one column per problem that the model can report: a confidence where a photo shows it, else NaN."""
    conditions = list(filter(_is_adverse, diagnosis.condition_names))
    confidence = diagnosis.probabilities[conditions].where(diagnosis.detected[conditions])
    share_defects = compute_share_defects(results.features.loc[confidence.index], diagnosis.detected)
    absences = {
        name: _infer_absence(name, results, diagnosis, stretches)
        for name, rule in ABSENCE_RULES.items()
        if rule.condition in diagnosis.probabilities
    }
    return confidence.join(share_defects.drop(columns=conditions, errors="ignore")).assign(**absences)


def _build_rows(confidence: pd.Series, weights: pd.Series, stretches: StretchScores) -> pd.DataFrame:
    """Return the observations where `confidence` is not NaN. `weights` are the metres that each photo represents."""
    columns = {"stretch": stretches.unit_by_photo, "along": stretches.photo_offsets_metres, "metres": weights}
    return pd.DataFrame(columns | {"confidence": confidence}).dropna(subset="confidence")


def _rescale_coverage(stretches: StretchScores, is_included: pd.Series, stretch_metres: pd.Series) -> pd.Series:
    """Return the coverage of the included photos, scaled to sum to `stretch_metres` on each stretch."""
    coverage = stretches.photo_coverage_metres.where(is_included, 0)
    totals = coverage.groupby(stretches.unit_by_photo).transform("sum")
    return (coverage * stretches.unit_by_photo.map(stretch_metres) / totals).fillna(0)


def _observe_with_model(results: StudyResults, stretches: StretchScores) -> list[pd.DataFrame]:
    diagnosis = results.diagnosis.select_rows(stretches.unit_by_photo.index)
    photographed_metres = stretches.photo_coverage_metres.groupby(stretches.unit_by_photo).sum()
    # A photo from an expressway can be matched to the street below or beside it.
    has_corrected_type = stretches.unit_by_photo.map(stretches.table["street_type_source"]) == "planner"
    is_expressway_view = (diagnosis.street_type == "expressway") & ~has_corrected_type
    tables = []
    for name, confidence in _compute_model_confidence(results, diagnosis, stretches).items():
        rule = PROPOSAL_RULES.get(str(name), ProposalRule())
        # Some conditions are assessed in only a few photos of a stretch, which then represent all of them.
        probabilities = diagnosis.probabilities.get(name, confidence if name in ABSENCE_RULES else None)
        is_assessed = pd.Series(True, confidence.index) if probabilities is None else probabilities.notna()
        rows = _build_rows(confidence, _rescale_coverage(stretches, is_assessed, photographed_metres), stretches)
        is_relevant = _find_relevant_scenes(rule, diagnosis.detected) & ~is_expressway_view
        is_evidence = _find_suitable_views(rule, results, rows.index) & is_relevant[rows.index]
        evidence_metres = rows["metres"].where(is_evidence, 0).groupby(rows["stretch"]).transform("sum")
        is_proposed = (
            is_evidence
            & rows["stretch"].map(stretches.table["street_type"]).isin(rule.street_types)
            & (evidence_metres >= rule.min_share * rows["stretch"].map(photographed_metres) - 1e-6)
        )
        tables.append(rows.assign(condition=name, source="model", is_proposed=is_proposed))
    return tables


def _observe_in_road_data(stretches: StretchScores) -> list[pd.DataFrame]:
    """Return the road data's problems, attached to the photos of their stretches so that they can be checked."""
    table, stretch_ids = stretches.table, stretches.unit_by_photo
    tables = []
    for name, column in _ROAD_PROBLEMS.items():
        street_types = PROPOSAL_RULES[name].street_types
        is_reported = stretch_ids.isin(table.index[(table[column] == "no") & table["street_type"].isin(street_types)])
        weights = _rescale_coverage(stretches, is_reported, table["length_m"])
        rows = _build_rows(pd.Series(0.0, stretch_ids.index).where(is_reported), weights, stretches)
        tables.append(rows.assign(condition=name, source="roads", is_proposed=True))
    return tables


def compute_observations(results: StudyResults, stretches: StretchScores) -> pd.DataFrame:
    """Return one row per photo and problem type, by descending confidence.

    The columns are `photo`, `stretch`, `along` (offset in metres), `metres`, `confidence`, `condition`, `source`
    ("model" or "roads") and `is_proposed`.
    """
    table = pd.concat([*_observe_with_model(results, stretches), *_observe_in_road_data(stretches)])
    table = table.reset_index(names="photo").astype({"condition": "str", "source": "str", "is_proposed": bool})
    # A stretch's problem has one source: the road data applies only where the model proposes nothing.
    is_model_proposal = table["is_proposed"] & (table["source"] == "model")
    has_model_proposal = is_model_proposal.groupby([table["stretch"], table["condition"]]).transform("any")
    table = table[(table["source"] == "model") | ~has_model_proposal].drop_duplicates(
        ["photo", "condition"], keep="last"
    )
    return table.sort_values("confidence", ascending=False, kind="stable", ignore_index=True)
