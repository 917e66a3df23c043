"""The list to check on site: its export as a checklist, sheets or a route, and the import of a filled checklist."""

from collections import Counter
from dataclasses import dataclass
from datetime import date
from pathlib import Path

import pandas as pd

from streetsafe.errors import InputError, require_one_of
from streetsafe.i18n import Message, tr
from streetsafe.planning import problem_changes, site_visits
from streetsafe.planning.checklist_matching import distribute_changes, match_checklist_rows
from streetsafe.planning.problem_types import get_problem_title
from streetsafe.planning.problems import merge_problems, propose_problems
from streetsafe.reports.document_writers import DOCUMENT_WRITERS
from streetsafe.reports.gpx_writer import encode_gpx_route
from streetsafe.reports.site_check_sheets import build_site_check_sheets
from streetsafe.scoring.stretch_scores import StretchScores
from streetsafe.scoring.study_results import StudyResults
from streetsafe.settings import MAX_SITE_VISITS
from streetsafe.storage import problem_records
from streetsafe.storage.database import Study
from streetsafe.study_titles import format_study_title
from streetsafe.tabular.cells import concatenate_sheets
from streetsafe.tabular.tables import read_sheets
from streetsafe.workflows.planning.audit_documents import add_stretch_titles, build_checklist_document
from streetsafe.workflows.planning.problem_edits import get_last_photo_id
from streetsafe.workflows.planning.problem_list import get_problem_types
from streetsafe.workflows.results.photo_images import load_blurred_image

SITE_CHECK_SUFFIXES = (".xlsx", ".csv", *DOCUMENT_WRITERS, ".gpx")
SHEET_PHOTO_SIDE_PIXELS = 400


def list_site_visits(study: Study, problems: pd.DataFrame, stretches: StretchScores, count: int) -> pd.DataFrame:
    """Return the rows of `plan_site_visits` for the problem list `problems`, with the `title` of their stretches."""
    if not 1 <= count <= MAX_SITE_VISITS:
        raise InputError(Message("A list to check on site can have from 1 to {most:,} problems.", most=MAX_SITE_VISITS))
    return add_stretch_titles(site_visits.plan_site_visits(problems, get_problem_types(study), count), stretches)


def render_site_check_file(study: Study, results: StudyResults, visits: pd.DataFrame, suffix: str) -> bytes:
    """Render `visits` as a checklist, printable sheets or a route, by `suffix`, one of `SITE_CHECK_SUFFIXES`."""
    suffix = suffix.lower()
    require_one_of(suffix, SITE_CHECK_SUFFIXES)
    if suffix == ".gpx":
        names = [
            f"{visit.number}. {get_problem_title(visit.condition)} · {visit.title}" for visit in visits.itertuples()
        ]
        return encode_gpx_route(visits, pd.Series(names), tr("Check on site"))
    if suffix not in DOCUMENT_WRITERS:
        return build_checklist_document(visits).to_bytes(suffix)
    files = results.photos["file"]
    sheets = build_site_check_sheets(
        format_study_title(study.name),
        visits,
        lambda photo: load_blurred_image(study, photo, files[photo], SHEET_PHOTO_SIDE_PIXELS, first_view=True),
    )
    return DOCUMENT_WRITERS[suffix](sheets)


@dataclass(frozen=True)
class ChecklistImportSummary:
    decision_counts: dict[str, int]
    """The number of rows with each decision, and with "" for those that have only a note or a measurement."""

    def format_message(self) -> Message:
        return Message(
            "Confirmed: {confirmed:,}. Dismissed: {dismissed:,}. Still to check: {others:,}.",
            confirmed=self.decision_counts.get("confirmed", 0),
            dismissed=self.decision_counts.get("dismissed", 0),
            others=self.decision_counts.get(problem_changes.UNSURE, 0) + self.decision_counts.get("", 0),
        )


def import_checklist(
    study: Study, results: StudyResults, stretches: StretchScores, path: Path, encoding: str | None = None
) -> ChecklistImportSummary:
    """Store the findings in the filled checklist at `path`. If any row is invalid, nothing is stored."""
    table = concatenate_sheets(read_sheets(path, site_visits.build_checklist_layout(), encoding))
    rows = site_visits.parse_checklist(table)
    if rows.empty:
        raise InputError(Message("Nothing is filled in in {name}. Save the file, and try again.", name=path.name))
    proposals = propose_problems(results, stretches, date.today())

    def apply_rows(records: pd.DataFrame) -> pd.DataFrame:
        problems = merge_problems(proposals, records, results, stretches).set_index("problem")
        stored_problems = problems[problems.index.isin(records.index)]
        matches = match_checklist_rows(table, rows, stored_problems, proposals.observations, stretches)
        changes_by_key = {
            key: problem_changes.validate_changes(changes) for key, changes in distribute_changes(rows, matches).items()
        }
        return problem_changes.build_changed_records(matches, records, changes_by_key, get_last_photo_id(results))

    problem_records.update_problem_records(study, apply_rows)
    return ChecklistImportSummary(Counter(changes.get("decision", "") for changes in rows["changes"]))
