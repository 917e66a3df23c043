"""Imports the video frames of a ride into a study. An interrupted import resumes after the last stored frame."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from datetime import timedelta
from itertools import batched

import numpy as np
import pandas as pd

from streetsafe.errors import PhotoError
from streetsafe.geolocation import CaptureMetadata
from streetsafe.i18n import Message, gettext_noop
from streetsafe.imagery.video.clips import CORRUPT_MESSAGE, ClipError
from streetsafe.imagery.video.frames import ExtractedFrame, extract_sharpest_frames
from streetsafe.progress import ProgressCallback, ProgressUpdate, ignore_progress
from streetsafe.rides.frame_sampling import LocatedClip, Ride
from streetsafe.spatial.trajectory import TrajectoryLeg
from streetsafe.storage import photos, video_frames
from streetsafe.storage.database import Study
from streetsafe.workflows.ingestion.import_summary import ImportSummary
from streetsafe.workflows.ingestion.photo_import import store_photo_file

FRAME_BATCH_SIZE = 8
"""Frames per database write, and so the maximum number lost if the process is killed."""
SAMPLING_CONFLICT_MESSAGE = gettext_noop(
    "already imported: the study has this clip with another track, time or distance between frames. Undo that import "
    "first"
)


def _build_capture(located_clip: LocatedClip, leg: TrajectoryLeg, frame: ExtractedFrame) -> CaptureMetadata:
    lat, lon, heading = leg.interpolate_locations(np.array([frame.time])).iloc[0].tolist()
    elapsed = timedelta(seconds=np.interp(frame.time, leg.times, leg.elapsed_seconds).item())
    taken_at = located_clip.start_time and f"{located_clip.start_time + elapsed:%Y-%m-%dT%H:%M:%S}"
    return CaptureMetadata(lat, lon, heading, taken_at or None)


def _extract_pending_photos(
    study: Study, located_clip: LocatedClip, origins: dict[int, str]
) -> Iterator[photos.PendingPhoto | None]:
    """Store the sharpest frame of each span index in `origins`. Yield its record, or None if it has no frame."""
    sharpest_frames = extract_sharpest_frames(
        located_clip.clip, [located_clip.spans[span_index][1] for span_index in origins]
    )
    for (span_index, origin), frame in zip(origins.items(), sharpest_frames, strict=True):
        if frame is None:
            yield None
            continue
        content = frame.encode_jpeg()
        pending_photo = store_photo_file(
            study, frame.format_file_name(located_clip.clip), content, photos.compute_digest(content)
        )
        yield replace(
            pending_photo, capture=_build_capture(located_clip, located_clip.spans[span_index][0], frame), origin=origin
        )


def _store_frame_rows(
    study: Study, pending_photos: list[photos.PendingPhoto], known_digests: set[str]
) -> ImportSummary:
    """Insert the rows of `pending_photos`, and add their digests to `known_digests`."""
    summary = ImportSummary()
    new_photos = []
    duplicate_origins = {}
    for pending_photo in pending_photos:
        if pending_photo.digest in known_digests:
            summary.already_there += 1
            duplicate_origins[pending_photo.digest] = pending_photo.origin or ""
            continue
        new_photos.append(pending_photo)
        known_digests.add(pending_photo.digest)
        if pending_photo.problem:
            summary.set_aside[pending_photo.name] = pending_photo.problem.message
        else:
            summary.added += 1
    photos.add_photos(study, new_photos)
    photos.record_duplicate_photos(study, duplicate_origins)
    return summary


def _import_clip(
    study: Study,
    located_clip: LocatedClip,
    stored_frames: pd.DataFrame,
    known_digests: set[str],
    report_progress: Callable[[int], None],
) -> ImportSummary:
    """Import the frames of a clip that are not in `stored_frames`.

    `report_progress` receives the number of completed spans.
    """
    sampling_fingerprint = located_clip.sampling_fingerprint
    if (stored_frames["plan"] != sampling_fingerprint).any():
        raise ClipError(SAMPLING_CONFLICT_MESSAGE)
    stored_digest_by_origin = {
        row.origin: row.digest for row in stored_frames.itertuples() if row.digest in known_digests
    }
    photos.record_duplicate_photos(study, {digest: origin for origin, digest in stored_digest_by_origin.items()})
    summary = ImportSummary(already_there=len(stored_digest_by_origin))
    origins = {
        span_index: video_frames.format_frame_origin(located_clip.clip.fingerprint, sampling_fingerprint, span_index)
        for span_index in range(len(located_clip.spans))
    }
    pending_photos = _extract_pending_photos(
        study,
        located_clip,
        {span_index: origin for span_index, origin in origins.items() if origin not in stored_digest_by_origin},
    )
    completed_count = len(stored_digest_by_origin)
    unreadable_count = 0
    report_progress(completed_count)
    for batch in batched(pending_photos, FRAME_BATCH_SIZE, strict=False):
        summary.merge_summary(_store_frame_rows(study, list(filter(None, batch)), known_digests))
        unreadable_count += batch.count(None)
        completed_count += len(batch)
        report_progress(completed_count)
    if unreadable_count == len(origins):
        raise ClipError(CORRUPT_MESSAGE)
    if unreadable_count:
        summary.notes.append(
            Message(
                "{name} has no readable frame at {count:,} of its places. The clip is damaged there, or it has too "
                "few frames a second.",
                name=located_clip.clip.name,
                count=unreadable_count,
            )
        )
    return summary


def import_ride(study: Study, ride: Ride, progress: ProgressCallback = ignore_progress) -> ImportSummary:
    """Import one frame per span of `ride`, and return the summary. Idempotent."""
    summary = ImportSummary(refused=dict(ride.refused), notes=list(ride.notes))
    stored_frames = video_frames.read_frame_table(study)
    known_digests = photos.find_stored_digests(study, photos.read_photo_table(study))
    previous_span_count = 0

    def report_progress(completed_count: int) -> None:
        progress(
            ProgressUpdate(
                gettext_noop("Taking frames from the video"), previous_span_count + completed_count, ride.frame_count
            )
        )

    for located_clip in ride.clips:
        try:
            clip_frames = stored_frames[stored_frames["clip"] == located_clip.clip.fingerprint]
            summary.merge_summary(_import_clip(study, located_clip, clip_frames, known_digests, report_progress))
        except ClipError as error:
            summary.refused[located_clip.clip.name] = error.cause
        except PhotoError as error:
            summary.refused[located_clip.clip.name] = error.rejection_reason.message
        previous_span_count += len(located_clip.spans)
    return summary
