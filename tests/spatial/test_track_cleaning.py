import numpy as np
import pandas as pd
import pytest
import shapely
from scipy.signal import lfilter

from streetsafe.spatial.track_cleaning import clean_track
from tests.support.clips import METRES_PER_DEGREE, ORIGIN, convert_offset_to_lat_lon


def clean_offsets(times, north, east=0, segment=0):
    """Return the cleaned track for fixes at `north` and `east` metres, with those two columns."""
    lat, lon = convert_offset_to_lat_lon(np.asarray(north, float), np.zeros(len(times)) + east)
    track = clean_track(pd.DataFrame({"time": times, "lat": lat, "lon": lon, "segment": segment}))
    return track.assign(
        north=(track["lat"] - ORIGIN[0]) * METRES_PER_DEGREE[0], east=(track["lon"] - ORIGIN[1]) * METRES_PER_DEGREE[1]
    )


@pytest.mark.parametrize(("speed", "interval"), [(1.3, 1), (1.3, 5), (5, 1), (5, 5), (12, 2)])
@pytest.mark.parametrize("metres", [120, 250, 5000])
@pytest.mark.parametrize("indices", [[0], [0, 1, 2], [20], [20, 21, 22], [20, 23], [59]], ids=str)
def test_outliers_are_removed(speed, interval, metres, indices):
    times = np.arange(60) * interval
    track = clean_offsets(times, speed * times, metres * np.isin(np.arange(60), indices))
    assert track["time"].tolist() == np.delete(times, indices).tolist()
    assert track["east"].abs().max() < 0.1
    assert track["segment"].nunique() == 1


def test_turns_stops_and_u_turns_are_preserved():
    times = np.arange(0, 300, 5)
    north = np.interp(times, [0, 60, 120, 135, 200, 250, 300], [0, 600, 600, 750, 750, 750, 750])
    east = np.interp(times, [200, 250, 300], [0, 500, 0])
    track = clean_offsets(times, north, east)
    assert track[["north", "east"]].to_numpy() == pytest.approx(np.column_stack([north, east]), abs=0.5)
    assert track["segment"].nunique() == 1


@pytest.mark.parametrize(
    ("gap_seconds", "gap_metres", "is_marked", "expected_count"),
    [
        (800, 1200, True, 2),
        (800, 1200, False, 2),
        (60, 60, True, 2),
        (50, 900, False, 2),
        (0, 0, True, 1),
        (800, 5, False, 1),
    ],
)
def test_pause_starts_segment(gap_seconds, gap_metres, is_marked, expected_count):
    times = np.arange(60) * 5
    is_later = times >= 150
    track = clean_offsets(times + gap_seconds * is_later, 1.2 * times + gap_metres * is_later, 0, is_later * is_marked)
    assert (len(track), track["segment"].nunique()) == (60, expected_count)


def test_long_step_of_simplified_track_is_not_pause():
    north = np.cumsum([10, 30, 15, 50, 8, 400, 20, 45, 12, 30])
    assert clean_offsets(north / 1.3, north)["segment"].nunique() == 1


@pytest.mark.parametrize(("noise_metres", "correlation"), [(0, 0), (3, 0), (5, 0), (4, 0.9), (5, 0.97)])
def test_jitter_adds_little_length(noise_metres, correlation):
    times = np.arange(545)
    metres = np.interp(times, [0, 200, 320, 544], [0, 260, 260, 550])
    white_noise = np.random.default_rng(0).normal(0, noise_metres, (2, len(times)))
    noise = lfilter([np.sqrt(1 - correlation**2)], [1, -correlation], white_noise)
    track = clean_offsets(times, np.minimum(metres, 300) + noise[0], np.maximum(metres - 300, 0) + noise[1])
    assert shapely.LineString(track[["east", "north"]].to_numpy()).simplify(5).length == pytest.approx(550, rel=0.05)
