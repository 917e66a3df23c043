"""Geotags photos by matching their capture times to a GPX track."""

import io
import math
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from streetsafe.errors import InputError
from streetsafe.i18n import Message
from streetsafe.spatial.geotagging import locate_by_time
from streetsafe.storage import imports, photos, provenance
from streetsafe.storage.database import Study


@dataclass(frozen=True)
class PhotoTrack:
    points: pd.DataFrame
    utc_offset: float
    """Hours that the camera's clock is ahead of UTC."""
    digest: str


def validate_utc_offset(utc_offset: float | None) -> None:
    """Raise `InputError` if `utc_offset` is NaN or infinite."""
    if not math.isfinite(utc_offset or 0):
        raise InputError(Message("The time offset must be a number of hours, such as 8."))


def build_photo_track(path: Path, points: pd.DataFrame, utc_offset: float | None) -> PhotoTrack:
    """Return the track for the `points` read from `path`. Raise `InputError` if `utc_offset` is None."""
    if utc_offset is None:
        raise InputError(
            Message(
                "The times in a GPX track are in UTC, but a camera usually records local time. Enter how many hours "
                "the camera's clock is ahead of UTC (8 in China)."
            )
        )
    return PhotoTrack(points, utc_offset, photos.compute_digest(path.read_bytes()))


def _interpolate_positions(study: Study, photo_ids: pd.Index, points: pd.DataFrame, utc_offset: float) -> pd.DataFrame:
    """Return `lat` and `lon` indexed by `photo_ids`; NaN where the track does not cover the capture time."""
    return locate_by_time(photos.read_photo_table(study).loc[photo_ids, "taken"], points, utc_offset).reindex(photo_ids)


def select_photos_to_geotag(study: Study, track: PhotoTrack) -> pd.Index:
    """Return the photo ids for a track-only import: those with no position, and those that `track` located before."""
    return photos.select_unlocated_photos(photos.read_photo_table(study)).index.union(
        provenance.list_track_photo_ids(study, track.digest)
    )


def geotag_photos(study: Study, track: PhotoTrack, photo_ids: pd.Index) -> Message:
    """Locate `photo_ids` on `track`, and return a note with the count. EXIF and table positions take precedence."""
    positions = _interpolate_positions(study, photo_ids, track.points, track.utc_offset)
    imports.store_track(study, track.points.to_parquet())
    photos.set_locations(study, positions.assign(origin=track.digest), "track")
    located_count = (photos.read_photo_table(study).loc[photo_ids, "lat"] == positions["lat"]).sum()
    return Message("The track provided a position for {count:,} of the photos.", count=located_count)


def recompute_track_positions(study: Study, import_id: int, utc_offset: float) -> pd.DataFrame:
    """Return the positions of the photos of import `import_id` on its track, for a new `utc_offset` in hours."""
    validate_utc_offset(utc_offset)
    points = pd.read_parquet(io.BytesIO(imports.read_track(study, import_id)))
    return _interpolate_positions(
        study, provenance.read_import_locations(study, import_id, "track").index, points, utc_offset
    )
