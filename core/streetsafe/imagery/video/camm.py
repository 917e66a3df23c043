"""Reads GPS positions from Google's Camera Motion Metadata (developers.google.com/streetview/publish/camm-spec)."""

import struct
from collections.abc import Iterator

import numpy as np

from streetsafe.arrays import FloatArray

MAX_ERROR_METRES = 50
"""Maximum horizontal error of a valid fix."""
_HEADER_STRUCT = struct.Struct("<HH")
"""A record starts with a reserved 0 and its type."""
_RECORD_SIZES = {0: 16, 1: 12, 2: 16, 3: 16, 4: 16, 5: 28, 6: 60, 7: 16}
"""Bytes per record by type, including the header."""
_MINIMAL_GPS_TYPE = 5
_FULL_GPS_TYPE = 6
_MINIMAL_GPS_STRUCT = struct.Struct("<4x dd 8x")
"""Latitude and longitude, before the altitude."""
_FULL_GPS_STRUCT = struct.Struct("<4x 8x i dd 4x f 20x")
"""The kind of fix, latitude, longitude and horizontal accuracy.

The time before them is not used, because some programs count it from 1980, as specified, and others from 1970.
"""


def _iter_records(sample: bytes) -> Iterator[tuple[int, int]]:
    """Yield the type and byte offset of each record, up to the first unknown or truncated one."""
    offset = 0
    while offset + _HEADER_STRUCT.size <= len(sample):
        reserved, record_type = _HEADER_STRUCT.unpack_from(sample, offset)
        if reserved or record_type not in _RECORD_SIZES or offset + _RECORD_SIZES[record_type] > len(sample):
            return
        yield record_type, offset
        offset += _RECORD_SIZES[record_type]


def parse_gps_fixes(sample: bytes) -> FloatArray:
    """Return the valid fixes of all records in `sample`, evenly spaced, in the format of `gpmf.parse_gps_fixes`."""
    fixes = []
    for record_type, offset in _iter_records(sample):
        if record_type == _MINIMAL_GPS_TYPE:
            fixes.append((*_MINIMAL_GPS_STRUCT.unpack_from(sample, offset), True))
        elif record_type == _FULL_GPS_TYPE:
            fix_type, lat, lon, error_metres = _FULL_GPS_STRUCT.unpack_from(sample, offset)
            fixes.append((lat, lon, fix_type >= 2 and error_metres <= MAX_ERROR_METRES))
    rows = [(index / len(fixes), lat, lon, np.nan) for index, (lat, lon, is_valid) in enumerate(fixes) if is_valid]
    return np.array(rows, float).reshape(-1, 4)
