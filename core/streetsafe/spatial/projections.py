"""Map projections from WGS 84 degrees to metres: earth-centred coordinates, UTM zones and a planar CRS.

A UTM zone is accurate for one city, but wrong or undefined far from it. A study may cover many cities, or contain a
photo with a wrong position, so no single zone is used for everything:

- Distances between points use `project_to_earth_centred`, which is valid everywhere.
- Lengths of shapes, and distances to shapes, use `project_by_utm_zone` or `project_with_neighbours`.
- A plot or a grid, which needs a single plane, uses `select_planar_crs`.

geopandas and pyproj are imported lazily, because scoring photos and opening the map need neither.
"""

from collections.abc import Iterator
from functools import lru_cache
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
import shapely
from numpy.typing import ArrayLike

from streetsafe.arrays import FloatArray, GeometryArray

if TYPE_CHECKING:
    from geopandas import GeoSeries
    from pyproj import CRS

WGS84 = "EPSG:4326"
WEB_MERCATOR = "EPSG:3857"
"""The projection of the web map. It is conformal, but its units are true metres only at the equator."""
EARTH_CENTRED = "EPSG:4978"
ZONE_DEGREES = 6
"""The width of a UTM zone, in degrees of longitude."""
NEIGHBOUR_DEGREES = 0.1
"""Search margin of `project_with_neighbours`. It exceeds 1 km at every latitude that UTM covers."""


def create_geoseries(shapes: GeometryArray) -> GeoSeries:
    """Return shapes as a GeoSeries in WGS 84, indexed by their position in `shapes`."""
    from geopandas import GeoSeries

    return GeoSeries(shapes, crs=WGS84)


def create_points(table: pd.DataFrame) -> GeometryArray:
    """Return a shapely point for each row of a table that has `lon` and `lat`."""
    return shapely.points(table[["lon", "lat"]].to_numpy(float))


def project_to_earth_centred(lon: ArrayLike, lat: ArrayLike) -> FloatArray:
    """Return earth-centred (ECEF) x, y and z in metres, with shape (points, 3).

    Up to 100 km, the Euclidean distance between two rows is within about a metre of the geodesic distance.
    """
    from pyproj import Transformer

    # A GeoSeries would make an object for each point, which takes seconds for the largest plans.
    transformer = Transformer.from_crs(WGS84, EARTH_CENTRED, always_xy=True)
    heights = np.zeros(np.size(lon))
    return np.column_stack(transformer.transform(np.asarray(lon, float), np.asarray(lat, float), heights))


@lru_cache(maxsize=256)
def _find_utm_crs_at(lon: float, lat: float) -> CRS:
    """Return the UTM zone of a position. The result is cached because each lookup takes 50 ms."""
    # Beyond the range that UTM covers, such as near the poles, the nearest zone is used.
    position = shapely.Point(np.clip(lon, -179.5, 179.5), np.clip(lat, -79.5, 83.5))
    return create_geoseries(np.array([position])).estimate_utm_crs()


def _find_utm_crs(shapes: GeoSeries) -> CRS:
    """Return the UTM zone at the centre of the bounding box of `shapes`."""
    west, south, east, north = shapes.total_bounds
    # The centre of a square of one degree is never on the edge of a zone, and nearby calls share it.
    lon = np.floor((west + east) / 2) + 0.5
    lat = np.floor((south + north) / 2) + 0.5
    return _find_utm_crs_at(lon, lat)


def _group_by_utm_zone(shapes: GeometryArray) -> Iterator[GeoSeries]:
    """Yield the shapes of each UTM zone, still in WGS 84. A shape belongs to the zone that its middle is in."""
    bounds = shapely.bounds(shapes)
    zones = (bounds[:, 0] + bounds[:, 2]) / 2 // ZONE_DEGREES
    for _, group in create_geoseries(shapes).groupby(zones):
        yield group


def project_by_utm_zone(shapes: GeometryArray) -> Iterator[GeoSeries]:
    """Yield the shapes of each UTM zone, in that zone's metres and indexed by their position in `shapes`."""
    for group in _group_by_utm_zone(shapes):
        yield group.to_crs(_find_utm_crs(group))


def project_with_neighbours(
    shapes: GeometryArray, other_shapes: GeometryArray
) -> Iterator[tuple[GeoSeries, GeoSeries]]:
    """Yield the `shapes` of each UTM zone with the nearby `other_shapes`, both projected to that zone.

    All `other_shapes` within 1 km are included, even from an adjacent zone. A zone without neighbours is skipped. Each
    series is indexed by position in its source array.
    """
    candidates = create_geoseries(other_shapes)
    for group in _group_by_utm_zone(shapes):
        search_box = shapely.box(*(group.total_bounds + NEIGHBOUR_DEGREES * np.array([-1, -1, 1, 1])))
        neighbours = candidates[candidates.intersects(search_box)]
        if len(neighbours):
            crs = _find_utm_crs(group)
            yield group.to_crs(crs), neighbours.to_crs(crs)


def find_pairs_within(shapes: GeometryArray, other_shapes: GeometryArray, max_distance_metres: float) -> pd.DataFrame:
    """Return the indices, `shape` and `other`, of every pair within `max_distance_metres` (at most 1 km)."""
    pairs = [np.empty((0, 2), int)]
    for group, neighbours in project_with_neighbours(shapes, other_shapes):
        group_indices, neighbour_indices = neighbours.sindex.query(
            group, predicate="dwithin", distance=max_distance_metres
        )
        pairs.append(np.column_stack([group.index[group_indices], neighbours.index[neighbour_indices]]))
    return pd.DataFrame(np.concatenate(pairs), columns=["shape", "other"])


def select_planar_crs(shapes: GeoSeries) -> CRS:
    """Return one projected CRS, in metres, that covers all `shapes` (WGS 84).

    This is their UTM zone or, if they span more than one zone width, an equirectangular projection with true scale at
    their median latitude.
    """
    from pyproj import CRS

    west, _, east, _ = shapes.total_bounds
    if east - west <= ZONE_DEGREES:
        return _find_utm_crs(shapes)
    latitude = np.nanmedian(shapes.bounds[["miny", "maxy"]])
    return CRS(proj="eqc", lat_ts=float(latitude), datum="WGS84")
