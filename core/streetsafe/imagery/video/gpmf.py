"""Reads GPS positions from GoPro's metadata format, GPMF, as github.com/gopro/gpmf-parser specifies it."""

import struct
from collections.abc import Iterator
from datetime import UTC, datetime
from typing import NamedTuple

import numpy as np

from streetsafe.arrays import FloatArray

MAX_DILUTION = 10
"""Maximum dilution of precision. GoPro recommends under 5, but usable urban fixes often exceed that."""
_HEADER_STRUCT = struct.Struct(">4scBH")
"""An entry's key, its type, the bytes in each sample, and the number of samples."""
_NESTED_TYPE = b"\0"
_COMPLEX_TYPE = b"?"
_STRUCT_FORMAT_TABLE = bytes.maketrans(b"sSjJ", b"hHqQ")
"""The other numeric type codes are the same in GPMF and in `struct`."""
_EPOCH_2000 = datetime(2000, 1, 1, tzinfo=UTC).timestamp()
_SECONDS_PER_DAY = 86_400
NO_FIXES = np.empty((0, 4))


class _GpmfEntry(NamedTuple):
    key: bytes
    type_code: bytes
    sample_size: int
    value: bytes


def _parse_entries(content: bytes) -> Iterator[_GpmfEntry]:
    offset = 0
    while offset + _HEADER_STRUCT.size <= len(content):
        key, type_code, sample_size, sample_count = _HEADER_STRUCT.unpack_from(content, offset)
        offset += _HEADER_STRUCT.size
        length = sample_size * sample_count
        yield _GpmfEntry(key, type_code, sample_size, content[offset : offset + length])
        offset += length + -length % 4


def _parse_streams(payload: bytes) -> Iterator[dict[bytes, _GpmfEntry]]:
    """Yield the entries, by key, of each stream of each device."""
    for device in _parse_entries(payload):
        if device.key == b"DEVC":
            streams = (
                entry
                for entry in _parse_entries(device.value)
                if entry.key == b"STRM" and entry.type_code == _NESTED_TYPE
            )
            yield from ({entry.key: entry for entry in _parse_entries(stream.value)} for stream in streams)


def _unpack_values(stream: dict[bytes, _GpmfEntry], key: bytes) -> FloatArray:
    """Return an entry's numbers, with one row for each sample."""
    entry = stream[key]
    if entry.type_code == _COMPLEX_TYPE:
        fields = stream[b"TYPE"].value.rstrip(b"\0").translate(_STRUCT_FORMAT_TABLE)
    else:
        field = entry.type_code.translate(_STRUCT_FORMAT_TABLE)
        fields = field * (entry.sample_size // struct.calcsize(b">" + field))
    return np.array(list(struct.iter_unpack(b">" + fields, entry.value)), float)


def _unpack_scaled_values(stream: dict[bytes, _GpmfEntry], key: bytes) -> FloatArray:
    """SCAL holds one divisor for all the columns, or one for each."""
    with np.errstate(divide="raise", invalid="raise"):
        return _unpack_values(stream, key) / _unpack_values(stream, b"SCAL").ravel()


def _parse_gps5(stream: dict[bytes, _GpmfEntry]) -> FloatArray:
    """The quality and the time are given once for the whole payload."""
    lat, lon, *_ = _unpack_scaled_values(stream, b"GPS5").T
    fix_type = _unpack_values(stream, b"GPSF").item()
    dilution = _unpack_values(stream, b"GPSP").item() / 100 if b"GPSP" in stream else 0
    if fix_type < 2 or dilution > MAX_DILUTION:
        return NO_FIXES
    utc = np.full(len(lat), np.nan)
    if b"GPSU" in stream:
        utc[0] = datetime.strptime(stream[b"GPSU"].value.decode() + "Z", "%y%m%d%H%M%S.%f%z").timestamp()
    return np.column_stack([np.arange(len(lat)) / len(lat), lat, lon, utc])


def _parse_gps9(stream: dict[bytes, _GpmfEntry]) -> FloatArray:
    """Each sample has its own quality and time."""
    lat, lon, _, _, _, days, seconds, dilution, fix_type = _unpack_scaled_values(stream, b"GPS9").T
    rows = np.column_stack([np.arange(len(lat)) / len(lat), lat, lon, _EPOCH_2000 + days * _SECONDS_PER_DAY + seconds])
    return rows[(fix_type >= 2) & (dilution <= MAX_DILUTION)]


def parse_gps_fixes(payload: bytes) -> FloatArray:
    """Return the valid fixes, shape (fixes, 4): fractional offset in `payload` (0 to 1), latitude, longitude, Unix
    time.

    A missing time is NaN. A corrupt payload gives no fixes, which loses about one second of the route.
    """
    streams = list(_parse_streams(payload))
    # If both are present, GPS9 has the more precise timestamps.
    for key, parse_stream in ((b"GPS9", _parse_gps9), (b"GPS5", _parse_gps5)):
        for stream in streams:
            if key in stream:
                try:
                    return parse_stream(stream)
                except struct.error, KeyError, ValueError, ArithmeticError:
                    return NO_FIXES
    return NO_FIXES
