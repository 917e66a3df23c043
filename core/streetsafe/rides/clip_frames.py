"""Sampling of one frame per second from video clips, for scoring without a study."""

import math
from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from streetsafe.geolocation import CaptureMetadata
from streetsafe.imagery.video.clips import CORRUPT_MESSAGE, VideoClip
from streetsafe.imagery.video.frames import TimeSpan, extract_sharpest_frames
from streetsafe.rides.clip_timing import build_embedded_legs
from streetsafe.spatial.trajectory import TrajectoryLeg


class ScoringInput(NamedTuple):
    name: str
    read: Callable[[], bytes]
    capture: CaptureMetadata | None = None
    """The location of a video frame, which has no EXIF."""


def split_into_seconds(clip: VideoClip) -> list[TimeSpan]:
    """Return one span per second of `clip`. A remainder shorter than half a second is dropped."""
    return [TimeSpan(second, second + 1) for second in range(max(1, math.floor(clip.duration + 0.5)))]


def _interpolate_capture(route: list[TrajectoryLeg], time: float) -> CaptureMetadata:
    for leg in route:
        if leg.times[0] - 1 <= time <= leg.times[-1] + 1:
            return CaptureMetadata(*leg.interpolate_locations(np.array([time])).iloc[0].tolist())
    return CaptureMetadata()


def iter_scoring_frames(clips: list[VideoClip], rejected_clips: dict[str, str]) -> Iterator[ScoringInput]:
    """Yield the sharpest frame of each second. A clip with no decodable frame is added to `rejected_clips`."""
    for clip in clips:
        route = build_embedded_legs(clip)
        is_damaged = True
        for frame in filter(None, extract_sharpest_frames(clip, split_into_seconds(clip))):
            is_damaged = False
            yield ScoringInput(
                frame.format_file_name(clip),
                partial(bytes, frame.encode_jpeg()),
                _interpolate_capture(route, frame.time),
            )
        if is_damaged:
            rejected_clips[clip.name] = CORRUPT_MESSAGE
