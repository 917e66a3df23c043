"""Cleaning of GPS tracks for walks, photos and video: removes outliers, splits at pauses and smooths jitter."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from streetsafe.arrays import BoolArray, FloatArray
from streetsafe.spatial.projections import project_to_earth_centred

NEIGHBOUR_COUNT = 21
"""Number of steps over which the local speed and sampling interval are estimated."""
MAX_EXCURSION_SECONDS = 120
MAX_EXCURSION_FIXES = 5
"""Fixes between two opposite jumps are outliers if they are within either limit."""
MIN_PAUSE_METRES = 100
MIN_PAUSE_SECONDS = 60
MIN_PAUSE_INTERVALS = 5
"""An unmarked step is a pause if it exceeds this distance, this time and this multiple of the sampling interval."""
MAX_CONTINUOUS_SECONDS = 20
"""Segments that follow each other within this time, such as laps, are joined. Longer steps are not smoothed."""
MAX_BANDWIDTH_SECONDS = 30
_BANDWIDTH_PER_JITTER = 4
"""The smoothing bandwidth, in metres travelled, per metre of jitter."""
_JITTER_LAG_METRES = 7
_MAX_JITTER_LAG_SECONDS = 5
_SPEED_LAG_SECONDS = 10
_MIN_STEP_SECONDS = 0.2


def _compute_rolling_quantile(values: FloatArray, quantile: float = 0.5) -> FloatArray:
    return pd.Series(values).rolling(NEIGHBOUR_COUNT, center=True, min_periods=1).quantile(quantile).to_numpy()


def _compute_max_step_metres(speed: ArrayLike, seconds: ArrayLike) -> FloatArray:
    """Return the longest plausible step at the local `speed` (m/s), allowing for acceleration and GPS error."""
    return 20 + (1.5 * np.asarray(speed) + 2) * np.abs(np.asarray(seconds))


def _measure_steps(times: FloatArray, points: FloatArray) -> pd.DataFrame:
    """Return the `seconds`, `metres`, `speed`, `local_speed` and `is_jump` of the step from each fix to the next."""
    seconds = np.diff(times)
    metres = np.linalg.norm(np.diff(points, axis=0), axis=1)
    speed = metres / np.maximum(seconds, _MIN_STEP_SECONDS)
    local_speed = _compute_rolling_quantile(speed)
    is_jump = metres > _compute_max_step_metres(local_speed, seconds)
    return pd.DataFrame(
        {"seconds": seconds, "metres": metres, "speed": speed, "local_speed": local_speed, "is_jump": is_jump}
    )


def _find_pauses(steps: pd.DataFrame, segment_ids: ArrayLike) -> BoolArray:
    """Return whether the recording was interrupted during each of `steps`."""
    seconds = steps["seconds"].to_numpy()
    short_interval, interval, long_interval = (_compute_rolling_quantile(seconds, q) for q in (0.25, 0.5, 0.75))
    # A simplified track, or a planned route with computed times, has uneven steps at an even speed.
    is_simplified = (long_interval > 1.5 * short_interval) & np.isclose(steps["speed"], steps["local_speed"], rtol=0.25)
    is_long = (seconds > np.maximum(MIN_PAUSE_SECONDS, MIN_PAUSE_INTERVALS * interval)) & ~is_simplified
    is_marked = (np.diff(segment_ids) != 0) & ((seconds < 0) | (seconds > MAX_CONTINUOUS_SECONDS))
    return is_marked | (is_long & (steps["metres"].to_numpy() > MIN_PAUSE_METRES))


def _find_excursions(times: FloatArray, points: FloatArray, steps: pd.DataFrame) -> BoolArray:
    """Return whether each fix lies between a jump away from the track and a jump back to it."""
    is_outlier = np.zeros(len(times), bool)
    jump_indices = np.flatnonzero(steps["is_jump"])
    metres, local_speed = steps["metres"].to_numpy(), steps["local_speed"].to_numpy()
    for rank, start in enumerate(jump_indices):
        if is_outlier[start]:
            continue
        for stop in jump_indices[rank + 1 :]:
            seconds = times[stop + 1] - times[start]
            if stop - start > MAX_EXCURSION_FIXES and not 0 <= seconds <= MAX_EXCURSION_SECONDS:
                break
            shortcut_metres = np.linalg.norm(points[stop + 1] - points[start])
            is_detour = shortcut_metres < 0.7 * metres[start : stop + 1].sum()
            if is_detour and shortcut_metres <= _compute_max_step_metres(local_speed[start], seconds):
                is_outlier[start + 1 : stop + 1] = True
                break
    return is_outlier


def _find_stray_ends(is_jump: BoolArray, is_pause: BoolArray) -> BoolArray:
    """Return whether each fix is among the few that a jump separates from the rest, at either end of a segment."""
    is_outlier = np.zeros(len(is_jump) + 1, bool)
    boundaries = np.concatenate([[0], np.flatnonzero(is_pause) + 1, [len(is_outlier)]])
    for index in np.flatnonzero(is_jump & ~is_pause) + 1:
        next_boundary = np.searchsorted(boundaries, index)
        start, stop = boundaries[next_boundary - 1 : next_boundary + 1]
        max_count = min(MAX_EXCURSION_FIXES, (stop - start) // 4)
        if index - start <= max_count:
            is_outlier[start:index] = True
        elif stop - index <= max_count:
            is_outlier[index:stop] = True
    return is_outlier


def _estimate_bandwidths(seconds: FloatArray, points: FloatArray) -> FloatArray:
    """Return the smoothing bandwidth in seconds at each fix, for steps of `seconds`. It is 0 without jitter."""
    times = np.concatenate([[0], seconds.cumsum()])

    def interpolate_points(lag_seconds: ArrayLike) -> FloatArray:
        return np.column_stack([np.interp(times + lag_seconds, times, axis) for axis in points.T])

    travelled_metres = np.linalg.norm(
        interpolate_points(_SPEED_LAG_SECONDS) - interpolate_points(-_SPEED_LAG_SECONDS), axis=1
    )
    window_seconds = np.minimum(times + _SPEED_LAG_SECONDS, times[-1]) - np.maximum(times - _SPEED_LAG_SECONDS, 0)
    speed = np.maximum(travelled_metres / window_seconds, 0.01)
    lag_seconds = np.maximum(np.minimum(_JITTER_LAG_METRES / speed, _MAX_JITTER_LAG_SECONDS), np.gradient(times))
    lag_seconds = np.minimum(lag_seconds, np.minimum(times, times[-1] - times))
    midpoints = (interpolate_points(lag_seconds) + interpolate_points(-lag_seconds)) / 2
    # Turns affect few fixes, so the median deviation from a straight line measures only the jitter.
    jitter_metres = _compute_rolling_quantile(np.linalg.norm(points - midpoints, axis=1))
    return np.minimum(_BANDWIDTH_PER_JITTER * jitter_metres / speed, MAX_BANDWIDTH_SECONDS)


def _smooth_positions(fixes: pd.DataFrame, points: FloatArray, is_break: BoolArray) -> FloatArray:
    """Return smoothed latitudes and longitudes, with shape (fixes, 2), using a Whittaker smoother.

    It minimises the squared displacements plus the squared accelerations weighted by the bandwidth to the fourth power.
    """
    from scipy import sparse
    from scipy.sparse.linalg import spsolve

    seconds = np.maximum(np.diff(fixes["time"]), _MIN_STEP_SECONDS)
    is_smoothable = ~is_break & (seconds <= MAX_CONTINUOUS_SECONDS) & (np.abs(np.diff(fixes["lon"])) < 180)
    weights = _estimate_bandwidths(seconds, points)[1:-1] ** 2 * is_smoothable[:-1] * is_smoothable[1:]
    before, after = seconds[:-1], seconds[1:]
    coefficients = 2 * weights / (before + after) * np.array([1 / before, -1 / before - 1 / after, 1 / after])
    acceleration = sparse.diags_array(coefficients, offsets=[0, 1, 2], shape=(len(weights), len(fixes))).tocsr()
    positions = fixes[["lat", "lon"]].to_numpy()
    system = (sparse.eye_array(len(fixes)) + acceleration.T @ acceleration).tocsc()
    return positions - spsolve(system, acceleration.T @ (acceleration @ (positions - positions[0])))


def clean_track(fixes: pd.DataFrame) -> pd.DataFrame:
    """Return `fixes` without outliers, with smoothed positions and a new `segment` id after each pause.

    `fixes` has `time` (seconds), `lat`, `lon` and the recorded `segment`. Other columns are preserved. The result is
    ordered by segment, then by time.
    """
    segment_starts = fixes.groupby("segment")["time"].transform("min")
    fixes = fixes.iloc[np.lexsort([fixes["time"], fixes["segment"], segment_starts])]
    if len(fixes) < 3:
        return fixes
    points = project_to_earth_centred(fixes["lon"], fixes["lat"])
    times = fixes["time"].to_numpy(float)

    is_kept = ~_find_excursions(times, points, _measure_steps(times, points))
    steps = _measure_steps(times[is_kept], points[is_kept])
    is_kept[is_kept] = ~_find_stray_ends(steps["is_jump"].to_numpy(), _find_pauses(steps, fixes["segment"][is_kept]))
    fixes, times, points = fixes[is_kept], times[is_kept], points[is_kept]

    steps = _measure_steps(times, points)
    # An ordinary jump can be a short drive between two stops. A much longer one is a relocation.
    is_relocation = steps["metres"] > MIN_PAUSE_METRES + 2 * _compute_max_step_metres(
        steps["local_speed"], np.minimum(steps["seconds"], MAX_EXCURSION_SECONDS)
    )
    is_break = _find_pauses(steps, fixes["segment"]) | (is_relocation & steps["is_jump"]).to_numpy()
    fixes = fixes.assign(segment=np.concatenate([[0], is_break.cumsum()]))
    if len(fixes) < NEIGHBOUR_COUNT:
        return fixes
    lat, lon = _smooth_positions(fixes, points, is_break).T
    return fixes.assign(lat=lat, lon=lon)
