"""Infers the UTC offset of a camera's clock from the overlap of its clips with a track."""

from dataclasses import replace
from datetime import UTC, datetime

import numpy as np
import pandas as pd

from streetsafe.errors import InputError
from streetsafe.i18n import Message, join_messages
from streetsafe.imagery.video.start_times import FRACTIONAL_UTC_OFFSETS, SECONDS_PER_HOUR
from streetsafe.rides.clip_timing import ClipTimings
from streetsafe.rides.timing_ambiguities import compute_overlap_seconds
from streetsafe.spatial.trajectory import find_recorded_spans

_MIN_RELATIVE_OVERLAP = 0.9
"""A UTC offset matches if its overlap with the track is at least this fraction of the best offset's overlap."""


def _format_timestamp(seconds: float) -> str:
    return f"{datetime.fromtimestamp(seconds, UTC):%Y-%m-%d %H:%M:%S}"


def format_time_ranges(timings: ClipTimings, track: pd.DataFrame) -> Message:
    """Return a message with the time ranges of the clips and of `track`, for diagnosing a mismatch."""
    return Message(
        "The video runs from {first} to {last}, and the track from {start} to {stop} UTC.",
        first=_format_timestamp(min(timing.start for timing in timings.values())),
        last=_format_timestamp(max(timing.start + clip.duration * timing.speed for clip, timing in timings.items())),
        start=_format_timestamp(track["time"].iloc[0]),
        stop=_format_timestamp(track["time"].iloc[-1]),
    )


def _list_candidate_offsets(lon: float) -> list[float]:
    """Return 0 and the plausible UTC offsets at longitude `lon`. Western China is three hours off solar time."""
    zones = [zone for zone in range(-12, 15) if abs((zone - lon / 15 + 12) % 24 - 12) <= 3.5]
    return sorted({0, *zones, *(zone for zone in FRACTIONAL_UTC_OFFSETS if abs(zone - lon / 15) <= 1)})


def convert_to_utc(local_timings: ClipTimings, utc_offset: float, *, is_end_time: bool = False) -> ClipTimings:
    """Subtract `utc_offset` hours from each start and, if `is_end_time`, the real duration of its clip."""
    return {
        clip: replace(
            timing, start=timing.start - utc_offset * SECONDS_PER_HOUR - clip.duration * timing.speed * is_end_time
        )
        for clip, timing in local_timings.items()
    }


def infer_time_zone(local_timings: ClipTimings, track: pd.DataFrame, utc_offset: float | None) -> tuple[float, bool]:
    """Return the UTC offset in hours of `local_timings`, and whether they overlap `track` only as end times.

    Raise `InputError` if `utc_offset` is None and no offset, or more than one, gives an overlap.
    """
    spans = find_recorded_spans(track)
    video_seconds = sum(clip.duration * timing.speed for clip, timing in local_timings.items())
    max_overlap = min(video_seconds, np.diff(spans).sum())

    def find_matching_offsets(offsets: list[float]) -> tuple[list[float], bool]:
        start_overlaps, end_overlaps = (
            [
                compute_overlap_seconds(convert_to_utc(local_timings, offset, is_end_time=is_end_time), spans)
                for offset in offsets
            ]
            for is_end_time in (False, True)
        )
        is_end_time = max(start_overlaps) < max_overlap / 2 and max(end_overlaps) > _MIN_RELATIVE_OVERLAP * max_overlap
        overlaps = np.array(end_overlaps if is_end_time else start_overlaps)
        has_enough_overlap = overlaps.max() > (0 if len(offsets) == 1 else max_overlap / 2)
        is_matching = has_enough_overlap & (overlaps >= _MIN_RELATIVE_OVERLAP * overlaps.max())
        return np.array(offsets, float)[is_matching].tolist(), bool(is_end_time)

    if utc_offset is not None:
        # `utc_offset` may apply only to photos in the same directory, while the clips use UTC as MP4 specifies.
        for offset in (utc_offset, 0):
            matching_offsets, is_end_time = find_matching_offsets([offset])
            if matching_offsets:
                return offset, is_end_time
        return utc_offset, False
    matching_offsets, is_end_time = find_matching_offsets(_list_candidate_offsets(track["lon"].iloc[0]))
    if len(matching_offsets) == 1:
        return matching_offsets[0], is_end_time
    cause = Message("Several time zones would fit.") if matching_offsets else Message("No time zone fits.")
    advice = Message(
        "Enter how many hours the camera's clock is ahead of UTC (8 in China). If the clock is wrong, sync the clip "
        "by giving the position of one frame."
    )
    raise InputError(join_messages(format_time_ranges(local_timings, track), cause, advice))
