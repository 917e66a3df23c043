"""Formats a study's import history, and undoes an import or corrects its datum or UTC offset."""

from dataclasses import replace
from datetime import datetime

import numpy as np
import pandas as pd
import shapely

from streetsafe.arrays import FloatArray
from streetsafe.errors import NO_ANSWERS, Answers, InputError
from streetsafe.i18n import Message, gettext_noop, join_sentences, tr
from streetsafe.spatial.datums import DATUMS, reinterpret_datum
from streetsafe.spatial.distance_limits import extract_vertices
from streetsafe.storage import import_corrections, imports, photos, provenance, registry, video_frames
from streetsafe.storage.database import Study
from streetsafe.storage.imports import ImportRecord
from streetsafe.storage.locking import StudyOperation, with_study_lock
from streetsafe.workflows.ingestion import distance_checks, track_import
from streetsafe.workflows.ingestion.import_summary import count_changes

IMPORT_KIND_TITLES: dict[imports.ImportKind, str] = {
    "photos": gettext_noop("Photos"),
    "download": gettext_noop("Download"),
    "table": gettext_noop("Table"),
    "votes": gettext_noop("Table of votes"),
    "track": gettext_noop("GPX track"),
    "plan": gettext_noop("Planned points"),
    "move": gettext_noop("Position set on the map"),
    "walk": gettext_noop("Walk"),
    "records": gettext_noop("Records"),
    "area": gettext_noop("Study area"),
    "roads": gettext_noop("Roads"),
    "districts": gettext_noop("Districts"),
    "weights": gettext_noop("Population"),
    "schools": gettext_noop("Schools"),
    "care_homes": gettext_noop("Care homes"),
    "stops": gettext_noop("Transit stops"),
}
_CONTENT_COUNT_MESSAGES = {
    "photos": gettext_noop("photos: {count:,}"),
    "positions": gettext_noop("positions: {count:,}"),
    "points": gettext_noop("points: {count:,}"),
    "votes": gettext_noop("votes: {count:,}"),
    "labels": gettext_noop("labels: {count:,}"),
    "features": gettext_noop("features: {count:,}"),
}


def format_import_contents(record: ImportRecord) -> str:
    """Return the item counts of `record` as text, such as "photos: 140, positions: 138"."""
    return tr(", ").join(
        tr(_CONTENT_COUNT_MESSAGES[name], count=count) for name, count in record.content_counts.items()
    )


def _format_datum_or_offset(record: ImportRecord) -> str:
    if record.utc_offset is not None:
        return f"UTC{record.utc_offset:+g}"
    return tr(DATUMS[record.datum]) if record.datum in DATUMS else record.datum or ""


def _format_import_state(record: ImportRecord) -> str:
    if not record.finished:
        return tr("Not finished")
    return tr("Replaced by a later import") if record.is_superseded else ""


def build_history_table(records: list[ImportRecord]) -> pd.DataFrame:
    """Return one row of translated text per import in `records`."""
    columns = {
        tr("Number"): [record.id for record in records],
        tr("Imported on"): [f"{datetime.fromtimestamp(record.started_at):%Y-%m-%d %H:%M}" for record in records],
        tr("Kind"): [tr(IMPORT_KIND_TITLES[record.kind]) for record in records],
        tr("Contents"): list(map(format_import_contents, records)),
        tr("Datum or time zone"): list(map(_format_datum_or_offset, records)),
        tr("Source"): [record.source for record in records],
        tr("Note"): list(map(_format_import_state, records)),
    }
    return pd.DataFrame(columns)


def format_import_title(record: ImportRecord) -> str:
    """Return a unique one-line label for `record`: its id, kind and source."""
    return " · ".join(filter(None, [str(record.id), tr(IMPORT_KIND_TITLES[record.kind]), record.source]))


def format_undo_warning(study: Study, record: ImportRecord) -> str:
    """Return a message that lists what undoing `record` would delete from `study`."""
    messages = [tr("The import holds {contents}.", contents=format_import_contents(record) or "0")]
    if "photos" in record.content_counts:
        messages.append(
            tr(
                "The study's copies of {count:,} of these photos will be deleted. Photos that another import also "
                "brought are kept, and so are all votes and your original files.",
                count=imports.count_exclusive_photos(study, record.id),
            )
        )
    if record.kind == "download":
        messages.append(tr("To get these photos back, you would have to download them again."))
    return join_sentences(*messages, tr("Anything that it replaced will be used again."))


