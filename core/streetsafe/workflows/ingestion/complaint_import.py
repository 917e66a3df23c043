"""Imports a table of complaint or incident records into a study."""

from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from streetsafe.errors import NO_ANSWERS, Answers, InputError
from streetsafe.files import format_source_name
from streetsafe.i18n import Message
from streetsafe.spatial.complaint_tables import ComplaintTable, filter_shared_points, read_complaints
from streetsafe.storage import complaint_records, imports
from streetsafe.storage.database import Study
from streetsafe.tabular.previews import TablePreview
from streetsafe.workflows.ingestion import distance_checks

MAX_LISTED_ROWS = 50


@dataclass(frozen=True)
class ComplaintImportResult:
    headline: Message
    notes: list[Message]
    skipped_rows: list[Message]
    preview: TablePreview


def _list_table_notes(complaint_table: ComplaintTable) -> list[Message]:
    """Return notes on the rows and columns that `complaint_table` lacks. At most `MAX_LISTED_ROWS` rows are listed."""
    notes = []
    if complaint_table.skipped_rows:
        count = len(complaint_table.skipped_rows)
        notes.append(Message("Rows that were skipped because they cannot be read: {count:,}.", count=count))
        notes += complaint_table.skipped_rows[:MAX_LISTED_ROWS]
    if complaint_table.unlocated_count:
        count = complaint_table.unlocated_count
        notes.append(Message("Rows that were left out because they have no position: {count:,}.", count=count))
    if "date" not in complaint_table.preview.sources:
        notes.append(Message("No column of dates was found."))
    if "category" not in complaint_table.preview.sources:
        notes.append(Message("No column of categories was found."))
    return notes


def _is_recategorised_duplicate(new_records: pd.DataFrame, stored_records: pd.DataFrame) -> bool:
    """Return whether all `new_records` match `stored_records` by position and day, but most differ in category."""

    def match_stored_records(columns: list[str]) -> pd.Series:
        keys = new_records.astype({"day": "str", "category": "str"}).round({"lat": 6, "lon": 6})[columns]
        return keys.merge(stored_records[columns].drop_duplicates(), how="left", indicator=True)["_merge"] == "both"

    return bool(
        match_stored_records(["lat", "lon", "day"]).all()
        and match_stored_records(["lat", "lon", "day", "category"]).mean() < 0.5
    )


def import_complaints(
    study: Study, path: Path, datum: str = "wgs84", encoding: str | None = None, answers: Answers = NO_ANSWERS
) -> ComplaintImportResult:
    """Append the complaint records in the table at `path` to `study`. May raise `AnswerRequiredError`."""
    complaint_table = read_complaints(path, datum, encoding, answers)
    complaints = filter_shared_points(complaint_table.complaints, path.name, answers)
    distance_checks.check_distance_to_study(study, complaints, path.name, answers, allow_partial=True)
    stored_records = complaint_records.read_complaints(study)
    if _is_recategorised_duplicate(complaints, stored_records):
        raise InputError(
            Message(
                "The study already has the records in {file}, with other categories. They would count twice. To "
                "change their categories, undo the earlier import first.",
                file=path.name,
            )
        )
    with imports.record_import(study, "records", format_source_name(path), datum) as importing:
        complaint_records.add_complaints(importing, complaints)
    added_count = len(complaint_records.read_complaints(study)) - len(stored_records)
    headline = Message(
        "Records added: {added:,}. Already in the study: {known:,}.",
        added=added_count,
        known=len(complaints) - added_count,
    )
    notes = _list_table_notes(complaint_table)
    if omitted_count := len(complaint_table.complaints) - len(complaints):
        notes.append(
            Message("Records that were left out because they share a position: {count:,}.", count=omitted_count)
        )
    notes.append(Message("Only the position, the date and the category were kept."))
    return ComplaintImportResult(headline, notes, complaint_table.skipped_rows, complaint_table.preview)
