import numpy as np
import pandas as pd
import pytest

from streetsafe.spatial.trajectory import build_legs
from tests.support.clips import convert_offset_to_lat_lon


def make_legs(north, east=0, times=None):
    """Return the legs for fixes at `north` and `east` offsets in metres, 1 s apart unless `times` is given."""
    lat, lon = convert_offset_to_lat_lon(np.asarray(north, float), np.zeros(len(north)) + east)
    fixes = pd.DataFrame({"time": np.arange(len(north)) if times is None else times, "lat": lat, "lon": lon})
    return build_legs(fixes, fixes["time"].max())


def test_constant_speed_gives_central_half_of_each_20_metres():
    (leg,) = make_legs(np.arange(21) * 5)
    assert np.array(leg.split_into_spans(20)) == pytest.approx(
        np.array([[1, 3], [5, 7], [9, 11], [13, 15], [17, 19]]), abs=0.11
    )


@pytest.mark.parametrize("noise", [0, 2])
def test_stationary_period_is_excluded_from_spans(noise):
    north = np.concatenate([np.arange(22) * 5, np.full(120, 110), 110 + np.arange(19) * 5])
    jitter = np.random.default_rng(0).normal(0, noise, (2, len(north)))
    (leg,) = make_legs(north + jitter[0], jitter[1])
    assert [span for span in leg.split_into_spans(20) if span[1] > 25 and span[0] < 139] == []
    assert len(leg.split_into_spans(20)) == 10


def test_low_speed_is_not_stationary():
    (leg,) = make_legs(np.arange(101) * 0.8)
    assert len(leg.split_into_spans(20)) == 4


def test_heading_follows_turn():
    (leg,) = make_legs(np.minimum(np.arange(21), 10) * 5, -np.maximum(np.arange(21) - 10, 0) * 5)
    assert leg.interpolate_locations([0, 5, 15, 20])["heading"].tolist() == [0, 0, 270, 270]


def test_long_gap_splits_legs():
    times = np.array([*range(10), *range(70, 80)])
    assert [leg.times[[0, -1]].round().tolist() for leg in make_legs(times * 5, times=times)] == [[0, 9], [70, 79]]


def test_outlier_fix_is_dropped():
    east = np.where(np.arange(21) == 10, 500, 0)
    assert max(np.ptp(leg.lon) for leg in make_legs(np.arange(21) * 5, east)) == 0
