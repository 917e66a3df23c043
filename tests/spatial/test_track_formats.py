import struct
import zipfile

import numpy as np
import pytest
from fitdecode.utils import compute_crc

from streetsafe.errors import InputError
from streetsafe.spatial.track_files import read_track
from streetsafe.spatial.walk_routes import compute_route_length, read_routes
from tests.support.clips import START_TIMESTAMP, convert_offset_to_lat_lon, format_iso_timestamp

SEGMENTS = [
    [(START_TIMESTAMP + first_second + 5 * n, *convert_offset_to_lat_lon(first_metre + 10 * n)) for n in range(11)]
    for first_second, first_metre in ((0, 0), (90, 160))
]
"""Two segments of 100 m, with a pause that only the file's structure shows."""
FIT_EPOCH = 631_065_600


def format_segments(segment_template, point_template):
    return "".join(
        segment_template.format(
            "".join(
                point_template.format(time=format_iso_timestamp(time), lat=lat, lon=lon) for time, lat, lon in fixes
            )
        )
        for fixes in SEGMENTS
    )


def encode_gpx():
    segments = format_segments("<trkseg>{}</trkseg>", '<trkpt lat="{lat}" lon="{lon}"><time>{time}</time></trkpt>')
    return f"<gpx><trk>{segments}</trk></gpx>".encode()


def encode_tcx():
    tracks = format_segments(
        "<Track><Trackpoint><Time>2024-05-01T00:00:00Z</Time></Trackpoint>{}</Track>",
        "<Trackpoint><Time>{time}</Time><Position><LatitudeDegrees>{lat}</LatitudeDegrees>"
        "<LongitudeDegrees>{lon}</LongitudeDegrees></Position></Trackpoint>",
    )
    return f'   <?xml version="1.0"?><TrainingCenterDatabase><Lap>{tracks}</Lap></TrainingCenterDatabase>'.encode()


def encode_kml(prefix=""):
    tracks = format_segments(
        f"<{prefix}Track><when>2024-05-01T00:00:00Z</when><{prefix}coord/>{{}}</{prefix}Track>",
        f"<when>{{time}}</when><{prefix}coord>{{lon}} {{lat}} 31</{prefix}coord>",
    )
    return f"<kml><Placemark><{prefix}MultiTrack>{tracks}</{prefix}MultiTrack></Placemark></kml>".encode()


def encode_fit():
    record_definition = struct.pack("<BxBHB", 0x40, 0, 20, 3) + bytes([253, 4, 0x86, 0, 4, 0x85, 1, 4, 0x85])
    event_definition = struct.pack("<BxBHB", 0x41, 0, 21, 2) + bytes([0, 1, 0, 1, 1, 0])
    body = record_definition + event_definition
    for fixes in SEGMENTS:
        body += bytes([1, 0, 0])  # The timer starts.
        for time, *position in fixes:
            body += struct.pack("<BIii", 0, int(time) - FIT_EPOCH, *(round(axis / 180 * 2**31) for axis in position))
    content = struct.pack("<BBHI4s", 12, 16, 2100, len(body), b".FIT") + body
    return content + struct.pack("<H", compute_crc(content))


ENCODERS = {
    "a.gpx": encode_gpx,
    "a.TCX": encode_tcx,
    "a.fit": encode_fit,
    "2.3.kml": encode_kml,
    "2.2.kml": lambda: encode_kml("gx:"),
}


@pytest.mark.parametrize("name", ENCODERS)
def test_each_format_gives_same_track_and_walk(tmp_path, name):
    (path := tmp_path / name).write_bytes(ENCODERS[name]())
    assert read_track(path)[["time", "lat", "lon"]].to_numpy() == pytest.approx(np.concatenate(SEGMENTS), abs=1e-6)
    assert compute_route_length(read_routes(path, "wgs84", None, "A")["A"]) == pytest.approx(200, abs=2)


def test_kmz_is_read(tmp_path):
    with zipfile.ZipFile(tmp_path / "a.kmz", "w") as archive:
        archive.writestr("doc.kml", encode_kml())
    assert len(read_track(tmp_path / "a.kmz")) == 22


@pytest.mark.parametrize("name", ENCODERS)
def test_truncated_file_is_rejected(tmp_path, name):
    (tmp_path / name).write_bytes(ENCODERS[name]()[:100])
    with pytest.raises(InputError, match="cannot be read as a track"):
        read_track(tmp_path / name)


def test_unknown_walk_format_error_suggests_gpx(tmp_path):
    with pytest.raises(InputError, match="Export it as GPX"):
        read_routes(tmp_path / "a.nmea", "wgs84", None, None)
