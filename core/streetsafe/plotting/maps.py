"""The content of interactive maps, as JSON-serialisable layers and specs. `folium_map` builds a map from a spec.

Coordinates are sent to the browser as base64-encoded arrays.
"""

import base64
import hashlib
import json
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
import pandas as pd
import shapely
from xyzservices import TileProvider

from streetsafe.arrays import GeometryArray, IntArray
from streetsafe.i18n import current_language, tr
from streetsafe.learning.verdicts import round_score
from streetsafe.plotting import palette
from streetsafe.plotting.map_viewport import drop_outliers

Bounds = tuple[float, float, float, float]
"""West, south, east and north, in degrees."""
MapLayer = dict[str, Any]
"""A JSON-serialisable map layer. `kind` names its function in `web/layers.js`. `id` is a hash of its content."""
MapSpec = dict[str, Any]
"""The result of `build_map_spec`."""
MAX_OUTLIER_FRACTION = 0.1
"""If at least this fraction of the points are outliers, the initial view includes them at any distance."""
_UNITS_PER_DEGREE = 1e6
"""Coordinates are sent as integer microdegrees, a resolution of about 10 cm."""
_SIMPLIFY_TOLERANCE_DEGREES = 1e-5
"""About 1 m."""


@dataclass(frozen=True)
class MapLegend:
    title: str
    entries: list[tuple[str, str]]
    """A colour and its label."""
    note: str = ""


def _build_layer(kind: str, **content: object) -> MapLayer:
    digest = hashlib.sha256(json.dumps([kind, content]).encode()).hexdigest()
    return {"id": digest[:16], "kind": kind, **content}


def _encode_array(values: object, dtype: str) -> str:
    """Return an array as base64 text, after converting it to the NumPy type `dtype`."""
    return base64.b64encode(np.ascontiguousarray(values).astype(dtype).tobytes()).decode()


def _extract_paths(geometries: GeometryArray) -> tuple[GeometryArray, IntArray]:
    """Return the lines or polygon rings of `geometries`, and the index in `geometries` of each."""
    parts, geometry_indices = shapely.get_parts(
        shapely.simplify(geometries, _SIMPLIFY_TOLERANCE_DEGREES), return_index=True
    )
    if not _has_polygons(parts):
        return parts, geometry_indices
    rings, part_indices = shapely.get_rings(parts, return_index=True)
    return rings, geometry_indices[part_indices]


def _has_polygons(geometries: GeometryArray) -> bool:
    return bool((shapely.get_dimensions(geometries) == 2).any())


def _encode_paths(geometries: GeometryArray) -> dict[str, str]:
    paths, geometry_indices = _extract_paths(geometries)
    return {
        "positions": _encode_array(np.round(shapely.get_coordinates(paths) * _UNITS_PER_DEGREE), "<i4"),
        "lengths": _encode_array(shapely.get_num_coordinates(paths), "<i4"),
        "geometry_indices": _encode_array(geometry_indices, "<i4"),
    }


def build_point_layer(points: pd.DataFrame, classes: IntArray, colours: list[str]) -> MapLayer:
    """Return a layer with one dot for each row of `points` (columns `lon` and `lat`).

    `classes` has each dot's index in `colours`. The index `len(colours)` means "no data", and is rendered as an
    unfilled grey ring.
    """
    positions = _encode_array(np.round(points[["lon", "lat"]].to_numpy(float) * _UNITS_PER_DEGREE), "<i4")
    return _build_layer(
        "points",
        positions=positions,
        classes=_encode_array(classes, "u1"),
        colours=colours,
        no_data_colour=palette.NO_DATA,
    )


def build_shape_layer(
    geometries: GeometryArray,
    classes: IntArray,
    colours: list[str],
    *,
    tooltips: list[str] | None = None,
    style: str = "data",
) -> MapLayer:
    """Return a layer of lines or polygons in WGS 84.

    `classes` has each geometry's index in `colours`, and `len(colours)` means "no data". Lower indices are rendered on
    top. `tooltips` has one text per geometry. `style` is "data" or "outline".
    """
    return _build_layer(
        "shapes",
        **_encode_paths(geometries),
        classes=_encode_array(classes, "u1"),
        colours=[*colours, palette.NO_DATA],
        filled=_has_polygons(geometries),
        tooltips=tooltips,
        style=style,
    )


def format_score_tooltips(titles: Iterable[str], scores: Iterable[float]) -> list[str]:
    """Return the `tooltips` of `build_shape_layer` for spatial units with these `titles` and `scores`."""
    return [f"{title} · {round_score(score):.2f}" for title, score in zip(titles, scores, strict=True)]


def build_outline_layer(geometries: GeometryArray) -> MapLayer:
    """Return a layer with the dark outlines of `geometries`."""
    return build_shape_layer(geometries, np.zeros(len(geometries), int), [palette.FOREGROUND], style="outline")


