"""Camera trajectory from GPS fixes: position, heading, distance travelled and stop detection."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.lib.stride_tricks import sliding_window_view

from streetsafe.arrays import BoolArray, FloatArray, IntArray
from streetsafe.spatial.projections import project_to_earth_centred

TIME_STEP_SECONDS = 0.1
"""Sampling interval of a `TrajectoryLeg`."""
MAX_GAP_SECONDS = 20
MAX_GAP_METRES = 100
"""Fixes that exceed both this and `MAX_GAP_SECONDS` have a gap, where interpolation could cross a block."""
MAX_PAUSE_METRES = 30
"""A pause between two segments is a gap if the position changed by more than this."""
MAX_SPEED = 70
"""Metres per second. A higher speed indicates a faulty fix."""
SMOOTHING_SECONDS = 4
"""Moving-average window applied before distances are computed, so that GPS noise adds no length."""
MIN_SPEED = 0.5
STOP_SECONDS = 15
STOP_METRES = 8
"""The camera is stationary below `MIN_SPEED` (m/s), or while within this distance for `STOP_SECONDS`."""
MAX_DRIFT_SPEED = 2
"""Metres per second. GPS drift is slower, so faster movement near a stop is arrival or departure."""
_TOLERANCE_METRES = 0.01
HEADING_OFFSET_METRES = 7
"""The heading runs from this far behind a position to this far ahead of it."""


def _project_fixes(fixes: pd.DataFrame) -> FloatArray:
    return project_to_earth_centred(fixes["lon"], fixes["lat"])


def _compute_step_lengths(points: FloatArray) -> FloatArray:
    return np.linalg.norm(np.diff(points, axis=0), axis=1)


def find_recorded_spans(fixes: pd.DataFrame, max_gap_seconds: float = MAX_GAP_SECONDS) -> FloatArray:
    """Return the first and last `time` of each run of fixes that has no gap, with shape (runs, 2)."""
    times = fixes["time"].to_numpy()
    step_seconds = np.diff(times)
    step_metres = _compute_step_lengths(_project_fixes(fixes))
    is_continuous = (step_seconds <= max_gap_seconds) | (step_metres <= MAX_GAP_METRES)
    if "segment" in fixes:
        is_continuous &= (np.diff(fixes["segment"]) == 0) | (step_metres <= MAX_PAUSE_METRES)
    return times[find_true_runs(is_continuous & (step_metres <= MAX_SPEED * np.maximum(step_seconds, 1)))]


def compute_recorded_seconds(spans: FloatArray, starts: FloatArray, stops: FloatArray) -> FloatArray:
    """Return the seconds between each of `starts` and `stops` that `spans`, from `find_recorded_spans`, cover."""
    if not len(spans):
        return np.zeros(np.shape(starts))
    cumulative_seconds = np.cumsum(np.column_stack([np.zeros(len(spans)), np.diff(spans)]))
    return np.interp(stops, spans.ravel(), cumulative_seconds) - np.interp(starts, spans.ravel(), cumulative_seconds)


def find_true_runs(flags: BoolArray) -> IntArray:
    """Return the start index and exclusive end index of each run of True in `flags`, with shape (runs, 2)."""
    return np.flatnonzero(np.diff(flags, prepend=False, append=False)).reshape(-1, 2)


def _smooth_points(points: FloatArray) -> FloatArray:
    """Return the moving average of `points`, padded by odd reflection so that the line is not shortened."""
    half_window = round(SMOOTHING_SECONDS / TIME_STEP_SECONDS / 2)
    padded = np.pad(points, [(half_window, half_window), (0, 0)], "reflect", reflect_type="odd")
    return pd.DataFrame(padded).rolling(2 * half_window + 1).mean().to_numpy()[2 * half_window :]


def _detect_movement(points: FloatArray) -> BoolArray:
    """Return whether the camera moves from each smoothed point to the next."""
    window_size = round(STOP_SECONDS / TIME_STEP_SECONDS)
    window = pd.DataFrame(points).rolling(window_size)
    is_stationary_window = np.linalg.norm(window.max() - window.min(), axis=1) < STOP_METRES
    is_stationary = np.convolve(is_stationary_window, np.ones(window_size))[window_size - 1 :] > 0
    return _compute_step_lengths(points) / TIME_STEP_SECONDS >= np.where(is_stationary[1:], MAX_DRIFT_SPEED, MIN_SPEED)


@dataclass(frozen=True, eq=False)
class TrajectoryLeg:
    """A part of a trajectory without gaps in its GPS fixes, sampled every `TIME_STEP_SECONDS` of real time."""

    times: FloatArray
    """Seconds into the clip."""
    elapsed_seconds: FloatArray
    """Real seconds from the start of the clip. They differ from `times` in a time-lapse or in slow motion."""
    lat: FloatArray
    lon: FloatArray
    cumulative_metres: FloatArray
    """Distance from the start of the leg. It is constant during a stop."""

    def _interpolate_position(self, times: FloatArray) -> tuple[FloatArray, FloatArray]:
        return np.interp(times, self.times, self.lon), np.interp(times, self.times, self.lat)

    def interpolate_locations(self, times: FloatArray) -> pd.DataFrame:
        """Return `lat`, `lon` and `heading` (degrees from north) at these times."""
        from pyproj import Geod

        metres = np.interp(times, self.times, self.cumulative_metres)
        behind = self._interpolate_position(
            np.interp(metres - HEADING_OFFSET_METRES, self.cumulative_metres, self.times)
        )
        ahead = self._interpolate_position(
            np.interp(metres + HEADING_OFFSET_METRES, self.cumulative_metres, self.times)
        )
        heading = np.round(Geod(ellps="WGS84").inv(*behind, *ahead)[0], 1) % 360
        lon, lat = self._interpolate_position(times)
        return pd.DataFrame({"lat": lat, "lon": lon, "heading": heading if self.cumulative_metres[-1] else np.nan})

    def split_into_spans(self, spacing_metres: float, frame_seconds: float = 0) -> list[tuple[float, float]]:
        """Return the start and end time of the central half of each interval of about `spacing_metres`.

        Frames from two spans are therefore at least half an interval apart. Intervals have equal length, so that short
        dashcam files do not each end with a tiny remainder. No span includes a stationary period. A span shorter than
        `frame_seconds` is widened within its interval, so that it contains a frame.
        """
        length = self.cumulative_metres[-1]
        if length < min(spacing_metres, STOP_METRES) / 2:
            return []
        frame_count = np.ptp(self.times) / frame_seconds if frame_seconds else np.inf
        span_count = max(1, round(min(length / spacing_metres, frame_count)))
        quarters = np.searchsorted(
            self.cumulative_metres, np.linspace(0, length, 4 * span_count + 1) - _TOLERANCE_METRES
        )
        spans = []
        for interval_start, first_index, _, last_index, interval_stop in sliding_window_view(quarters, 5)[::4]:
            # At high speed, the central half can lie between two samples.
            first_index = max(interval_start, min(first_index, last_index - 1))
            runs = first_index + find_true_runs(np.diff(self.cumulative_metres[first_index : last_index + 1]) > 0)
            if len(runs):
                start, stop = self.times[runs[np.diff(self.cumulative_metres[runs]).argmax()]].tolist()
                padding = max(0, frame_seconds - (stop - start)) / 2
                earliest, latest = self.times[[interval_start, interval_stop]].tolist()
                spans.append((max(start - padding, earliest), min(stop + padding, latest)))
        return spans


def build_legs(
    fixes: pd.DataFrame, duration_seconds: float, max_gap_seconds: float = MAX_GAP_SECONDS
) -> list[TrajectoryLeg]:
    """Return the legs from 0 to `duration_seconds`.

    `fixes` has `time` (real seconds, ascending), `lat` and `lon`, and optionally `segment` and `clip_time`.
    """
    first_index, last_index = fixes["time"].searchsorted([0, duration_seconds])
    fixes = fixes.iloc[max(0, first_index - 1) : last_index + 1]
    legs = []
    for start, stop in find_recorded_spans(fixes, max_gap_seconds).clip(0, duration_seconds):
        times = (
            np.arange(np.ceil(start / TIME_STEP_SECONDS), np.floor(stop / TIME_STEP_SECONDS + 1e-6) + 1)
            * TIME_STEP_SECONDS
        )
        if len(times) > 1:
            lat, lon = (np.interp(times, fixes["time"], fixes[axis]) for axis in ("lat", "lon"))
            points = project_to_earth_centred(lon, lat)
            points = _smooth_points(points - points[0])
            cumulative_metres = np.concatenate(
                [[0], np.cumsum(_compute_step_lengths(points) * _detect_movement(points))]
            )
            clip_times = np.interp(times, fixes["time"], fixes["clip_time"]) if "clip_time" in fixes else times
            legs.append(TrajectoryLeg(clip_times, times, lat, lon, cumulative_metres))
    return legs
