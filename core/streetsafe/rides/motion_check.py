"""Verifies a clip's timing: the picture must stop and start moving when the track does."""

from enum import Enum, auto
from functools import lru_cache

import numpy as np
import pandas as pd

from streetsafe.arrays import FloatArray
from streetsafe.imagery.video.clips import VideoClip
from streetsafe.imagery.video.frames import measure_picture_change
from streetsafe.rides.clip_timing import ClipTiming, ClipTimings, build_track_legs
from streetsafe.spatial.trajectory import TIME_STEP_SECONDS, TrajectoryLeg, find_true_runs

MARGIN_SECONDS = 3
"""Real time between a probe and the start or end of a stop."""
MIN_RUN_SECONDS = 8
"""Shorter stops, and shorter movements between stops, are not probed."""
MAX_STOP_COUNT = 2
MAX_STILL_RATIO = 0.35
"""The picture is still if it changes by less than this fraction of its change while moving."""
_MIN_MOVING_CHANGE = 2
"""Grey levels. Sensor noise and compression change a still picture by less."""
_PROBE_SECONDS = 1
_SPREAD_PROBE_COUNT = 4
_measure_cached_change = lru_cache(maxsize=512)(measure_picture_change)


class MotionEvidence(Enum):
    CONFIRMED = auto()
    CONTRADICTED = auto()
    INCONCLUSIVE = auto()


def _select_probe_times(leg: TrajectoryLeg) -> tuple[FloatArray, FloatArray]:
    """Return clip times at both ends of the first stops, and at which the camera moves, including next to the stops."""
    is_moving = np.diff(leg.cumulative_metres) > 0
    margin, min_length = (round(seconds / TIME_STEP_SECONDS) for seconds in (MARGIN_SECONDS, MIN_RUN_SECONDS))
    stops, movements = (
        runs[np.diff(runs)[:, 0] >= min_length] + [margin, -margin]
        for runs in (find_true_runs(~is_moving), find_true_runs(is_moving))
    )
    stop_indices, moving_indices = stops[:MAX_STOP_COUNT].ravel(), movements.ravel()
    if not (len(stop_indices) and len(moving_indices)):
        return np.empty(0), np.empty(0)
    adjacent_indices = moving_indices[np.abs(moving_indices - stop_indices[:, None]).argmin(axis=1)]
    candidates = np.concatenate([np.arange(*run) for run in movements])
    spread_indices = candidates[np.linspace(0, len(candidates) - 1, _SPREAD_PROBE_COUNT + 2).astype(int)[1:-1]]
    return leg.times[stop_indices], leg.times[np.union1d(adjacent_indices, spread_indices)]


def _measure_changes(clip: VideoClip, timing: ClipTiming, times: FloatArray) -> FloatArray:
    half_span = max(_PROBE_SECONDS / timing.speed, 2 * clip.frame_seconds) / 2
    return np.array([_measure_cached_change(clip, time - half_span, time + half_span) for time in times.tolist()])


def _classify_changes(max_stop_change: float, min_moving_change: float) -> MotionEvidence:
    """Compare the largest picture change at a stop with the smallest one in motion. NaN is inconclusive."""
    if min_moving_change >= _MIN_MOVING_CHANGE and max_stop_change < MAX_STILL_RATIO * min_moving_change:
        return MotionEvidence.CONFIRMED
    # Traffic can move the picture at a stop, so a contradiction also needs a still picture while the track moves.
    if min_moving_change < _MIN_MOVING_CHANGE <= MAX_STILL_RATIO * max_stop_change:
        return MotionEvidence.CONTRADICTED
    return MotionEvidence.INCONCLUSIVE


def check_motion(timings: ClipTimings, track: pd.DataFrame) -> tuple[MotionEvidence, VideoClip | None]:
    """Probe the first clip of `timings` in which `track` both stops and moves. Return the evidence and that clip."""
    for clip, timing in timings.items():
        for leg in build_track_legs(track, clip, timing):
            stop_times, moving_times = _select_probe_times(leg)
            if not len(stop_times):
                continue
            stop_changes, moving_changes = (_measure_changes(clip, timing, t) for t in (stop_times, moving_times))
            return _classify_changes(float(stop_changes.max()), float(moving_changes.min())), clip
    return MotionEvidence.INCONCLUSIVE, None
