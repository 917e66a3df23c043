"""Imports tables of positions, votes and labels into a study. All imports are idempotent."""

from contextlib import suppress
from pathlib import Path

import pandas as pd

from streetsafe.errors import NO_ANSWERS, Answers
from streetsafe.files import format_source_name
from streetsafe.i18n import Message, gettext_noop
from streetsafe.spatial.locations import LocationTable, read_location_table
from streetsafe.storage import imports, judgements, photos
from streetsafe.storage.database import Study
from streetsafe.survey.vote_tables import LabelTable, read_labels, read_votes
from streetsafe.tabular import tables
from streetsafe.tabular.name_matching import match_names
from streetsafe.tabular.previews import TablePreview
from streetsafe.workflows.ingestion import distance_checks, name_conflicts
from streetsafe.workflows.ingestion.import_summary import ImportSummary, count_changes, format_missing_photo_notes
from streetsafe.workflows.ingestion.vote_import import import_votes

_NO_VOTES_OR_LABELS_MESSAGE = gettext_noop(
    '{path} needs a header row. For votes, use the columns "left", "right" and "winner". For labels, use '
    '"photo" and either "label" or "score".'
)


def _read_importable_columns(study: Study) -> pd.DataFrame:
    """Return the columns that a table import can change, indexed by photo id."""
    return photos.read_photo_table(study)[photos.LOCATION_COLUMNS].assign(safe=judgements.read_judgements(study))


def _check_positions(study: Study, positions: pd.DataFrame, source: str, answers: Answers) -> None:
    names = photos.read_photo_table(study)["name"]
    photo_ids = positions.index.map(match_names(positions.index, names)).map(dict(zip(names, names.index, strict=True)))
    matched_positions = positions.set_axis(photo_ids)[photo_ids.notna()]
    distance_checks.check_distance_to_study(
        study, positions, source, answers, ignored_photo_ids=matched_positions.index
    )
    distance_checks.check_displacements(study, matched_positions, source, answers)


def _store_labels_and_positions(
    study: Study,
    path: Path,
    answers: Answers,
    label_table: LabelTable | None,
    location_table: LocationTable | None,
    datum: str | None,
) -> ImportSummary:
    """Store `label_table` and `location_table` as one import. Each photo is counted once."""
    safe_probabilities = label_table.safe_probabilities if label_table else None
    positions = location_table.locations if location_table else None
    names = [name for values in (safe_probabilities, positions) if values is not None for name in values.index]
    resolved_names = name_conflicts.resolve_name_conflicts(study, names, path, answers)
    if positions is not None:
        positions = positions.rename(index=resolved_names)
        _check_positions(study, positions, path.name, answers)
    old_rows = _read_importable_columns(study)
    photo_ids = set()
    notes = []
    with imports.record_import(
        study, "table", format_source_name(path), None if positions is None else datum
    ) as importing:
        if safe_probabilities is not None:
            photo_ids.update(judgements.store_judgements(importing, safe_probabilities.rename(index=resolved_names)))
            notes.append(Message("The table was imported as labels."))
        if positions is not None:
            photo_ids.update(photos.set_locations_by_name(importing, positions))
            notes.append(Message("The table was imported as positions."))
    summary = count_changes(old_rows, _read_importable_columns(study).loc[sorted(photo_ids)])
    summary.notes += notes + format_missing_photo_notes(study, photo_ids) + (label_table.notes if label_table else [])
    summary.previews += [table.preview for table in (label_table, location_table) if table]
    return summary


def import_positions(
    study: Study, path: Path, datum: str = "wgs84", encoding: str | None = None, answers: Answers = NO_ANSWERS
) -> ImportSummary:
    """Import the positions in the table at `path`, ignoring any labels, and return the summary."""
    location_table = read_location_table(path, datum, encoding, photos.list_photo_names(study), answers)
    return _store_labels_and_positions(study, path, answers, None, location_table, datum)


def import_labels(
    study: Study, path: Path, encoding: str | None = None, answers: Answers = NO_ANSWERS
) -> ImportSummary:
    """Import the label table at `path`, and return the summary."""
    return _store_labels_and_positions(
        study, path, answers, read_labels(path, encoding, photos.list_photo_names(study), answers), None, None
    )


def preview_votes_or_labels(study: Study, encoding: str | None, path: Path, answers: Answers) -> TablePreview:
    """Return how `import_votes_or_labels` reads the table at `path`. Nothing is stored."""
    with suppress(tables.MissingColumnsError):
        return read_votes(path, encoding, answers).preview
    with suppress(tables.MissingColumnsError):
        return read_labels(path, encoding, photos.list_photo_names(study), answers).preview
    raise tables.MissingColumnsError(Message(_NO_VOTES_OR_LABELS_MESSAGE, path=path.name))


def import_votes_or_labels(
    study: Study, path: Path, encoding: str | None = None, answers: Answers = NO_ANSWERS
) -> ImportSummary:
    """Import the votes or labels in the table at `path`, ignoring any positions, and return the summary."""
    for importer in (import_votes, import_labels):
        with suppress(tables.MissingColumnsError):
            return importer(study, path, encoding, answers)
    raise tables.MissingColumnsError(Message(_NO_VOTES_OR_LABELS_MESSAGE, path=path.name))


def import_table(
    study: Study, path: Path, datum: str = "wgs84", encoding: str | None = None, answers: Answers = NO_ANSWERS
) -> ImportSummary:
    """Import votes, or labels and positions, depending on the columns of the table at `path`. Return the summary."""
    with suppress(tables.MissingColumnsError):
        return import_votes(study, path, encoding, answers)
    photo_names = photos.list_photo_names(study)
    label_table = location_table = None
    # Parse both before storing either, so that an error in one leaves the study unchanged.
    with suppress(tables.MissingColumnsError):
        label_table = read_labels(path, encoding, photo_names, answers)
    with suppress(tables.MissingColumnsError):
        location_table = read_location_table(path, datum, encoding, photo_names, answers)
    if label_table is None and location_table is None:
        raise tables.MissingColumnsError(
            Message(
                '{path} needs a header row. For votes, use the columns "left", "right" and "winner". For labels, use '
                '"photo" and either "label" or "score". For positions, use "photo", "lat" and "lon".',
                path=path.name,
            )
        )
    return _store_labels_and_positions(study, path, answers, label_table, location_table, datum)
