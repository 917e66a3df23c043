"""Parsing of GPS position, heading and capture time from EXIF and XMP. Invalid fields are treated as missing."""

import math
import re
from collections.abc import Mapping
from contextlib import suppress
from datetime import datetime
from typing import Any

from PIL.ExifTags import GPS, IFD, Base
from PIL.Image import Exif

from streetsafe.geolocation import CaptureMetadata

_TIMESTAMP_PATTERN = re.compile(
    r"(\d{4})[-:/.](\d\d?)[-:/.](\d\d?)[ T_]+(\d\d?)[:.-](\d\d)(?:[:.-](\d\d))?\S*\s*(PM|AM)?", re.IGNORECASE
)
_XMP_ANGLE_PATTERN = re.compile(r"(?P<minus>-?)\+?(?P<parts>[\d.,]+)\s*(?P<side>[NSEW]?)")


def _parse_coordinate(
    gps: Mapping[int, Any], tag: int, hemisphere_tag: int, hemispheres: str, max_degrees: float
) -> float | None:
    try:
        degrees, *fractions = gps[tag]
        # Cameras that store decimal degrees or minutes write 0/0 for the unused components.
        while fractions and getattr(fractions[-1], "denominator", 1) == 0 == fractions[-1].numerator:
            fractions.pop()
        angle = sum(float(component) / 60**index for index, component in enumerate([degrees, *fractions]))
        sign = (1, -1)[hemispheres.index(gps[hemisphere_tag].strip().upper()[0])]
    except LookupError, TypeError, ValueError, AttributeError, ZeroDivisionError:
        return None
    return sign * angle if 0 <= angle <= max_degrees else None


def parse_gps_position(gps: Mapping[int, Any]) -> tuple[float, float] | tuple[None, None]:
    """Return latitude and longitude. Cameras without a fix write 0, 0 or mark the reading void."""
    lat = _parse_coordinate(gps, GPS.GPSLatitude, GPS.GPSLatitudeRef, "NS", 90)
    lon = _parse_coordinate(gps, GPS.GPSLongitude, GPS.GPSLongitudeRef, "EW", 180)
    if lat is None or lon is None or lat == lon == 0 or gps.get(GPS.GPSStatus) == "V":
        return None, None
    return lat, lon


def _parse_heading(gps: Mapping[int, Any]) -> float | None:
    try:
        heading = float(gps[GPS.GPSImgDirection])
    except KeyError, TypeError, ValueError, ZeroDivisionError:
        return None
    return heading % 360 if math.isfinite(heading) else None


def _read_xmp_property(xmp: str, name: str) -> str:
    """Return the value of an XMP property, which may be written as an attribute or as an element."""
    match = re.search(rf""":{name}(?:\s*=\s*["']|>)([^"'<]*)""", xmp, re.IGNORECASE)
    return match[1].strip() if match else ""


def _parse_xmp_gps(xmp: str) -> dict[int, Any]:
    """Return the position in XMP as EXIF tags. An angle is written like 30,59.4N or 30,59,24N, or with a sign."""
    gps: dict[int, Any] = {}
    for name, tag, hemisphere_tag, hemispheres in (
        ("GPSLatitude", GPS.GPSLatitude, GPS.GPSLatitudeRef, "NS"),
        ("GPSLongt?itude", GPS.GPSLongitude, GPS.GPSLongitudeRef, "EW"),  # Some DJI cameras misspell it.
    ):
        angle = _XMP_ANGLE_PATTERN.fullmatch(_read_xmp_property(xmp, name))
        if angle:
            gps[tag] = angle["parts"].split(",")
            gps[hemisphere_tag] = (
                angle["side"] or _read_xmp_property(xmp, name + "Ref") or hemispheres[bool(angle["minus"])]
            )
    numerator, _, denominator = _read_xmp_property(xmp, "GPSImgDirection").partition("/")
    with suppress(ValueError, ZeroDivisionError):
        gps[GPS.GPSImgDirection] = float(numerator) / float(denominator or 1)
    return gps


def _parse_timestamp(raw_value: object) -> str | None:
    """Return `raw_value` as a naive ISO 8601 timestamp in whole seconds, or None if it is invalid."""
    match = _TIMESTAMP_PATTERN.search(raw_value.decode("latin-1") if isinstance(raw_value, bytes) else str(raw_value))
    if not match:
        return None
    year, month, day, hour, minute, second = (int(component or 0) for component in match.groups()[:6])
    if match[7]:
        hour = hour % 12 + (12 if match[7].upper() == "PM" else 0)
    try:
        return datetime(year, month, day, hour, minute, second).isoformat()
    except ValueError:
        return None


def _read_capture_time(exif: Exif, xmp: str) -> str | None:
    """The tag DateTime is not used, because it changes when a photo is edited."""
    tags = exif.get_ifd(IFD.Exif)
    raw_values = [tags.get(Base.DateTimeOriginal), exif.get(Base.DateTimeOriginal), tags.get(Base.DateTimeDigitized)]
    raw_values += [_read_xmp_property(xmp, name) for name in ("DateTimeOriginal", "DateCreated", "DateTimeDigitized")]
    return next(filter(None, map(_parse_timestamp, raw_values)), None)


def read_capture(exif: Exif, xmp: bytes = b"") -> CaptureMetadata:
    """Return the position (degrees, WGS 84), heading (degrees from north) and time. EXIF takes precedence over XMP."""
    xmp_text = xmp.decode("latin-1")
    gps: Mapping[int, Any] = exif.get_ifd(IFD.GPSInfo)
    if parse_gps_position(gps) == (None, None):
        gps = {**gps, **_parse_xmp_gps(xmp_text)}
    lat, lon = parse_gps_position(gps)
    return CaptureMetadata(lat, lon, _parse_heading(gps), _read_capture_time(exif, xmp_text))
