import pandas as pd
import pytest

from streetsafe.errors import InputError
from streetsafe.spatial.geotagging import locate_by_time
from streetsafe.spatial.track_files import read_track


def make_point_xml(lat, time, lon=103.62, tag="trkpt", extra=""):
    time = time if len(time) > 5 else f"2024-03-05T02:{time}Z"
    return f'<{tag} lat="{lat}" lon="{lon}"><time>{time}</time>{extra}</{tag}>'


def make_track_xml(*segments):
    return "<trk>" + "".join(f"<trkseg>{''.join(points)}</trkseg>" for points in segments) + "</trk>"


def interpolate_latitudes(directory, content, *times):
    (directory / "a.gpx").write_text(f'\n<?xml version="1.0"?><gpx version="1.1">{content}</gpx>')
    capture_times = pd.Series([f"2024-03-05T10:{time}" for time in times], times)
    return locate_by_time(capture_times, read_track(directory / "a.gpx"), 8)["lat"].to_dict()


@pytest.mark.parametrize(
    "invalid_point",
    [
        make_point_xml(0, "00:30", 0),
        make_point_xml("", "00:30", ""),
        make_point_xml(91, "00:30"),
        make_point_xml(35, "00:30", extra="<fix>none</fix>"),
        make_point_xml(35, "no time"),
        "<trkpt/>",
    ],
)
def test_invalid_point_is_ignored(tmp_path, invalid_point):
    content = make_track_xml([make_point_xml(31, "00:00"), invalid_point, make_point_xml(31.002, "01:00")])
    assert interpolate_latitudes(tmp_path, content, "00:30") == pytest.approx({"00:30": 31.001})


@pytest.mark.parametrize(
    "time",
    [
        "\n  2024-03-05T02:01:00Z\n",
        "2024-03-05T10:01:00.000+08:00",
        "2024-03-05T10:01:00+0800",
        "2024/03/05 02:01:00 UTC",
        "2024-03-05t02:01:00z",
        "1709604060000",
    ],
)
def test_timestamp_formats_are_parsed(tmp_path, time):
    content = make_track_xml([make_point_xml(31, "00:00"), make_point_xml(31.002, time)])
    assert interpolate_latitudes(tmp_path, content, "00:30") == pytest.approx({"00:30": 31.001})


def test_route_points_with_timestamps_are_read(tmp_path):
    content = f"<rte>{make_point_xml(31, '00:00', tag='rtept')}{make_point_xml(31.002, '01:00', tag='rtept')}</rte>"
    assert interpolate_latitudes(tmp_path, content, "00:30") == pytest.approx({"00:30": 31.001})


POINTS_BEFORE_GAP = [make_point_xml(31, "00:00"), make_point_xml(31, "00:10")]
POINTS_AFTER_GAP = [make_point_xml(31.05, "10:00"), make_point_xml(31.05, "10:10")]


@pytest.mark.parametrize(
    "content",
    [
        make_track_xml(POINTS_BEFORE_GAP, POINTS_AFTER_GAP),
        make_track_xml(POINTS_AFTER_GAP) + make_track_xml(POINTS_BEFORE_GAP),
        make_track_xml(POINTS_BEFORE_GAP + POINTS_AFTER_GAP),
    ],
)
def test_no_interpolation_across_time_gap(tmp_path, content):
    assert interpolate_latitudes(tmp_path, content, "00:30", "01:30", "05:00", "09:50") == {"00:30": 31, "09:50": 31.05}


def test_conflicting_tracks_give_no_position(tmp_path):
    content = make_track_xml(POINTS_BEFORE_GAP) + make_track_xml(
        [make_point_xml(32, "00:01"), make_point_xml(32, "00:20")]
    )
    assert interpolate_latitudes(tmp_path, content, "00:05", "00:15") == {"00:15": 32}


def test_track_without_fix_is_rejected(tmp_path):
    with pytest.raises(InputError, match="no points with a position"):
        interpolate_latitudes(tmp_path, make_track_xml([make_point_xml(0, "00:00", 0)]), "00:00")
