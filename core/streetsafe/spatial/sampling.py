"""Spatial sampling: evenly spaced points over an area or along roads, and farthest-point subsets."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
import shapely
from scipy.spatial import KDTree

from streetsafe.arrays import FloatArray, GeometryArray, IntArray
from streetsafe.errors import InputError
from streetsafe.i18n import Message
from streetsafe.spatial import projections

if TYPE_CHECKING:
    from geopandas import GeoSeries

MAX_POINTS = 2_000_000
HEADING_OFFSET_METRES = 2
"""A road's heading at a point is the bearing from this distance behind the point to this distance ahead."""


def sample_farthest_points(
    lon: FloatArray, lat: FloatArray, count: int, existing_points: tuple[FloatArray, FloatArray] | None = None
) -> IntArray:
    """Return the indices in `lon` and `lat` of up to `count` points, by greedy farthest-point sampling.

    `existing_points` contains the longitudes and latitudes of points that count as already selected.
    """
    if count >= len(lon) or not count:
        return np.arange(min(count, len(lon)))
    # A regular grid has many tied distances. Without jitter, one corner would be filled first.
    noise = np.random.default_rng(0).normal(0, 0.2, (len(lon), 3))
    points = projections.project_to_earth_centred(lon, lat) + noise
    tree = KDTree(points)
    selected_indices = np.empty(count, int)
    distances = (
        KDTree(projections.project_to_earth_centred(*existing_points)).query(points)[0]
        if existing_points
        else np.full(len(points), np.inf)
    )
    for step in range(count):
        farthest_index = distances.argmax()
        selected_indices[step] = farthest_index
        # This point had the greatest distance, so only points within that distance of it need an update.
        nearby_indices = np.array(tree.query_ball_point(points[farthest_index], min(distances[farthest_index], 1e8)))
        distances[nearby_indices] = np.minimum(
            distances[nearby_indices], np.linalg.norm(points[nearby_indices] - points[farthest_index], axis=1)
        )
        distances[farthest_index] = -1
    return selected_indices


def _validate_point_count(point_count: float) -> None:
    if point_count > MAX_POINTS:
        raise InputError(
            Message(
                "These settings would create more than {max_points:,} points. Choose a wider spacing or a smaller "
                "area.",
                max_points=MAX_POINTS,
            )
        )


def _interpolate_locations(lines: GeoSeries, offsets: FloatArray) -> pd.DataFrame:
    """Return `lat`, `lon` and `heading` at `offsets` along projected `lines`, with the index of `lines`."""
    from pyproj import Geod, Transformer

    transformer = Transformer.from_crs(lines.crs, projections.WGS84, always_xy=True)

    def interpolate_position(delta: float) -> tuple[FloatArray, FloatArray]:
        points = shapely.line_interpolate_point(lines.to_numpy(), np.maximum(0, offsets + delta))
        return transformer.transform(*shapely.get_coordinates(points).T)

    lon, lat = interpolate_position(0)
    # The heading is measured on the globe, because north on a UTM grid differs from true north by up to 3°.
    heading, _, _ = Geod(ellps="WGS84").inv(
        *interpolate_position(-HEADING_OFFSET_METRES), *interpolate_position(HEADING_OFFSET_METRES)
    )
    return pd.DataFrame({"lat": lat, "lon": lon, "heading": np.round(heading) % 360}, lines.index)


def sample_along_roads(roads: GeometryArray, spacing_metres: float) -> pd.DataFrame:
    """Return `lat`, `lon` and `heading` for points about `spacing_metres` apart along `roads`.

    The heading is the road's direction, in degrees clockwise from north. Every road gets at least one point.
    """
    zone_samples = []
    point_count = 0
    for lines in projections.project_by_utm_zone(roads):
        lengths = lines.length.to_numpy()
        counts = np.maximum(1, np.round(lengths / spacing_metres)).astype(int)
        point_count += counts.sum()
        _validate_point_count(point_count)
        line_indices = np.repeat(np.arange(len(lines)), counts)
        index_on_line = np.arange(counts.sum()) - np.repeat(counts.cumsum() - counts, counts)
        offsets = (index_on_line + 0.5) * (lengths / counts)[line_indices]
        zone_samples.append(_interpolate_locations(lines.iloc[line_indices], offsets))
    return pd.concat(zone_samples).sort_index(kind="stable").reset_index(drop=True)


def snap_to_roads(points: pd.DataFrame, roads: GeometryArray) -> pd.DataFrame:
    """Return `lat`, `lon` and `heading` of the nearest road location to each point, with the index of `points`."""
    # The nearest road may be at any distance, so one projection must cover everything. No lengths are needed, and
    # Mercator is conformal, which preserves the nearest location.
    lines = projections.create_geoseries(roads).to_crs(projections.WEB_MERCATOR)
    projected_points = projections.create_geoseries(projections.create_points(points)).to_crs(projections.WEB_MERCATOR)
    _, nearest_indices = lines.sindex.nearest(projected_points, return_all=False)
    nearest_lines = lines.iloc[nearest_indices]
    offsets = nearest_lines.project(projected_points, align=False).to_numpy()
    return _interpolate_locations(nearest_lines, offsets).set_axis(points.index)


def clip_lines(lines: GeometryArray, area: shapely.Geometry) -> GeometryArray:
    """Return the parts of `lines` that are inside `area`."""
    shapely.prepare(area)
    is_contained = shapely.contains(area, lines)
    crossing_lines = lines[~is_contained & shapely.intersects(area, lines)]
    parts = shapely.get_parts(shapely.intersection(crossing_lines, area))
    return np.concatenate([lines[is_contained], parts[shapely.length(parts) > 0]])


def compute_covered_area(
    points: pd.DataFrame, buffer_metres: float, inset_metres: float, margin_metres: float
) -> shapely.Geometry:
    """Return the interior of the area that `points` cover, in WGS 84.

    The points are buffered by `buffer_metres` and the result is eroded by `inset_metres`. A circle with radius
    `margin_metres` is then added around each point.
    """
    multipoint = projections.create_geoseries(np.array([shapely.multipoints(projections.create_points(points))]))
    multipoint = multipoint.to_crs(projections.select_planar_crs(multipoint))
    interior = multipoint.buffer(buffer_metres).buffer(-inset_metres)
    return interior.union(multipoint.buffer(margin_metres)).to_crs(projections.WGS84).iloc[0]


def sample_grid(area: shapely.Geometry, spacing_metres: float) -> pd.DataFrame:
    """Return `lat` and `lon` of the points of a square grid with `spacing_metres` that are inside `area`."""
    from pyproj import Transformer

    outline = projections.create_geoseries(np.array([area]))
    crs = projections.select_planar_crs(outline)
    # An edge that is straight in degrees is curved in UTM, so long edges are divided before they are projected.
    west, south, east, north = projections.create_geoseries(shapely.segmentize([area], 0.05)).to_crs(crs).total_bounds
    _validate_point_count((east - west) * (north - south) / spacing_metres**2)
    x, y = np.meshgrid(
        np.arange(west, east, spacing_metres) + spacing_metres / 2,
        np.arange(south, north, spacing_metres) + spacing_metres / 2,
    )
    lon, lat = Transformer.from_crs(crs, projections.WGS84, always_xy=True).transform(x.ravel(), y.ravel())
    is_inside = shapely.contains_xy(area, lon, lat)
    return pd.DataFrame({"lat": lat[is_inside], "lon": lon[is_inside]})
