"""Import entry point for all front ends. Dispatches each source to the importer for its file type."""

from dataclasses import replace
from pathlib import Path

import pandas as pd

from streetsafe.errors import NO_ANSWERS, Answers, InputError
from streetsafe.files import format_source_name, require_existing_path
from streetsafe.i18n import Message
from streetsafe.imagery.discovery import open_photos
from streetsafe.imagery.video.clips import raise_for_single_rejection
from streetsafe.progress import ProgressCallback, ignore_progress
from streetsafe.rides.frame_sampling import plan_ride, read_clip_set
from streetsafe.rides.sampling_options import DEFAULT_FRAME_SAMPLING, FrameSampling
from streetsafe.spatial.track_files import read_track
from streetsafe.spatial.track_formats import is_track_file
from streetsafe.storage import imports, photos, provenance, video_frames
from streetsafe.storage.database import Study
from streetsafe.storage.examples import require_user_study
from streetsafe.storage.locking import StudyOperation, with_study_lock
from streetsafe.tabular import tables
from streetsafe.workflows.inference.analysis import analyse_study
from streetsafe.workflows.ingestion import distance_checks
from streetsafe.workflows.ingestion.import_summary import ImportSummary, count_changes
from streetsafe.workflows.ingestion.photo_import import import_photos, read_table_positions, sample_exif_positions
from streetsafe.workflows.ingestion.table_import import import_positions, import_table
from streetsafe.workflows.ingestion.track_import import (
    PhotoTrack,
    build_photo_track,
    geotag_photos,
    select_photos_to_geotag,
    validate_utc_offset,
)
from streetsafe.workflows.ingestion.video_import import import_ride
from streetsafe.workflows.results.photo_scores import DATUM_WITHOUT_TABLE_MESSAGE, TABLE_WITH_CLIPS_MESSAGE


def is_table_file(source: Path) -> bool:
    """Return whether `source` has a table extension and is not a directory."""
    return source.suffix.lower() in tables.TABLE_SUFFIXES and not source.is_dir()


def _has_photos(source: Path, encoding: str | None) -> bool:
    with open_photos(source, encoding) as photo_source:
        return bool(photo_source.readers)


def _check_photo_distances(
    study: Study, sources: list[Path], table: Path | None, datum: str, encoding: str | None, answers: Answers
) -> None:
    """Run the distance check on `sources` before any photo is copied. May raise `AnswerRequiredError`."""
    if "far" in answers or not distance_checks.has_positions(study):
        return
    for source in sources:
        if table:
            positions = read_table_positions(source, table, datum, encoding, answers)
            distance_checks.check_distance_to_study(study, positions, table.name, answers)
        if not table or positions.empty:
            distance_checks.check_distance_to_study(
                study, sample_exif_positions(source, encoding), source.name, answers, allow_partial=True
            )


def _import_media(
    study: Study,
    sources: list[Path],
    locations: Path | None,
    datum: str,
    track_points: pd.DataFrame | None,
    utc_offset: float | None,
    sampling: FrameSampling,
    progress: ProgressCallback,
    encoding: str | None,
    answers: Answers,
) -> ImportSummary:
    """Import photos, clips, directories and zips as one import. `track_points` is set if `locations` is a GPX file."""
    clip_set = read_clip_set(sources)
    photo_sources = [source for source in sources if not clip_set or _has_photos(source, encoding)]
    table = locations if track_points is None else None
    if table and not photo_sources:
        raise InputError(Message(TABLE_WITH_CLIPS_MESSAGE))
    track = (
        build_photo_track(locations, track_points, utc_offset)
        if locations and track_points is not None and photo_sources
        else None
    )
    ride = plan_ride(clip_set, track_points, utc_offset, sampling, answers)
    _check_photo_distances(study, photo_sources, table, datum, encoding, answers)
    if ride.clips:
        distance_checks.check_distance_to_study(
            study, ride.compute_span_positions(), ride.clips[0].clip.name, answers, allow_partial=True
        )
    old_positions = photos.read_photo_table(study).dropna(subset="file")[["lat", "lon"]]
    name = " + ".join(format_source_name(path) for path in [*sources, locations] if path)
    offset = track.utc_offset if track else None
    summary = ImportSummary()
    with imports.record_import(study, "photos", name, datum if table else None, offset) as importing:
        for source in sources:
            summary.merge_summary(
                import_photos(importing, source, table, datum, progress, encoding, locations, answers)
            )
        if track:
            photo_ids = provenance.read_import_locations(study, importing.import_id, "file").index
            summary.notes.append(
                geotag_photos(
                    importing, track, photo_ids[~photo_ids.isin(video_frames.read_frame_table(study)["photo"])]
                )
            )
        if clip_set:
            summary.merge_summary(import_ride(importing, ride, progress))
    if not (photo_sources or summary.added or summary.already_there or summary.set_aside):
        raise_for_single_rejection(summary.refused, *summary.notes)
    position_changes = count_changes(
        old_positions, photos.read_photo_table(study).loc[old_positions.index, ["lat", "lon"]]
    )
    summary.changed = min(position_changes.added + position_changes.changed, summary.already_there)
    summary.already_there -= summary.changed
    return summary


