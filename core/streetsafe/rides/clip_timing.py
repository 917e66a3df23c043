"""The real start time and speed of a clip, and the route that they select from a track or from embedded GPS."""

from dataclasses import dataclass

import pandas as pd

from streetsafe.imagery.video.clips import VideoClip
from streetsafe.spatial.track_cleaning import clean_track
from streetsafe.spatial.trajectory import MAX_GAP_SECONDS, TrajectoryLeg, build_legs


@dataclass(frozen=True)
class ClipTiming:
    start: float
    """Unix time of the first frame."""
    speed: float
    """Real seconds per second of video: above 1 for a time-lapse, below 1 for slow motion."""


ClipTimings = dict[VideoClip, ClipTiming]


def build_track_legs(track: pd.DataFrame, clip: VideoClip, timing: ClipTiming) -> list[TrajectoryLeg]:
    """Return the part of `track` that `clip` covers with `timing`."""
    elapsed_seconds = track["time"] - timing.start
    fixes = track.assign(time=elapsed_seconds, clip_time=elapsed_seconds / timing.speed)
    return build_legs(fixes, clip.duration * timing.speed)


def build_embedded_legs(clip: VideoClip) -> list[TrajectoryLeg]:
    """Return the route of the cleaned embedded GPS of `clip`."""
    fixes = clean_track(clip.gps[clip.gps["clip_time"] <= clip.duration + 1].assign(segment=0))
    if len(fixes) < 2:
        return []
    last_fix = fixes.iloc[-1]
    # A time-lapse may have only one fix per second of video.
    speed = (fixes["time"].diff() / fixes["clip_time"].diff()).median()
    duration_seconds = last_fix["time"] - max(0, last_fix["clip_time"] - clip.duration) * speed
    return build_legs(fixes, duration_seconds, max(MAX_GAP_SECONDS, 1.5 * speed))