def format_partial_import_message(study: Study, start_time: float) -> str:
    """Describe what an interrupted import stored. `start_time` is the Unix time of its start or resumption."""
    records = [
        record for record in imports.list_imports(study)[:1] if record.started_at >= start_time or not record.finished
    ]
    if not records:
        return tr("Nothing was imported.")
    return tr(
        "What was imported so far has been kept as import {number} ({contents}). You can finish it or undo it.",
        number=records[0].id,
        contents=format_import_contents(records[0]),
    )


def _convert_import_datum(
    study: Study, record: ImportRecord, datum: str, answers: Answers
) -> tuple[pd.DataFrame, pd.Series]:
    """Return the positions and geometries of `record`, with its source coordinates reinterpreted in `datum`."""

    def convert_coordinates(points: FloatArray) -> FloatArray:
        assert record.datum is not None
        return np.column_stack(reinterpret_datum(points[:, 0], points[:, 1], record.datum, datum))

    positions = provenance.read_import_locations(study, record.id, "table")
    positions[["lon", "lat"]] = convert_coordinates(positions[["lon", "lat"]].to_numpy())
    shapes = import_corrections.read_import_shapes(study, record.id)
    shapes = pd.Series(shapely.transform(shapes.to_numpy(), convert_coordinates), shapes.index, dtype=object)
    # Only a change of projected grid can cause a large displacement.
    if datum not in DATUMS:
        points = pd.concat([positions[["lon", "lat"]], extract_vertices(shapes)])
        distance_checks.check_distance_to_study(
            study,
            points,
            record.source,
            answers,
            allow_partial=True,
            ignored_photo_ids=positions.index,
            ignored_layer=record.kind,
        )
    return positions, shapes


@with_study_lock(StudyOperation.IMPORT)
def correct_import(
    study: Study,
    import_id: int,
    datum: str | None = None,
    utc_offset: float | None = None,
    answers: Answers = NO_ANSWERS,
) -> str:
    """Recompute the positions of import `import_id` with a new `datum` or `utc_offset` (hours).

    Return a message with the number of moved photos or features. A position from a later import takes precedence.
    """
    record = imports.get_import(study, import_id)
    if not (datum and record.datum) and (video_frames.read_frame_table(study)["import"] == import_id).any():
        raise InputError(
            Message(
                "Import {number} took frames from video, and the route decided which. Undo it, and import the clips "
                "again with the right time and datum.",
                number=import_id,
            )
        )
    old_positions = photos.read_photo_table(study)[["lat", "lon"]]
    if utc_offset is not None and record.utc_offset is not None and datum is None:
        positions = track_import.recompute_track_positions(study, import_id, utc_offset)
        import_corrections.store_correction(
            study, replace(record, utc_offset=utc_offset), "track", positions, pd.Series(dtype=object)
        )
    elif datum is not None and record.datum is not None and utc_offset is None:
        import_corrections.store_correction(
            study, replace(record, datum=datum), "table", *_convert_import_datum(study, record, datum, answers)
        )
    elif record.utc_offset is not None:
        raise InputError(
            Message("Import {number} used a GPX track, so only its time offset can be corrected.", number=import_id)
        )
    elif record.datum is not None:
        raise InputError(
            Message("Import {number} used no GPX track, so only its datum can be corrected.", number=import_id)
        )
    else:
        raise InputError(
            Message("Import {number} has no datum or time offset that could be corrected.", number=import_id)
        )
    if "features" in record.content_counts:
        return tr(
            "Import {number} was corrected. Features moved: {count:,}.",
            number=import_id,
            count=record.content_counts["features"],
        )
    changes = count_changes(old_positions, photos.read_photo_table(study)[["lat", "lon"]])
    return tr(
        "Import {number} was corrected. Positions changed: {count:,}.",
        number=import_id,
        count=changes.added + changes.changed,
    )


@with_study_lock(StudyOperation.UNDO)
def undo_import(study: Study, import_id: int) -> None:
    """Undo the import `import_id`, and delete the study's import jobs."""
    imports.undo_import(study, import_id)
    # The jobs' summaries are now stale, and an interrupted job would resume and redo the import.
    registry.delete_task_jobs(study.directory, ("import", "download", "plan", "roads"))
