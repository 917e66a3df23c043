"""Copies photos into a study, deduplicated by content digest."""

import math
from collections.abc import Callable
from dataclasses import replace
from itertools import batched
from pathlib import Path, PurePosixPath

import pandas as pd

from streetsafe.errors import NO_ANSWERS, Answers, InputError, PhotoError
from streetsafe.files import format_source_name
from streetsafe.i18n import Message, gettext_noop
from streetsafe.imagery.decoding import read_photo
from streetsafe.imagery.discovery import open_photos
from streetsafe.learning.model import SafetyModel
from streetsafe.parallel import WRITE_BATCH_SIZE, map_parallel
from streetsafe.photo_features import PhotoFeatures
from streetsafe.progress import ProgressCallback, ProgressUpdate, ignore_progress
from streetsafe.rejection_reasons import RejectionReason
from streetsafe.spatial.locations import match_locations
from streetsafe.storage import feature_store, imports, models, photos
from streetsafe.storage.database import Study
from streetsafe.storage.photos import PLACEHOLDER_STATUSES
from streetsafe.tabular.name_matching import PHOTO_SUFFIXES, match_names
from streetsafe.workflows.inference.model_selection import is_model_provisional
from streetsafe.workflows.ingestion.import_summary import ImportSummary

VALIDATION_SIDE_PIXELS = 256
"""Size at which photos are decoded for validation."""
POSITION_SAMPLE_SIZE = 12


def store_photo_file(study: Study, name: str, content: bytes, digest: str) -> photos.PendingPhoto:
    """Validate `content`, store it in `study`, and return its pending record. Raise `PhotoError` if it is unusable."""
    photo = read_photo(content, VALIDATION_SIDE_PIXELS)
    suffix = PurePosixPath(name).suffix.lower()
    file = photos.store_photo_file(study, content, digest, suffix if suffix in PHOTO_SUFFIXES else ".jpg")
    return photos.PendingPhoto(name, digest, file, photo.capture, photo.rejection_reason)


def _build_origin_prefix(source: Path | None) -> str:
    """Return the path prefix that, followed by a photo's name, records its origin."""
    if source is None:
        return ""
    is_container = source.is_dir() or source.suffix.lower() == ".zip"
    return Path(format_source_name(source if is_container else source.parent)).as_posix() + "/"


def add_photos(
    study: Study,
    readers: dict[str, Callable[[], bytes]],
    source: Path | None = None,
    progress: ProgressCallback = ignore_progress,
) -> tuple[ImportSummary, dict[str, str]]:
    """Import `readers`, keyed by name within `source`. Return the summary, and each usable photo's digest by name."""
    directory_name = source.absolute().stem if source else ""
    origin_prefix = _build_origin_prefix(source)
    table = photos.read_photo_table(study)
    summary = ImportSummary()
    digests = {}
    matches = match_names(
        table.loc[table["status"].isin(PLACEHOLDER_STATUSES), "name"], readers, directory_name, strict=False
    )
    row_name_by_file = {name: row for row, name in matches.items()}
    # Among duplicate files, the one named by an imported table sorts first, so that it is the one stored.
    names = sorted(readers, key=lambda name: name not in row_name_by_file)
    known_digests = photos.find_stored_digests(study, table)

    def load_photo(name: str) -> photos.PendingPhoto | str:
        content = readers[name]()
        digest = photos.compute_digest(content)
        if digest in known_digests:
            return digest
        return replace(
            store_photo_file(study, name, content, digest),
            name=row_name_by_file.get(name, name),
            origin=origin_prefix + name,
        )

    completed_count = renamed_count = 0
    for batch in batched(zip(names, map_parallel(load_photo, names), strict=True), WRITE_BATCH_SIZE, strict=False):
        pending_photos = []
        duplicate_origins: dict[str, str] = {}
        for name, result in batch:
            if isinstance(result, PhotoError):
                summary.refused[name] = result.rejection_reason.message
                continue
            digests[name] = result if isinstance(result, str) else result.digest
            if isinstance(result, str) or result.digest in known_digests:
                summary.already_there += 1
                duplicate_origins.setdefault(digests[name], origin_prefix + name)
                continue
            pending_photos.append(result)
            known_digests.add(result.digest)
            if result.problem:
                summary.set_aside[name] = result.problem.message
            else:
                summary.added += 1
        renamed_count += photos.add_photos(study, pending_photos)
        photos.record_duplicate_photos(study, duplicate_origins)
        completed_count += len(batch)
        progress(ProgressUpdate(gettext_noop("Importing photos"), completed_count, len(readers)))
    if renamed_count:
        summary.notes.append(
            Message(
                "A number was added to the name of {renamed:,} of the photos, because another photo already had the "
                "same name.",
                renamed=renamed_count,
            )
        )
    return summary, digests


