"""Reads recorded tracks and planned routes, as cleaned WGS 84 points."""

from pathlib import Path

import pandas as pd

from streetsafe.errors import InputError
from streetsafe.i18n import Message
from streetsafe.spatial.datums import DATUMS, convert_to_wgs84
from streetsafe.spatial.track_cleaning import clean_track
from streetsafe.spatial.track_formats import POINT_KINDS, read_raw_points

_COLUMNS = ["time", "lat", "lon", "segment"]
_MIN_TIMED_FRACTION = 0.9
"""A route is cleaned as a recorded track if at least this fraction of its points have a time."""


def parse_timestamps(times: pd.Series) -> pd.Series:
    """Parse year-first or Unix timestamps into Unix seconds, or NaN. A time without a zone is UTC."""
    text = times.str.strip().str.upper().str.replace(r"^(\d{4})[/:.](\d\d?)[/:.](\d\d?)", r"\1-\2-\3", regex=True)
    text = text.str.replace(r"\s*(?:UTC|GMT)(?=$|[+-])", "", regex=True).str.replace(",", ".")
    epoch_values = text.where(text.str.fullmatch(r"\d{10}(?:\d{3}|\.\d+)?")).astype(float)
    parsed = pd.to_datetime(text.where(text.str.contains(":")), utc=True, format="ISO8601", errors="coerce")
    return (
        (parsed - pd.Timestamp(0, tz="UTC"))
        .dt.total_seconds()
        .fillna(epoch_values.mask(epoch_values > 1e11, epoch_values / 1000))
    )


def _select_valid_points(points: pd.DataFrame, datum: str, name: str) -> pd.DataFrame:
    """Return the raw `points` that have a position, with numeric `time`, and `lat` and `lon` in WGS 84."""
    if datum not in DATUMS:
        raise InputError(Message("A track holds degrees, so its datum must be wgs84, gcj02 or bd09."))
    lat, lon = (
        pd.to_numeric(points[axis].str.strip().str.replace(",", "."), errors="coerce") for axis in ("lat", "lon")
    )
    # Devices without a fix write 0, 0.
    has_fix = (lat.abs() <= 90) & (lon.abs() <= 180) & ((lat != 0) | (lon != 0)) & (points["fix"].str.strip() != "none")
    if not has_fix.any():
        raise InputError(
            Message("{path} has no points with a position. Export the recorded track again, as GPX.", path=name)
        )
    lon, lat = convert_to_wgs84(lon[has_fix].to_numpy(), lat[has_fix].to_numpy(), datum)
    return points[has_fix].assign(lat=lat, lon=lon, time=parse_timestamps(points.loc[has_fix, "time"]))


def _select_preferred_kind(points: pd.DataFrame) -> pd.DataFrame:
    return points.loc[points["kind"] == min(points["kind"].unique(), key=POINT_KINDS.index), _COLUMNS]


def build_route_points(raw_points: pd.DataFrame, datum: str, name: str) -> pd.DataFrame:
    """Return `lat`, `lon` (WGS 84) and `segment` for the result of `read_raw_points`, in order. Times are optional."""
    points = _select_preferred_kind(_select_valid_points(raw_points, datum, name))
    # Route planners give every point the time of the export.
    is_recorded = (
        points["time"].notna().mean() >= _MIN_TIMED_FRACTION and points["time"].nunique() > len(points) / 10 + 1
    )
    return clean_track(points.dropna(subset="time")) if is_recorded else points


def read_track(path: Path, datum: str = "wgs84") -> pd.DataFrame:
    """Return `time` (Unix seconds), `lat`, `lon` and `segment` of the cleaned track, ordered by time, in WGS 84.

    The track formats specify WGS 84, but some Chinese apps write another `datum`.
    """
    points = _select_valid_points(read_raw_points(path), datum, path.name).dropna(subset="time")
    if points.empty:
        raise InputError(
            Message(
                "The points in {path} have no times. Export the recorded track, not a planned route.", path=path.name
            )
        )
    return clean_track(_select_preferred_kind(points)).sort_values("time", kind="stable")
