"""Scoring of photos and clips without a study."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, starmap
from pathlib import Path

import pandas as pd

from streetsafe.errors import NO_ANSWERS, Answers, InputError, PhotoError
from streetsafe.geolocation import CaptureMetadata
from streetsafe.i18n import Message, gettext_noop
from streetsafe.imagery.discovery import open_photos
from streetsafe.imagery.video.clips import raise_for_single_rejection, read_clips
from streetsafe.inference.network_config import select_model_networks
from streetsafe.inference.pipeline import fetch_networks, load_pipeline
from streetsafe.learning.model import SafetyModel
from streetsafe.parallel import map_parallel
from streetsafe.photo_features import PhotoFeatures
from streetsafe.progress import ProgressCallback, ProgressUpdate, ignore_progress
from streetsafe.rejection_reasons import RejectionReason
from streetsafe.rides.clip_frames import ScoringInput, iter_scoring_frames, split_into_seconds
from streetsafe.scoring.camera_advice import format_camera_advice
from streetsafe.scoring.score_table import VARIABLES_ONLY_WARNING, build_score_table
from streetsafe.settings import DETAILED_MODEL
from streetsafe.spatial.locations import match_locations
from streetsafe.storage.models import load_bundled_model
from streetsafe.tabular.previews import TablePreview
from streetsafe.vision.devices import count_gpu_feeder_threads
from streetsafe.workflows.inference.model_selection import select_default_model
from streetsafe.workflows.results.inspection import require_inspection_support

DATUM_WITHOUT_TABLE_MESSAGE = gettext_noop(
    "You chose a coordinate system (datum), but it applies only to a table of positions. Add a table, or leave out "
    "the datum. GPS positions inside photos (EXIF) are always read as WGS 84."
)
TABLE_WITH_CLIPS_MESSAGE = gettext_noop(
    "A table cannot give positions to the frames of a clip. To put them on the map, import the clip into a study with "
    "a track in GPX, TCX, FIT or KML format. Export any other track as GPX."
)


@dataclass(frozen=True)
class ScoredPhotos:
    table: pd.DataFrame
    """One row per photo: `SCORE_COLUMNS`, the probability of each condition, and `VIEW_COLUMNS`."""
    notes: list[Message]
    preview: TablePreview | None
    """How the table of locations was read."""


def score_photos(
    source: Path,
    model: SafetyModel | None = None,
    locations: Path | None = None,
    datum: str = "wgs84",
    segmenter: str | None = None,
    progress: ProgressCallback = ignore_progress,
    encoding: str | None = None,
    *,
    inspect: bool = False,
    answers: Answers = NO_ANSWERS,
) -> ScoredPhotos:
    """Score `source`: a photo, a clip, a directory or a zip archive. A clip produces one row per second.

    A location in the `locations` table takes precedence over EXIF, which is always read as WGS 84. With `inspect`,
    every photo is inspected.
    """
    if datum != "wgs84" and not locations:
        raise InputError(Message(DATUM_WITHOUT_TABLE_MESSAGE))
    with open_photos(source, encoding, locations) as source_files:
        readers = source_files.readers
        clips, rejected_clips = read_clips(source_files.clips)
        if locations and not readers:
            raise InputError(Message(TABLE_WITH_CLIPS_MESSAGE))
        if not (readers or clips):
            raise_for_single_rejection(rejected_clips)
        location_table = (
            match_locations(locations, datum, list(readers), source.absolute().stem, encoding, answers)
            if locations
            else None
        )
        positions = location_table.locations if location_table else pd.DataFrame(columns=["lat", "lon"])
        notes = [*(location_table.notes if location_table else ()), *source_files.notes]
        if inspect:
            model = model or load_bundled_model(DETAILED_MODEL)
            require_inspection_support(model)
        if model is None:
            model, fallback_notes = select_default_model(progress)
            notes += fallback_notes
        choice = select_model_networks(model, segmenter)
        fetch_networks(choice, progress)
        networks = load_pipeline(choice)
        if choice.backbone is None and networks.segmenter.id != model.card.segmenter:
            notes.append(Message(VARIABLES_ONLY_WARNING))

        def extract_features(photo: ScoringInput) -> tuple[PhotoFeatures, CaptureMetadata]:
            output = networks.extract_features(photo.read(), inspect=inspect)
            return output.features.drop_images(), photo.capture or output.photo.capture

        names: list[str] = []

        def iter_inputs() -> Iterator[ScoringInput]:
            # A frame's name is known only after the frame has been selected.
            for photo in chain(starmap(ScoringInput, readers.items()), iter_scoring_frames(clips, rejected_clips)):
                names.append(photo.name)
                yield photo

        features_by_name, captures, rejection_reasons = {}, {}, {}
        total_count = len(readers) + sum(len(split_into_seconds(clip)) for clip in clips)
        for completed_count, result in enumerate(
            map_parallel(extract_features, iter_inputs(), extra_thread_count=count_gpu_feeder_threads()), 1
        ):
            name = names[completed_count - 1]
            if isinstance(result, PhotoError):
                rejection_reasons[name] = result.rejection_reason.message
            else:
                features_by_name[name], captures[name] = result
            progress(ProgressUpdate(gettext_noop("Measuring photos"), completed_count, total_count))
    if not names:
        raise_for_single_rejection(rejected_clips)
    names += rejected_clips
    rejection_reasons |= rejected_clips
    table = build_score_table(model, names, features_by_name, rejection_reasons, captures, positions)
    quality_records = [photo_features.quality_record for photo_features in features_by_name.values()]
    obstructed_count = list(rejection_reasons.values()).count(RejectionReason.OBSTRUCTED.message)
    notes += format_camera_advice(quality_records, obstructed_count) if len(names) > 1 else []
    return ScoredPhotos(table, notes, location_table.preview if location_table else None)
