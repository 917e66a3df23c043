import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL.ExifTags import IFD, Base
from PIL.Image import Exif
from PIL.TiffImagePlugin import IFDRational

from streetsafe.imagery import exif
from tests.support.edge_case_files import build_gps_tags


@pytest.mark.slow
@given(st.floats(-90, 90), st.floats(-180, 180))
def test_exif_position_round_trip(lat, lon):
    gps = build_gps_tags(lat, lon)
    assert exif.parse_gps_position(gps) == ((None, None) if lat == lon == 0 else pytest.approx((lat, lon), abs=1e-9))


@pytest.mark.slow
@given(
    st.dictionaries(
        st.integers(1, 4), st.text(max_size=2) | st.floats() | st.lists(st.floats(), max_size=3) | st.binary(max_size=2)
    )
)
def test_malformed_gps_tags_give_none_or_valid_position(gps):
    lat, lon = exif.parse_gps_position(gps)
    assert lat is lon is None or (abs(lat) <= 90 and abs(lon) <= 180)


def test_zero_over_zero_angle_components_are_ignored():
    unused = IFDRational(0, 0)
    gps = {1: "N", 2: (30, 59.4, unused), 3: "E", 4: (103.62, unused, unused)}
    assert exif.parse_gps_position(gps) == pytest.approx((30.99, 103.62))


@pytest.mark.parametrize(
    "xmp",
    [
        b'<a exif:GPSLatitude="30,59.4S" exif:GPSLongitude="103,37.2E"/>',
        b"<exif:GPSLatitude>30,59,24S</exif:GPSLatitude><exif:GPSLongitude>103,37,12E</exif:GPSLongitude>",
        b'<a drone-dji:GpsLatitude="-30.99" drone-dji:GpsLongtitude="+103.62"/>',
    ],
)
def test_position_is_read_from_xmp(xmp):
    capture = exif.read_capture(Exif(), xmp)
    assert (capture.lat, capture.lon) == pytest.approx((-30.99, 103.62))


@pytest.mark.parametrize("tag", [Base.DateTimeOriginal, Base.DateTimeDigitized])
@pytest.mark.parametrize(
    "timestamp",
    ["2024-03-05 14:00:30", "2024:03:05 14:00:30.250", "2024/3/5 2:00:30 PM", "2024-03-05T14:00:30+08:00\0"],
)
def test_timestamp_formats_are_parsed(tag, timestamp):
    tags = Exif()
    tags.get_ifd(IFD.Exif).update({Base.DateTimeOriginal: "0000:00:00 00:00:00", tag: timestamp})
    assert exif.read_capture(tags).taken == "2024-03-05T14:00:30"
