"""Copies a study's night photos into a separate night study, for surveys and for training a night model."""

from dataclasses import dataclass

import pandas as pd

from streetsafe.errors import InputError
from streetsafe.geolocation import CaptureMetadata
from streetsafe.i18n import Message, gettext_noop, tr
from streetsafe.photo_status import select_usable_photos
from streetsafe.progress import ProgressCallback, ProgressUpdate, ignore_progress
from streetsafe.rejection_reasons import RejectionReason
from streetsafe.storage import imports, layers, photos, registry
from streetsafe.storage.database import Study
from streetsafe.storage.locking import StudyOperation, with_study_lock
from streetsafe.workflows.inference.analysis import analyse_study


@dataclass(frozen=True)
class NightStudySummary:
    name: str
    photos: int

    def format_headline(self) -> str:
        """Return a message with the study's name and photo count."""
        return tr("The night study is named “{name}”. Number of photos: {photos:,}.", **vars(self))


def _get_or_create_night_study(day_study: Study) -> Study:
    """Return the night study linked to `day_study`, or create one with the same layers."""
    name = day_study.settings.night_study
    if name and registry.get_study_directory(name) in registry.list_studies():
        existing_study = registry.open_study(name)
        if existing_study.settings.after_dark:
            return existing_study
    name = tr("{name} after dark", name=day_study.name[: registry.MAX_NAME_LENGTH - 12])
    night_study = registry.open_study(registry.make_unique_study_name(name), create=True)
    with night_study.edit_settings() as settings:
        settings.after_dark = True
        settings.segmenter = day_study.settings.segmenter
        settings.roads_credit = day_study.settings.roads_credit
    for layer in layers.LAYER_NAMES:
        layers.store_layer(night_study, layer, layers.read_layer(day_study, layer))
    with day_study.edit_settings() as settings:
        settings.night_study = night_study.name
    return night_study


def _copy_photo(day_study: Study, night_study: Study, photo: pd.Series) -> photos.PendingPhoto:
    source = photos.get_photo_path(day_study, photo["file"])
    file = photos.store_photo_file(night_study, source.read_bytes(), photo["digest"], source.suffix)
    non_null_fields = photo.dropna()
    capture = CaptureMetadata(**{field: non_null_fields.get(field) for field in photos.LOCATION_COLUMNS})
    return photos.PendingPhoto(
        photo["name"],
        photo["digest"],
        file,
        capture,
        None,
        non_null_fields.get("author"),
        non_null_fields.get("licence"),
    )


@with_study_lock(StudyOperation.IMPORT)
def copy_night_photos(day_study: Study, progress: ProgressCallback = ignore_progress) -> NightStudySummary:
    """Copy the photos rejected as night photos to the night study, and run inference. Idempotent."""
    table = photos.read_photo_table(day_study)
    night_rows = table[table["problem"] == RejectionReason.NIGHT]
    if night_rows.empty:
        raise InputError(Message("This study has no night photos among those that were set aside."))
    night_study = _get_or_create_night_study(day_study)
    new_rows = night_rows[~night_rows["digest"].isin(photos.read_photo_table(night_study)["digest"])]
    pending_photos = []
    with imports.record_import(night_study, "photos", day_study.name) as importing:
        for _, photo in new_rows.iterrows():
            pending_photos.append(_copy_photo(day_study, night_study, photo))
            progress(ProgressUpdate(gettext_noop("Importing photos"), len(pending_photos), len(new_rows)))
        photos.add_photos(importing, pending_photos)
    analyse_study(night_study, progress)
    return NightStudySummary(night_study.name, len(select_usable_photos(photos.read_photo_table(night_study))))