def build_road_layer(table: pd.DataFrame) -> MapLayer:
    """Return a layer of labelled roads from `table` (`name`, `shape`). It is visible wherever no tile is loaded."""
    # A label needs a long line, so the segments of each street are merged.
    parts, row_indices = shapely.get_parts(table["shape"].to_numpy(), return_index=True)
    street_indices, names = pd.factorize(table["name"].fillna("").to_numpy()[row_indices])
    order = np.argsort(street_indices, kind="stable")
    merged_lines = (
        shapely.line_merge(shapely.multilinestrings(parts[order], indices=street_indices[order]))
        if len(parts)
        else parts
    )
    lines, street_indices = shapely.get_parts(merged_lines, return_index=True)
    return _build_layer("roads", **_encode_paths(lines), names=names[street_indices].tolist())


def build_highlight_layer(geometries: GeometryArray, colour: str | None = None) -> MapLayer:
    """Return a layer that highlights a few selected `geometries`. A polygon gets a dark outline.

    A line is rendered in `colour` with a dark casing or, if `colour` is None, as a glow below the other layers.
    """
    paths = [shapely.get_coordinates(path)[:, ::-1].tolist() for path in _extract_paths(geometries)[0]]
    return _build_layer("highlight", paths=paths, colour=colour, filled=_has_polygons(geometries))


def build_marker_layer(points: pd.DataFrame, labels: list[str], colours: list[str]) -> MapLayer:
    """Return a layer with a marker for each of a few `points` (`lat`, `lon`). `labels` have one or two characters."""
    return _build_layer(
        "markers", locations=points[["lat", "lon"]].to_numpy(float).tolist(), labels=labels, colours=colours
    )


def build_ring_layer(lat: float, lon: float, heading: float | None = None) -> MapLayer:
    """Return a layer with a ring at `lat`, `lon`. A `heading`, in degrees from north, adds a view cone."""
    has_heading = heading is not None and not np.isnan(heading)
    return _build_layer("ring", location=[float(lat), float(lon)], heading=float(heading or 0) if has_heading else None)


def build_viewport_request(bounds: Bounds, request_id: int, *, pan_only: bool = False) -> MapLayer:
    """Return a layer that moves the viewport to `bounds`, once per `request_id`.

    With `pan_only`, the zoom is unchanged, and the map pans the minimum distance that shows the centre of `bounds`.
    """
    return _build_layer("viewport", bounds=list(map(float, bounds)), request_id=request_id, pan_only=pan_only)


def compute_shape_bounds(geometries: GeometryArray) -> Bounds:
    """Return the bounding box of `geometries`, in degrees."""
    west, south, east, north = shapely.total_bounds(geometries).tolist()
    return west, south, east, north


def select_initial_view_points(points: pd.DataFrame) -> pd.DataFrame:
    """Return the `points` (`lon`, `lat`) in the initial viewport: all except a few distant outliers."""
    inliers = drop_outliers(points) if len(points) else points
    return inliers if len(points) - len(inliers) < MAX_OUTLIER_FRACTION * len(points) else points


def compute_point_bounds(points: pd.DataFrame) -> Bounds:
    """Return the bounding box of `select_initial_view_points(points)`, in degrees."""
    coordinates = select_initial_view_points(points[["lon", "lat"]].dropna()).round(4)
    west, south = coordinates.min().tolist()
    east, north = coordinates.max().tolist()
    return west, south, east, north


def build_tile_layer(provider: TileProvider) -> dict[str, object]:
    """Return the `url`, `attribution` and `max_zoom` of a layer of tiles, as `web/map.js` reads them.

    The attribution is plain text. The url still has the fields that Leaflet fills in, such as {x}.
    """
    return {
        "url": provider.build_url(fill_subdomain=False),
        "attribution": provider.attribution.replace("(C)", "©"),
        "max_zoom": provider.max_zoom,
    }


def build_map_spec(
    bounds: Bounds,
    layers: Sequence[MapLayer],
    *,
    legend: MapLegend | None = None,
    tiles: Sequence[TileProvider] = (),
    attribution: str = "",
    home_label: str = "",
) -> MapSpec:
    """Return the complete map specification, translated and JSON-serialisable.

    `bounds` is the initial viewport, which a button labelled `home_label` restores. `attribution` names the source of
    the roads.
    """
    return {
        "bounds": list(map(float, bounds)),
        "layers": list(layers),
        "legend": asdict(legend) if legend else None,
        "tiles": [build_tile_layer(provider) for provider in tiles],
        "attribution": attribution,
        "language": current_language.get(),
        "labels": {"home": home_label or tr("Show all"), "zoom_in": tr("Zoom in"), "zoom_out": tr("Zoom out")},
    }
