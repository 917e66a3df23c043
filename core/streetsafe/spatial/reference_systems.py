"""Coordinate reference systems (CRS) given by a code such as EPSG:32648, including Gauss-Krüger grids."""

from typing import Any

import numpy as np

from streetsafe.arrays import BoolArray, FloatArray
from streetsafe.errors import InputError
from streetsafe.i18n import Message
from streetsafe.tabular.name_matching import DATUM_NAMES

AREA_MARGIN_DEGREES = 6
"""Tolerance around the area of use of a CRS. Zones are commonly used beyond their bounds."""
_ZONE_PREFIX_FACTOR = 1_000_000
_CENTRAL_MERIDIAN = "8802"
_FALSE_EASTING = "8806"


class CoordinateSystem:
    """A coordinate reference system. Eastings and northings are in its native units."""

    def __init__(self, code: str) -> None:
        from pyproj import CRS, Transformer
        from pyproj.exceptions import ProjError

        try:
            self._crs = CRS.from_user_input(code)
            self._transformer = Transformer.from_crs(self._crs, "EPSG:4326", always_xy=True)
        except ProjError as error:
            raise InputError(
                Message(
                    '"{crs}" is not a known coordinate system (datum). Use one of {datums}, or a code such as '
                    "EPSG:32648.",
                    crs=code,
                    datums=", ".join(DATUM_NAMES),
                )
            ) from error

    @property
    def is_projected(self) -> bool:
        """Whether the units are linear (metres or feet) rather than degrees."""
        return self._crs.is_projected

    @property
    def is_horizontal(self) -> bool:
        """Whether it gives positions on a map, unlike a vertical or a geocentric system."""
        return self._crs.is_projected or self._crs.is_geographic

    @property
    def name(self) -> str:
        return self._crs.name

    @property
    def x_is_north(self) -> bool:
        """Whether the system's first axis points north, as in the Gauss-Krüger grids of surveyors."""
        return self._crs.is_projected and self._crs.axis_info[0].direction == "north"

    def _normalise_zone_prefix(self, east: FloatArray) -> FloatArray:
        """Add or remove the Gauss-Krüger zone prefix of `east` to match the false easting of this CRS."""
        operation = self._crs.coordinate_operation
        parameters = operation.params if operation else []
        values: dict[str, Any] = {parameter.code: parameter.value for parameter in parameters}
        if (
            values.get(_FALSE_EASTING, 0) % _ZONE_PREFIX_FACTOR != _ZONE_PREFIX_FACTOR / 2
            or _CENTRAL_MERIDIAN not in values
        ):
            return east
        meridian = values[_CENTRAL_MERIDIAN]
        # Zones are 3 or 6 degrees wide. Another zone's prefix is kept, so that the point fails the bounds check.
        is_expected_zone = np.isin(east // _ZONE_PREFIX_FACTOR, [0, meridian / 3, (meridian + 3) / 6])
        return np.where(
            is_expected_zone, east % _ZONE_PREFIX_FACTOR + values[_FALSE_EASTING] - _ZONE_PREFIX_FACTOR / 2, east
        )

    def convert_to_wgs84(self, east: FloatArray, north: FloatArray) -> tuple[FloatArray, FloatArray]:
        """Return longitudes and latitudes in degrees."""
        return self._transformer.transform(self._normalise_zone_prefix(east), north)

    def convert_from_wgs84(self, lon: FloatArray, lat: FloatArray) -> tuple[FloatArray, FloatArray]:
        """Return eastings and northings."""
        return self._transformer.transform(lon, lat, direction="INVERSE")

    def covers_wgs84_points(self, lon: FloatArray, lat: FloatArray) -> BoolArray:
        """Return whether each WGS 84 point is within `AREA_MARGIN_DEGREES` of the area of use."""
        west, south, east, north = self._crs.area_of_use.bounds if self._crs.area_of_use else (-180, -90, 180, 90)
        width = east - west if east > west else east - west + 360
        with np.errstate(invalid="ignore"):
            in_longitude_range = (lon - west + AREA_MARGIN_DEGREES) % 360 <= width + 2 * AREA_MARGIN_DEGREES
        return (
            in_longitude_range
            & (lat >= max(south - AREA_MARGIN_DEGREES, -90))
            & (lat <= min(north + AREA_MARGIN_DEGREES, 90))
        )

    def covers_native_points(self, east: FloatArray, north: FloatArray) -> BoolArray:
        """Return whether each point in native units is within `AREA_MARGIN_DEGREES` of the area of use."""
        return self.covers_wgs84_points(*self.convert_to_wgs84(east, north))
