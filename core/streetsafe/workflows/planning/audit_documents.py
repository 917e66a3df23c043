"""Translated tables of the problem list, the audit and the site checklist, for Excel and CSV."""

import pandas as pd

from streetsafe.i18n import tr
from streetsafe.planning.audit import SOURCED_COLUMNS
from streetsafe.planning.problem_locations import compute_midpoints
from streetsafe.planning.site_visits import CHECKLIST_HEADERS
from streetsafe.scoring.stretch_scores import StretchScores
from streetsafe.scoring.study_results import DISCLAIMER, StudyResults
from streetsafe.workflows.planning.planning_tables import TableDocument, translate_codes

_PROBLEM_COLUMNS = [
    "stretch", "title", "condition", "metres", "decision", "status", "owner", "revisit", "note", "seen", "lat", "lon",
    "photos", "street_type", "source", "severity", "quantity", "site_check",
]  # fmt: skip


def add_stretch_titles(table: pd.DataFrame, stretches: StretchScores) -> pd.DataFrame:
    """Return `table` with the `title` of each row's `stretch`, and any `metres` rounded for display."""
    titles = stretches.format_titles(pd.Index(table["stretch"].unique()))
    table = table.assign(title=table["stretch"].map(titles).astype("str"))
    return table.assign(metres=table["metres"].round().clip(lower=1)) if "metres" in table else table


def get_photo_names(problems: pd.DataFrame, results: StudyResults) -> pd.Series:
    """Return the list of the names of each problem's photos."""
    names = results.photos["name"].to_dict()
    return problems["photos"].map(lambda ids: [names[photo] for photo in ids])


def _build_document(title: str, table: pd.DataFrame, note: str) -> TableDocument:
    return TableDocument({title: translate_codes(table)}, [note])


def build_problem_document(problems: pd.DataFrame, results: StudyResults, stretches: StretchScores) -> TableDocument:
    """Return rows of the problem list, with their locations and the names of their photos."""
    table = add_stretch_titles(problems, stretches).assign(
        photos=get_photo_names(problems, results).map("; ".join), **compute_midpoints(problems["shape"])
    )
    return _build_document(tr("Problem list"), table[_PROBLEM_COLUMNS], tr(DISCLAIMER))


def build_audit_document(audit: pd.DataFrame, stretches: StretchScores) -> TableDocument:
    """Return rows of the audit, from `load_audit`."""
    sourced_columns = [name for column in SOURCED_COLUMNS for name in (column, f"{column}_source")]
    table = add_stretch_titles(audit, stretches)[["stretch", "title", "score", *sourced_columns, "night_photos"]]
    return _build_document(tr("Audit"), table, tr('"Not assessed" does not mean "good".'))


def build_checklist_document(visits: pd.DataFrame) -> TableDocument:
    """Return the checklist of `visits`, from `plan_site_visits` with a `title`, with empty columns to fill in."""
    # The prefix stops a spreadsheet from converting the list to a number or a date.
    photo_ids = visits["photos"].map(lambda ids: " ".join(f"#{photo}" for photo in ids))
    columns = ["number", "title", "condition", "metres", "site_check", "note", *CHECKLIST_HEADERS]
    instructions = tr(
        "Fill in the empty columns on site, and import this file again. Rows that you leave empty change nothing. "
        "Give a quantity in the unit of the problem's measure. Do not change the last four columns."
    )
    return _build_document(
        tr("Check on site"), visits.assign(photo_ids=photo_ids).reindex(columns=columns), instructions
    )