def _import_track(study: Study, path: Path, track: PhotoTrack) -> ImportSummary:
    """Geotag the study's existing photos from `track`."""
    photo_ids = select_photos_to_geotag(study, track)
    old_positions = photos.read_photo_table(study)[["lat", "lon"]]
    with imports.record_import(study, "track", format_source_name(path), utc_offset=track.utc_offset) as importing:
        note = geotag_photos(importing, track, photo_ids)
    summary = count_changes(old_positions, photos.read_photo_table(study).loc[photo_ids, ["lat", "lon"]])
    summary.notes.append(note)
    return summary


def _import_sources(
    study: Study,
    sources: list[Path],
    locations: Path | None,
    datum: str,
    utc_offset: float | None,
    progress: ProgressCallback,
    encoding: str | None,
    answers: Answers,
    sampling: FrameSampling,
) -> ImportSummary:
    require_user_study(study)
    for source in sources:
        require_existing_path(source)
    if len(sources) == 1 and is_track_file(sources[0]) and not locations:
        locations = sources[0]
        sources = []
    if datum != "wgs84" and not locations and not any(map(is_table_file, sources)):
        raise InputError(Message(DATUM_WITHOUT_TABLE_MESSAGE))
    validate_utc_offset(utc_offset)
    track_points = read_track(locations, datum) if locations and is_track_file(locations) else None
    if locations and track_points is not None:
        distance_checks.check_distance_to_study(study, track_points, locations.name, answers, allow_partial=True)
    media_sources = [source for source in sources if not is_table_file(source)]
    summary = ImportSummary()
    if media_sources:
        summary = _import_media(
            study, media_sources, locations, datum, track_points, utc_offset, sampling, progress, encoding, answers
        )
    for source in filter(is_table_file, sources):
        summary.merge_summary(import_table(study, source, datum, encoding, answers))
    if locations and track_points is not None and not media_sources:
        summary.merge_summary(_import_track(study, locations, build_photo_track(locations, track_points, utc_offset)))
    elif locations and not sources:
        summary = import_positions(study, locations, datum, encoding, answers)
    return summary


def _append_unlocated_note(study: Study, summary: ImportSummary) -> ImportSummary:
    unlocated = photos.select_unlocated_photos(photos.read_photo_table(study))
    if len(unlocated):
        summary.notes.append(
            Message(
                "There is no position for {count:,} of the photos. Photos without a position are scored, but they are "
                "not shown on the map.",
                count=len(unlocated),
            )
        )
    return summary


def _undo_duplicate_import(study: Study, existing_import_ids: set[int]) -> None:
    """Undo the latest import if its record equals the previous one and its id is not in `existing_import_ids`.

    The id check is needed because two imports with the same source and counts can still differ in content.
    """
    records = imports.list_imports(study)[:2]
    if len(records) < 2 or records[0].id in existing_import_ids:
        return
    latest, previous = records
    if replace(latest, id=previous.id, started_at=previous.started_at) == previous:
        imports.delete_import_rows(study, latest.id)


@with_study_lock(StudyOperation.IMPORT)
def import_files(
    study: Study,
    sources: list[Path],
    locations: Path | None = None,
    datum: str = "wgs84",
    utc_offset: float | None = None,
    progress: ProgressCallback = ignore_progress,
    encoding: str | None = None,
    answers: Answers = NO_ANSWERS,
    sampling: FrameSampling = DEFAULT_FRAME_SAMPLING,
) -> ImportSummary:
    """Import each of `sources`, and return the summary.

    `locations` is a position table or a GPX track. Geotagging photos from a track requires `utc_offset`, the camera's
    offset from UTC in hours. `sampling` controls frame extraction from clips. If user input is required, this raises
    `AnswerRequiredError`; call again with the response in `answers`.
    """
    return _append_unlocated_note(
        study, _import_sources(study, sources, locations, datum, utc_offset, progress, encoding, answers, sampling)
    )


@with_study_lock(StudyOperation.IMPORT)
def import_and_analyse(
    study: Study,
    sources: list[Path],
    locations: Path | None = None,
    datum: str = "wgs84",
    utc_offset: float | None = None,
    progress: ProgressCallback = ignore_progress,
    encoding: str | None = None,
    answers: Answers = NO_ANSWERS,
    sampling: FrameSampling = DEFAULT_FRAME_SAMPLING,
) -> ImportSummary:
    """Run `import_files`, then inference. The summary also counts the new photos that inference rejected."""
    existing_names = set(photos.read_photo_table(study).dropna(subset="file")["name"])
    existing_import_ids = {record.id for record in imports.list_imports(study)}
    summary = _import_sources(study, sources, locations, datum, utc_offset, progress, encoding, answers, sampling)
    if not (summary.added or summary.changed or summary.set_aside):
        # A restarted job repeats an import that had already completed.
        _undo_duplicate_import(study, existing_import_ids)
    inference_summary = analyse_study(study, progress)
    rejected = {
        name: rejection_reason.message
        for name, rejection_reason in inference_summary.set_aside.items()
        if name not in existing_names
    }
    summary.merge_summary(
        ImportSummary(
            added=-len(rejected), set_aside=rejected, notes=inference_summary.notes + inference_summary.advice
        )
    )
    return _append_unlocated_note(study, summary)
