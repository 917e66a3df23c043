"""The coordinate system of an export: a datum, CGCS2000 in the study's Gauss-Krüger zone, or any EPSG code."""

import re

import numpy as np

from streetsafe.arrays import FloatArray
from streetsafe.errors import InputError
from streetsafe.i18n import Message, gettext_noop
from streetsafe.spatial.datums import DATUMS
from streetsafe.spatial.reference_systems import CoordinateSystem
from streetsafe.tabular.name_matching import normalise_datum_name

CGCS2000 = "cgcs2000"
EXPORT_SYSTEMS = DATUMS | {CGCS2000: gettext_noop("CGCS2000 (Gauss-Krüger)")}
_ZONE_WIDTH_DEGREES = 3
_EPSG_BY_ZONE = dict(zip(range(25, 46), range(4513, 4534), strict=True))
"""The 3-degree zones of CGCS2000. Their eastings begin with the zone number."""


def _find_cgcs2000_code(lon: float) -> str:
    zone = int(lon / _ZONE_WIDTH_DEGREES + 0.5)
    if zone not in _EPSG_BY_ZONE:
        raise InputError(
            Message("CGCS2000 has no zone at longitude {lon:.1f}. Give the EPSG code of a local system.", lon=lon)
        )
    return f"EPSG:{_EPSG_BY_ZONE[zone]}"


def resolve_export_system(name: str, lon: FloatArray, lat: FloatArray) -> str:
    """Return a key of `DATUMS` or a code such as "EPSG:4526" for `name`, as a user typed it.

    `lon` and `lat` are the study's positions in WGS 84. Their median selects the zone of `CGCS2000`. Raise
    `InputError` if `name` is unknown, or if the system does not cover that median.
    """
    if normalise_datum_name(name) in DATUMS:
        return normalise_datum_name(name)
    compact_name = re.sub(r"[\s-]", "", name).lower()
    code_match = re.fullmatch(r"(?:epsg[:：]?)?([0-9]{4,6})", compact_name)
    if not code_match and compact_name != CGCS2000:
        raise InputError(
            Message(
                '"{crs}" is not a known coordinate system (datum). Use one of {datums}, or a code such as EPSG:32648.',
                crs=name[:80],
                datums=", ".join(EXPORT_SYSTEMS),
            )
        )
    if not len(lon):
        raise InputError(Message("No photo has a position, so there is nothing to convert to {crs}.", crs=name))
    centre_lon, centre_lat = np.median([lon, lat], axis=1, keepdims=True)
    code = f"EPSG:{code_match[1]}" if code_match else _find_cgcs2000_code(centre_lon[0])
    system = CoordinateSystem(code)
    if not (system.is_horizontal and system.covers_wgs84_points(centre_lon, centre_lat).all()):
        raise InputError(
            Message(
                "{crs} ({name}) cannot map this study, at latitude {lat:.1f} and longitude {lon:.1f}. Check the code.",
                crs=code,
                name=system.name,
                lat=centre_lat[0],
                lon=centre_lon[0],
            )
        )
    return code
