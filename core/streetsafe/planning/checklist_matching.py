"""Matching of the rows of a filled checklist to problems, which may have been regrouped since it was exported."""

from typing import Any

import pandas as pd
import shapely

from streetsafe.i18n import gettext_noop
from streetsafe.planning.problem_locations import explode_photo_ids
from streetsafe.planning.problems import group_observations
from streetsafe.scoring.stretch_scores import StretchScores
from streetsafe.spatial import lines
from streetsafe.spatial.projections import create_points
from streetsafe.tabular.cells import InputTable

MAX_OFFSET_METRES = 1000
"""References are not unique across studies, so a row must also lie near its problem. This allows a datum change."""


def _match_by_photos(
    rows: pd.DataFrame, stored_problems: pd.DataFrame, observations: pd.DataFrame, stretches: StretchScores
) -> pd.DataFrame:
    """Return the problems that hold the photos of `rows`, each with its `row`. Photos of no record form a new one."""
    listed = explode_photo_ids(rows["photo_ids"]).rename_axis("row").reset_index()
    listed["condition"] = listed["row"].map(rows["problem"].str.replace(r"-\d+$", "", regex=True)).astype("str")
    recorded = (
        explode_photo_ids(stored_problems["photos"]).reset_index().join(stored_problems["condition"], on="problem")
    )
    listed = listed.merge(recorded, how="left", on=["photo", "condition"])
    stored_rows = listed.dropna(subset="problem").drop_duplicates(["problem", "row"]).set_index("problem")["row"]
    unrecorded = observations.merge(listed[listed["problem"].isna()], on=["photo", "condition"])
    new_problems = group_observations(unrecorded, stretches, ["row"])
    return pd.concat([stored_problems.join(stored_rows, how="inner"), new_problems])


def match_checklist_rows(
    table: InputTable,
    rows: pd.DataFrame,
    stored_problems: pd.DataFrame,
    observations: pd.DataFrame,
    stretches: StretchScores,
) -> pd.DataFrame:
    """Return the problems that `rows`, from `parse_checklist(table)`, denote, indexed by key and with their `row`.

    `stored_problems` are the rows of the problem list that have records. Raise `InputError` for a row with no match.
    """
    table.reject_invalid_rows(
        rows["problem"].duplicated(), "problem", gettext_noop('the reference "{cell}" occurs twice. Remove one row.')
    )
    has_record = rows["problem"].isin(stored_problems.index)
    by_key = stored_problems.loc[rows.loc[has_record, "problem"]].assign(row=rows.index[has_record])
    matches = pd.concat([by_key, _match_by_photos(rows[~has_record], stored_problems, observations, stretches)])
    points = lines.project_to_mercator(create_points(rows.loc[matches["row"], ["lat", "lon"]].fillna(0)))
    distances = shapely.distance(points, lines.project_to_mercator(matches["shape"].to_numpy()))
    matches = matches[distances <= MAX_OFFSET_METRES * lines.compute_scale_factors(points)]
    table.reject_invalid_rows(
        pd.Series(~rows.index.isin(matches["row"]), rows.index),
        "problem",
        gettext_noop('this study has no problem "{cell}" at this position. Check the study, or remove the row.'),
    )
    return matches[~matches.index.duplicated()]


def distribute_changes(rows: pd.DataFrame, matches: pd.DataFrame) -> dict[str, dict[str, Any]]:
    """Return the `changes` of `rows` by the keys of their `matches`, from `match_checklist_rows`.

    A row's measurements are divided among its problems by length. Its note is appended, unless it already was.
    """
    lengths = matches["metres"].clip(lower=1)
    shares = lengths / lengths.groupby(matches["row"]).transform("sum")
    changes_by_key = {}
    for key, row, stored_note, share in zip(matches.index, matches["row"], matches["note"], shares, strict=True):
        changes = rows["changes"][row]
        amounts = {field: changes[field] * share for field in ("metres", "quantity") if field in changes}
        site_note = changes.get("note", "")
        note = stored_note if site_note in stored_note else f"{stored_note}\n{site_note}"
        changes_by_key[key] = changes | amounts | {"note": note}
    return changes_by_key
