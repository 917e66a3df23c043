"""Datum conversion between WGS 84 and the offset Chinese datums GCJ-02 and BD-09.

The user always specifies the datum. It is never inferred from the position, because the bounding box commonly used for
China also covers parts of neighbouring countries.
"""

from collections.abc import Callable

import numpy as np

from streetsafe.arrays import FloatArray
from streetsafe.errors import InputError
from streetsafe.i18n import Message, gettext_noop
from streetsafe.spatial.reference_systems import CoordinateSystem

LonLatArrays = tuple[FloatArray, FloatArray]
"""Longitudes and latitudes in degrees."""

DATUMS = {
    "wgs84": "WGS 84 (GPS)",
    "gcj02": gettext_noop("GCJ-02 (Gaode, Tencent)"),
    "bd09": gettext_noop("BD-09 (Baidu)"),
}
# Parameters of the Krasovsky ellipsoid.
_SEMI_MAJOR_AXIS_METRES = 6378245.0
_ECCENTRICITY_SQUARED = 0.00669342162296594323


def _sum_sines(x: FloatArray, *terms: tuple[float, float]) -> FloatArray:
    """Return 2/3 of a sum of sines of `x`. Each of `terms` is (amplitude, frequency)."""
    return np.sum([amplitude * np.sin(np.pi * x * frequency) for amplitude, frequency in terms], axis=0) * 2 / 3


def _convert_to_gcj02(lon: FloatArray, lat: FloatArray) -> LonLatArrays:
    """Return the GCJ-02 longitudes and latitudes of points in WGS 84."""
    x, y = lon - 105, lat - 35
    periodic_term = _sum_sines(x, (20, 6), (20, 2))
    sqrt_x = np.sqrt(np.abs(x))
    north_offset = -100 + 2 * x + 3 * y + 0.2 * y * y + 0.1 * x * y + 0.2 * sqrt_x + periodic_term
    north_offset += _sum_sines(y, (20, 1), (40, 1 / 3), (160, 1 / 12), (320, 1 / 30))
    east_offset = 300 + x + 2 * y + 0.1 * x * x + 0.1 * x * y + 0.1 * sqrt_x + periodic_term
    east_offset += _sum_sines(x, (20, 1), (40, 1 / 3), (150, 1 / 12), (300, 1 / 30))
    flattening = 1 - _ECCENTRICITY_SQUARED * np.sin(np.radians(lat)) ** 2
    parallel_radius = _SEMI_MAJOR_AXIS_METRES / np.sqrt(flattening) * np.cos(np.radians(lat))
    meridian_radius = _SEMI_MAJOR_AXIS_METRES * (1 - _ECCENTRICITY_SQUARED) / flattening**1.5
    return lon + np.degrees(east_offset / parallel_radius), lat + np.degrees(north_offset / meridian_radius)


def _convert_to_bd09(lon: FloatArray, lat: FloatArray) -> LonLatArrays:
    """Return the BD-09 longitudes and latitudes of points in WGS 84. BD-09 adds a second shift to GCJ-02."""
    x, y = _convert_to_gcj02(lon, lat)
    frequency = np.pi * 3000 / 180
    radius = np.hypot(x, y) + 2e-5 * np.sin(y * frequency)
    angle = np.arctan2(y, x) + 3e-6 * np.cos(x * frequency)
    return radius * np.cos(angle) + 0.0065, radius * np.sin(angle) + 0.006


_CONVERTERS: dict[str, Callable[[FloatArray, FloatArray], LonLatArrays]] = {
    "wgs84": lambda lon, lat: (lon, lat),
    "gcj02": _convert_to_gcj02,
    "bd09": _convert_to_bd09,
}


def convert_from_wgs84(lon: FloatArray, lat: FloatArray, datum: str) -> LonLatArrays:
    """Return the longitudes and latitudes, in degrees, that WGS 84 points have in one of `DATUMS`."""
    return _CONVERTERS[datum](lon, lat)


def convert_to_wgs84(x: FloatArray, y: FloatArray, datum: str) -> LonLatArrays:
    """Return WGS 84 longitudes and latitudes for points in one of `DATUMS`, or in a CRS such as "EPSG:32648"."""
    if datum not in DATUMS:
        return CoordinateSystem(datum).convert_to_wgs84(x, y)
    lon, lat = x, y
    # The offset has no closed-form inverse. Each fixed-point iteration gains about two digits.
    for _ in range(4):
        shifted_lon, shifted_lat = convert_from_wgs84(lon, lat, datum)
        lon, lat = lon + (x - shifted_lon), lat + (y - shifted_lat)
    return lon, lat


def reinterpret_datum(lon: FloatArray, lat: FloatArray, assumed_datum: str, actual_datum: str) -> LonLatArrays:
    """Return corrected WGS 84 coordinates for points imported as `assumed_datum` that were in `actual_datum`."""
    x, y = (
        convert_from_wgs84(lon, lat, assumed_datum)
        if assumed_datum in DATUMS
        else CoordinateSystem(assumed_datum).convert_from_wgs84(lon, lat)
    )
    in_bounds = (
        (np.abs(x) <= 180) & (np.abs(y) <= 90)
        if actual_datum in DATUMS
        else CoordinateSystem(actual_datum).covers_native_points(x, y)
    )
    if not in_bounds.all():
        raise InputError(
            Message(
                "The coordinates of this import cannot be in {datum}. Choose another coordinate system (datum), or "
                "undo the import and import the file again.",
                datum=actual_datum,
            )
        )
    return convert_to_wgs84(x, y, actual_datum)
