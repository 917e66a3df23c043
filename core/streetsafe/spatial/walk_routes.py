"""Construction and validation of walk routes, from vertices, a track or a GIS file."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd
import shapely

from streetsafe.errors import InputError
from streetsafe.i18n import Message
from streetsafe.spatial import attribute_fields, gis_files, lines
from streetsafe.spatial.track_files import build_route_points
from streetsafe.spatial.track_formats import TRACK_SUFFIXES, is_track_file, read_raw_points

MIN_WALK_METRES = 20
MAX_WALK_METRES = 100_000
MAX_WALKS_PER_FILE = 50
"""A file with more lines than this is assumed to be a road network."""
MAX_WALK_NAME_LENGTH = 80
WALK_FILE_SUFFIXES = tuple(dict.fromkeys([*TRACK_SUFFIXES, *gis_files.GIS_SUFFIXES]))
type WalkRoute = shapely.LineString | shapely.MultiLineString
"""A recording with pauses has one part per segment."""


def compute_route_length(route: WalkRoute) -> float:
    """Return the length in metres of the WGS 84 line `route`."""
    return float(lines.compute_lengths_metres(lines.project_to_mercator(np.array([route])))[0])


def normalise_walk_name(name: str) -> str:
    """Return `name` with collapsed whitespace and no NUL, truncated to `MAX_WALK_NAME_LENGTH`."""
    return " ".join(name.replace("\0", "").split())[:MAX_WALK_NAME_LENGTH]


def validate_routes(routes: dict[str, WalkRoute]) -> None:
    """Raise `InputError` if a route has no name, or a length outside `MIN_WALK_METRES` to `MAX_WALK_METRES`."""
    for name, route in routes.items():
        if not name:
            raise InputError(Message("Give the walk a name."))
        if not MIN_WALK_METRES <= compute_route_length(route) <= MAX_WALK_METRES:
            raise InputError(
                Message(
                    'The walk "{name}" must be between {least} m and {most} km long.',
                    name=name,
                    least=MIN_WALK_METRES,
                    most=MAX_WALK_METRES // 1000,
                )
            )


def build_route(vertices: Sequence[tuple[float, float]]) -> shapely.LineString:
    """Return the LineString through `vertices`, which are (lat, lon) pairs."""
    if len(vertices) < 2:
        raise InputError(Message("A walk needs at least two points."))
    return shapely.LineString([(lon, lat) for lat, lon in vertices])


def _read_gis_routes(path: Path, datum: str, encoding: str | None, name: str | None) -> dict[str, WalkRoute]:
    """Return the routes in `path` by name. Touching lines are merged if they share a name, or if `name` is given."""
    features = gis_files.read_shapes(path, ["lines"], datum, encoding)
    names = attribute_fields.read_names(features.table, attribute_fields.detect_name_field(features.table)).fillna(
        path.stem
    )
    titles = pd.Series(name, names.index) if name else names
    routes = {}
    for title, geometries in features.shapes.groupby(titles.map(normalise_walk_name)):
        parts = shapely.get_parts(
            shapely.line_merge(shapely.multilinestrings(shapely.get_parts(geometries.to_numpy())))
        )
        for number, part in enumerate(parts, 1):
            routes[title if len(parts) == 1 else f"{title} ({number})"] = part
        if len(routes) > MAX_WALKS_PER_FILE:
            raise InputError(
                Message(
                    "{file} has more than {most} separate lines. Choose a file that holds only the walks.",
                    file=path.name,
                    most=MAX_WALKS_PER_FILE,
                )
            )
    return routes


def _build_track_route(points: pd.DataFrame) -> WalkRoute:
    """Return a line for each `segment` of `points` that has a length. Nothing joins the segments."""
    segments = [segment[["lon", "lat"]] for _, segment in points.groupby("segment", sort=False)]
    parts = [shapely.LineString(segment.to_numpy()) for segment in segments if len(segment.drop_duplicates()) > 1]
    if not parts:
        raise InputError(Message("A walk needs at least two points."))
    return parts[0] if len(parts) == 1 else shapely.MultiLineString(parts)


def read_routes(path: Path, datum: str, encoding: str | None, name: str | None) -> dict[str, WalkRoute]:
    """Return the routes in the track or GIS file `path`, by name. A track file is one route."""
    if path.suffix.lower() not in WALK_FILE_SUFFIXES:
        raise InputError(
            Message(
                "{path} is not a GPX, TCX, FIT or KML track, or a GIS file of lines. Export it as GPX.", path=path.name
            )
        )
    if is_track_file(path):
        raw_points = read_raw_points(path)
        # A KML file can hold plain lines instead of tracks.
        if len(raw_points) or path.suffix.lower() not in gis_files.GIS_SUFFIXES:
            route = _build_track_route(build_route_points(raw_points, datum, path.name))
            return {normalise_walk_name(name or path.stem): route}
    return _read_gis_routes(path, datum, encoding, name)
