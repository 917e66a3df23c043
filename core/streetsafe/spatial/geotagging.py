"""Geotags photos by interpolating a track at their capture times."""

import numpy as np
import pandas as pd

from streetsafe.spatial.track_files import parse_timestamps

MAX_GAP_SECONDS = 120
"""A photo gets no position if the track has no point within this many seconds of it."""
MAX_PAUSE_GAP_SECONDS = 30
"""Replaces `MAX_GAP_SECONDS` in a recording pause during which the device moved."""
SAME_LOCATION_DEGREES = 0.0005
"""About 50 m."""
_AXES = ["lat", "lon"]


def _find_adjacent_points(track: pd.DataFrame, times: pd.Series) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return the track points before and after each of `times`, clamped to the ends of `track`."""
    next_indices = np.searchsorted(track["time"], times)
    previous_points, next_points = (
        track.iloc[rows.clip(0, len(track) - 1)] for rows in (next_indices - 1, next_indices)
    )
    return previous_points.set_axis(times.index), next_points.set_axis(times.index)


def _interpolate_segment(segment: pd.DataFrame, times: pd.Series) -> pd.DataFrame:
    """Return interpolated positions for the `times` within the time range of `segment`."""
    times = times[times.between(segment["time"].iloc[0], segment["time"].iloc[-1])]
    previous_points, next_points = _find_adjacent_points(segment, times)
    times = times[next_points["time"] - previous_points["time"] <= 2 * MAX_GAP_SECONDS]
    return pd.DataFrame({axis: np.interp(times, segment["time"], segment[axis]) for axis in _AXES}, times.index)


def _snap_to_nearest_point(track: pd.DataFrame, times: pd.Series) -> pd.DataFrame:
    """Return positions for the times that lie just before or after the recording, or in a pause."""
    previous_points, next_points = _find_adjacent_points(track, times)
    nearest_points = previous_points.where(
        times - previous_points["time"] <= next_points["time"] - times, next_points, axis=0
    )
    has_moved = (next_points[_AXES] - previous_points[_AXES]).abs().max(axis=1) > SAME_LOCATION_DEGREES
    return nearest_points.loc[
        (nearest_points["time"] - times).abs() <= np.where(has_moved, MAX_PAUSE_GAP_SECONDS, MAX_GAP_SECONDS), _AXES
    ]


def locate_by_time(capture_times: pd.Series, track: pd.DataFrame, utc_offset_hours: float) -> pd.DataFrame:
    """Return `lat` and `lon` for the `capture_times` that `track` covers, with their index.

    `capture_times` contains ISO 8601 times from a camera clock that was `utc_offset_hours` ahead of UTC. Positions are
    interpolated linearly within a segment, never across a pause. A photo gets no position if two tracks disagree about
    the location at its time.
    """
    times = (parse_timestamps(capture_times.dropna().astype("str")) - 3600 * utc_offset_hours).dropna()
    segments = track[track["segment"].duplicated(keep=False)].groupby("segment")
    candidates = pd.concat(
        [track[_AXES].iloc[:0], *(_interpolate_segment(segment, times) for _, segment in segments)]
    ).groupby(level=0)
    interpolated = candidates.mean()
    is_consistent = (candidates.max() - candidates.min()).max(axis=1) <= SAME_LOCATION_DEGREES
    return pd.concat(
        [interpolated[is_consistent], _snap_to_nearest_point(track, times.drop(interpolated.index))]
    ).sort_index()
