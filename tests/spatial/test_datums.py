import pytest
from hypothesis import given
from hypothesis import strategies as st

from streetsafe.spatial import datums

TEN_CENTIMETRES = 9e-7


@pytest.mark.parametrize(
    ("wgs84", "datum", "shifted"),
    [
        ((116.404, 39.915), "gcj02", (116.4102444992, 39.9164042815)),
        ((116.404, 39.915), "bd09", (116.4166272438, 39.9226995522)),
        ((121.5272106, 31.1774276), "gcj02", (121.5315418592, 31.1753039836)),
        ((113.912316, 22.543847), "gcj02", (113.9171764808, 22.5407961317)),
    ],
)
def test_reference_points_convert_in_both_directions(wgs84, datum, shifted):
    assert datums.convert_from_wgs84(*wgs84, datum) == pytest.approx(shifted, abs=TEN_CENTIMETRES)
    assert datums.convert_to_wgs84(*shifted, datum) == pytest.approx(wgs84, abs=TEN_CENTIMETRES)


@given(st.floats(73, 135), st.floats(18, 54), st.sampled_from(list(datums.DATUMS)))
def test_datum_round_trip_within_china(lon, lat, datum):
    assert datums.convert_to_wgs84(*datums.convert_from_wgs84(lon, lat, datum), datum) == pytest.approx(
        (lon, lat), abs=TEN_CENTIMETRES
    )
