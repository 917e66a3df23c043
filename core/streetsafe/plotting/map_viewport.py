"""Viewport of a static map, projection from WGS 84 to canvas coordinates, and spatial outlier removal."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import shapely

from streetsafe.arrays import BoolArray, FloatArray, GeometryArray
from streetsafe.geolocation import METRES_PER_DEGREE

MIN_SPAN_METRES = 300
"""Minimum extent of a map, even of a single point."""
MARGIN_MM = 9
"""Padding between the geometries and the edge of the map."""
MIN_INLIER_FRACTION = 0.75
OUTLIER_DISTANCE_FACTOR = 2


def _compute_metres_per_degree(lat: float) -> FloatArray:
    """Return the metres in a degree of longitude and in a degree of latitude."""
    return METRES_PER_DEGREE * np.array([np.cos(np.radians(lat)), 1])


def drop_outliers(points: pd.DataFrame) -> pd.DataFrame:
    """Return `points` (columns `lon` and `lat`) without spatial outliers.

    Points are sorted by distance from the median. After the nearest `MIN_INLIER_FRACTION`, the outliers start at the
    first distance above `OUTLIER_DISTANCE_FACTOR` times the previous one plus `MIN_SPAN_METRES`.
    """
    coordinates = points[["lon", "lat"]].to_numpy(float)
    centre = np.median(coordinates, axis=0)
    distances = np.linalg.norm((coordinates - centre) * _compute_metres_per_degree(centre[1]), axis=1)
    outer_distances = np.sort(distances)[max(0, int(MIN_INLIER_FRACTION * len(distances)) - 1) :]
    gap_indices = np.flatnonzero(outer_distances[1:] > OUTLIER_DISTANCE_FACTOR * outer_distances[:-1] + MIN_SPAN_METRES)
    return points[distances <= outer_distances[gap_indices[0]]] if len(gap_indices) else points


@dataclass(frozen=True)
class MapViewport:
    """A north-up viewport centred on `lon`, `lat`. Canvas coordinates are millimetres from the top left corner."""

    lon: float
    lat: float
    metres_per_mm: float
    width: float
    height: float

    @property
    def _mm_per_degree(self) -> FloatArray:
        return _compute_metres_per_degree(self.lat) * [1, -1] / self.metres_per_mm

    def project_to_canvas(self, coordinates: FloatArray) -> FloatArray:
        """Return canvas x and y for `coordinates`, longitudes and latitudes of shape (points, 2)."""
        return (coordinates - [self.lon, self.lat]) * self._mm_per_degree + [self.width / 2, self.height / 2]

    @property
    def bounding_box(self) -> shapely.Polygon:
        """The extent of the viewport, in WGS 84."""
        east, south = np.array([self.width, self.height]) / 2 / self._mm_per_degree
        return shapely.box(self.lon - east, self.lat + south, self.lon + east, self.lat - south)

    def intersects_shapes(self, shapes: GeometryArray) -> BoolArray:
        """Return whether each of `shapes` (WGS 84) intersects the viewport."""
        return shapely.intersects(self.bounding_box, shapes)


def fit_viewport(
    shapes: GeometryArray, width: float, height_range: tuple[float, float], min_span_metres: float = MIN_SPAN_METRES
) -> MapViewport:
    """Return the smallest viewport that contains `shapes` (WGS 84) and spans `min_span_metres` on each axis.

    It is `width` millimetres wide. Its height fits the shapes, clamped to `height_range` (min, max).
    """
    west, south, east, north = shapely.total_bounds(shapes)
    lat = (south + north) / 2
    spans = np.maximum(np.array([east - west, north - south]) * _compute_metres_per_degree(lat), min_span_metres)
    metres_per_mm = float(np.max(spans / (np.array([width, height_range[1]]) - 2 * MARGIN_MM)))
    height = float(np.clip(spans[1] / metres_per_mm + 4 * MARGIN_MM, *height_range))
    return MapViewport((west + east) / 2, lat, metres_per_mm, width, height)
