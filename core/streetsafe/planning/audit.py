"""The audit of each stretch: whether each item is good, a problem or not assessed, and the source of that result."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from streetsafe.i18n import gettext_noop
from streetsafe.planning.annotations import project_annotations
from streetsafe.planning.evidence import MIN_PHOTO_COUNT
from streetsafe.planning.problem_states import is_closed
from streetsafe.planning.problem_types import AUDIT_ITEMS, DEFAULT_ITEM, DESCRIPTIVE_CONDITIONS, ProblemType
from streetsafe.scoring.stretch_scores import StretchScores
from streetsafe.scoring.study_results import StudyResults
from streetsafe.vision.defects import MIN_GREENERY_SHARE
from streetsafe.vision.variables import derive_variables

AUDIT_RESULTS = {
    "good": gettext_noop("Good"),
    "problem": gettext_noop("Problem"),
    "not_assessed": gettext_noop("Not assessed"),
}
SOURCED_COLUMNS = ["street_type", *AUDIT_ITEMS]
"""The columns of an audit that have a `<column>_source`."""
MIN_GOOD_SHARE = 0.5
"""The fraction of a stretch's photos that must show a continuous asset, such as a footway."""
_CONTINUOUS_ASSETS = {
    "footway": ["footway"],
    "frontage": ["shops", "kept_houses", "kept_flats", "offices"],
    "greenery": ["trees", "planting", "lawn"],
}
_POINT_ASSETS = {"lighting": ["lamps"], "crossings": ["crossing"]}
"""One photo suffices to show these."""
_FAULTS = {"upkeep": ["rubble", "run_down", "cables"]}
"""These items are good if the model assessed all their faults in `MIN_PHOTO_COUNT` photos, and saw none in any.

It misses too many obstructions for their absence to mean anything.
"""
_ROAD_COLUMNS = {"lighting": "road_lit", "footway": "road_sidewalk"}


def find_good_items(results: StudyResults, stretches: StretchScores) -> pd.DataFrame:
    """Return whether the photos show that each of `AUDIT_ITEMS` is good on each stretch. Expressways have none."""
    stretch_ids = stretches.unit_by_photo
    diagnosis = results.diagnosis.select_rows(stretch_ids.index)
    is_good = {}
    for item, assets in (_CONTINUOUS_ASSETS | _POINT_ASSETS).items():
        shows_asset = diagnosis.detected.filter(items=assets).any(axis=1)
        is_assessed = diagnosis.probabilities.filter(items=assets).notna().any(axis=1)
        if item == "greenery":
            greenery = derive_variables(results.features.loc[stretch_ids.index], ["greenery"])["greenery"]
            shows_asset, is_assessed = shows_asset | (greenery >= 2 * MIN_GREENERY_SHARE), greenery.notna()
        shares = shows_asset.astype(float).where(is_assessed).groupby(stretch_ids).mean()
        is_good[item] = shares > 0 if item in _POINT_ASSETS else shares >= MIN_GOOD_SHARE
    for item, faults in _FAULTS.items():
        is_assessed = diagnosis.probabilities.reindex(columns=faults).notna().all(axis=1) & ~diagnosis.is_sideways
        has_fault = diagnosis.detected.filter(items=faults).any(axis=1).groupby(stretch_ids).any()
        is_good[item] = (is_assessed.groupby(stretch_ids).sum() >= MIN_PHOTO_COUNT) & ~has_fault
    table = pd.DataFrame(is_good).reindex(stretches.table.index, columns=[*AUDIT_ITEMS], fill_value=False)
    return table.mask(stretches.table["street_type"] == "expressway", False, axis=0)


def get_audit_items(conditions: pd.Series, problem_types: Mapping[str, ProblemType]) -> pd.Series:
    """Return the audit item of each of `conditions`, or "" for a descriptive condition."""
    item_by_condition = {name: problem_type.item for name, problem_type in problem_types.items()}
    return conditions.map(item_by_condition | dict.fromkeys(DESCRIPTIVE_CONDITIONS, "")).fillna(DEFAULT_ITEM)


def build_audit(
    stretch_table: pd.DataFrame,
    good_items: pd.DataFrame,
    problems: pd.DataFrame,
    problem_types: Mapping[str, ProblemType],
    annotations: pd.DataFrame,
) -> pd.DataFrame:
    """Return, by stretch, a key of `AUDIT_RESULTS` for each of `AUDIT_ITEMS`, and its source in `<item>_source`.

    `good_items` is from `find_good_items`, and `annotations` hold the planner's results, with the item in `field`.
    The source is a key of `SOURCES`, or "" where the item is not assessed.
    """
    extensions = problems[problems["other_stretches"].map(len) > 0].explode("other_stretches")
    problems = pd.concat([problems, extensions.assign(stretch=extensions["other_stretches"].astype(int))])
    problems = problems.assign(
        item=get_audit_items(problems["condition"], problem_types), is_closed=is_closed(problems)
    )
    stretch_ids = stretch_table.index
    columns = {}
    for item in AUDIT_ITEMS:
        rows = problems.loc[problems["item"] == item, ["stretch", "decision", "status", "source", "is_closed"]]
        outstanding = rows[~rows["is_closed"]]
        annotated_ids = project_annotations(annotations[annotations["field"] == item], stretch_table).index
        road_good_ids = stretch_ids[stretch_table[_ROAD_COLUMNS[item]] == "yes"] if item in _ROAD_COLUMNS else []
        rules = [
            (outstanding.loc[outstanding["decision"] == "confirmed", "stretch"], "problem", "planner"),
            (outstanding.loc[outstanding["source"] == "roads", "stretch"], "problem", "roads"),
            (outstanding["stretch"], "problem", "model"),
            (annotated_ids, "good", "planner"),
            (rows.loc[rows["status"] == "done", "stretch"], "good", "planner"),
            (road_good_ids, "good", "roads"),
            (stretch_ids[good_items[item]], "good", "model"),
        ]
        applies = [stretch_ids.isin(ids) for ids, _, _ in rules]
        columns[item] = np.select(applies, [result for _, result, _ in rules], "not_assessed")
        columns[f"{item}_source"] = np.select(applies, [source for _, _, source in rules], "")
    return pd.DataFrame(columns, stretch_ids, dtype="str")
