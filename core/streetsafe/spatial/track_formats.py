"""Parsers for GPX, TCX, KML, KMZ and FIT files. Each returns the file's points as a table of strings.

The XML formats are parsed with expat, by local tag name. fastkml fails on KML 2.3 and on an empty coordinate, and
tcxreader discards the track boundaries that mark a pause.
"""

from collections.abc import Callable
from itertools import zip_longest
from pathlib import Path
from xml.etree.ElementTree import TreeBuilder
from xml.parsers import expat
from zipfile import BadZipFile

import pandas as pd

from streetsafe.errors import InputError
from streetsafe.files import require_max_size
from streetsafe.i18n import Message
from streetsafe.tabular.encodings import detect_encoding
from streetsafe.zip_archives import open_zip

MAX_BYTES = 200 * 2**20
POINT_KINDS = ("trkpt", "Trackpoint", "rtept", "wpt")
"""Track points, route points and waypoints, in order of preference."""
_SEGMENT_TAGS = ("trk", "trkseg", "rte", "Track")
_FIELD_BY_TAG = {"time": "time", "fix": "fix", "Time": "time", "LatitudeDegrees": "lat", "LongitudeDegrees": "lon"}
_DEGREES_PER_SEMICIRCLE = 180 / 2**31
_PointRows = list[dict[str, object]]


class _PointCollector:
    """Parser target for GPX and TCX. Values stay strings, so that one malformed point does not fail the file."""

    def __init__(self) -> None:
        self.points: _PointRows = []
        self._tag_stack = ["", ""]
        self._segment_id = 0

    def start(self, tag: str, attributes: dict[str, str]) -> None:
        self._tag_stack.append(tag)
        self._segment_id += tag in _SEGMENT_TAGS
        if tag in POINT_KINDS:
            position = {axis: attributes.get(axis, "") for axis in ("lat", "lon")}
            self.points.append({"kind": tag, "segment": self._segment_id, **position})

    def end(self, _tag: str) -> None:
        self._tag_stack.pop()

    def data(self, text: str) -> None:
        field = _FIELD_BY_TAG.get(self._tag_stack[-1])
        if field and (self._tag_stack[-2] in POINT_KINDS or self._tag_stack[-3:-1] == ["Trackpoint", "Position"]):
            self.points[-1][field] = f"{self.points[-1].get(field, '')}{text}"


def _build_unreadable_error(name: str) -> InputError:
    return InputError(Message("{path} cannot be read as a track. Export the track again, as GPX.", path=name))


def _parse_xml(content: bytes, name: str, target: _PointCollector | TreeBuilder) -> None:
    """Feed the elements of `content` to `target`, without namespace prefixes."""
    # Only times and positions are used, so it does not matter if the name of a track is misread.
    text = content.decode(detect_encoding(content, name, "utf-8"), "replace")
    parser = expat.ParserCreate()
    parser.StartElementHandler = lambda tag, attributes: target.start(tag.rpartition(":")[2], attributes)
    parser.EndElementHandler = lambda tag: target.end(tag.rpartition(":")[2])
    parser.CharacterDataHandler = target.data
    try:
        parser.Parse(text.strip("\ufeff\0 \t\r\n"), True)
    except expat.ExpatError as error:
        raise _build_unreadable_error(name) from error


def _read_gpx_or_tcx(path: Path) -> _PointRows:
    collector = _PointCollector()
    _parse_xml(path.read_bytes(), path.name, collector)
    return collector.points


def _parse_kml(content: bytes, name: str) -> _PointRows:
    """Return the points of the Track elements, in which the nth `when` belongs to the nth `coord`."""
    builder = TreeBuilder()
    _parse_xml(content, name, builder)
    points: _PointRows = []
    for segment_id, track in enumerate(builder.close().iter("Track")):
        times, coordinates = ([element.text or "" for element in track.findall(tag)] for tag in ("when", "coord"))
        for time, coordinate in zip_longest(times, coordinates, fillvalue=""):
            lon, lat, *_ = *coordinate.replace(",", " ").split(), "", ""
            points.append({"kind": "trkpt", "segment": segment_id, "time": time, "lat": lat, "lon": lon})
    return points


def _read_kml(path: Path) -> _PointRows:
    return _parse_kml(path.read_bytes(), path.name)


def _read_kmz(path: Path) -> _PointRows:
    """Read the first KML member, which the KMZ format defines as the main document."""
    with open_zip(path) as archive:
        members = [member for member in archive.infolist() if member.filename.lower().endswith(".kml")]
        if not members or members[0].file_size > MAX_BYTES:
            raise _build_unreadable_error(path.name)
        try:
            return _parse_kml(archive.read(members[0]), path.name)
        except BadZipFile as error:
            raise _build_unreadable_error(path.name) from error


def _read_fit(path: Path) -> _PointRows:
    """Return the `record` messages. Each timer event, which is a pause or a resumption, starts a segment."""
    import fitdecode

    points: _PointRows = []
    segment_id = 0
    try:
        with fitdecode.FitReader(path, error_handling=fitdecode.ErrorHandling.IGNORE) as reader:
            for message in reader:
                if message.frame_type != fitdecode.FIT_FRAME_DATA:
                    continue
                values = {field.name: field.value for field in message.fields if field.value is not None}
                segment_id += message.name == "event" and values.get("event") == "timer"
                if message.name == "record" and {"position_lat", "position_long"} <= values.keys():
                    lat, lon = (values[key] * _DEGREES_PER_SEMICIRCLE for key in ("position_lat", "position_long"))
                    time = values.get("timestamp", "")
                    points.append({"kind": "trkpt", "segment": segment_id, "time": time, "lat": lat, "lon": lon})
    except fitdecode.FitError as error:
        raise _build_unreadable_error(path.name) from error
    return points


_READERS: dict[str, Callable[[Path], _PointRows]] = {
    ".gpx": _read_gpx_or_tcx,
    ".tcx": _read_gpx_or_tcx,
    ".fit": _read_fit,
    ".kml": _read_kml,
    ".kmz": _read_kmz,
}
TRACK_SUFFIXES = tuple(_READERS)


def is_track_file(path: Path) -> bool:
    """Return whether `path` has one of `TRACK_SUFFIXES`."""
    return path.suffix.lower() in TRACK_SUFFIXES


def read_raw_points(path: Path) -> pd.DataFrame:
    """Return the integer `segment` and the strings `kind`, `time`, `fix`, `lat` and `lon` of each point in `path`."""
    require_max_size(path, MAX_BYTES)
    rows = _READERS[path.suffix.lower()](path)
    points = pd.DataFrame(rows, columns=["kind", "segment", "time", "fix", "lat", "lon"], dtype=object)
    return points.fillna("").astype("str").astype({"segment": int})