def sample_exif_positions(source: Path, encoding: str | None = None) -> pd.DataFrame:
    """Return EXIF `lat` and `lon` of up to `POSITION_SAMPLE_SIZE` evenly spaced photos in the directory or zip
    `source`.
    """
    with open_photos(source, encoding) as photo_source:
        readers = list(photo_source.readers.values())
        sample = readers[:: math.ceil(len(readers) / POSITION_SAMPLE_SIZE) or 1]
        results = list(map_parallel(lambda read: read_photo(read(), VALIDATION_SIDE_PIXELS).capture, sample))
    captures = [vars(result) for result in results if not isinstance(result, PhotoError)]
    return pd.DataFrame(captures, columns=["lat", "lon"]).astype(float).dropna()


def read_table_positions(source: Path, table: Path, datum: str, encoding: str | None, answers: Answers) -> pd.DataFrame:
    """Return the positions in `table` that match photos in the directory or zip `source`."""
    with open_photos(source, encoding) as photo_source:
        return match_locations(
            table, datum, list(photo_source.readers), source.absolute().stem, encoding, answers
        ).locations


def import_photos(
    study: Study,
    source: Path,
    locations: Path | None = None,
    datum: str = "wgs84",
    progress: ProgressCallback = ignore_progress,
    encoding: str | None = None,
    track: Path | None = None,
    answers: Answers = NO_ANSWERS,
) -> ImportSummary:
    """Import the photos in `source` (a file, directory or zip), and return the summary.

    Positions in the table `locations` override EXIF. `track` is passed only so that a GPX file inside `source` is not
    reported as skipped.
    """
    with open_photos(source, encoding, locations or track) as photo_source:
        readers = photo_source.readers
        if not readers:
            return ImportSummary(notes=photo_source.notes)
        directory_name = source.absolute().stem
        location_table = (
            match_locations(locations, datum, list(readers), directory_name, encoding, answers) if locations else None
        )
        summary, digests = add_photos(study, readers, source, progress)
    summary.notes += photo_source.notes
    if location_table:
        summary.notes += location_table.notes
        summary.previews.append(location_table.preview)
        id_by_digest = {
            digest: photo_id for photo_id, digest in photos.read_photo_table(study)["digest"].dropna().items()
        }
        positions = location_table.locations[location_table.locations.index.isin(digests)]
        positions = positions.set_axis([id_by_digest[digests[name]] for name in positions.index])
        photos.set_locations(study, positions[~positions.index.duplicated()], "table")
    return summary


def require_complete_position(lat: float | None, lon: float | None) -> None:
    """Raise `InputError` if exactly one of `lat` and `lon` is None."""
    if (lat is None) != (lon is None):
        raise InputError(Message("only one of latitude and longitude is filled in. Fill in both, or leave both empty."))


def add_upload(
    study: Study,
    name: str,
    content: bytes,
    photo_features: PhotoFeatures,
    model: SafetyModel,
    lat: float | None,
    lon: float | None,
) -> ImportSummary:
    """Store an uploaded photo with its precomputed `photo_features`, and return the import summary."""
    require_complete_position(lat, lon)
    if photo_features.quality_record.after_dark != study.settings.after_dark:
        raise PhotoError(RejectionReason.DAYLIGHT if study.settings.after_dark else RejectionReason.NIGHT)
    position = pd.DataFrame({"lat": [lat], "lon": [lon]}, dtype=float)
    with imports.record_import(study, "photos", name) as importing:
        summary, digests = add_photos(importing, {name: lambda: content})
        table = photos.read_photo_table(study)
        photo_id = int(table.index[table["digest"] == digests[name]][0])
        if is_model_provisional(study):
            models.set_initial_model(study, model)
        feature_store.store_features(study, {photo_id: photo_features})
        photos.set_locations(importing, position.set_axis([photo_id]))
    return summary
