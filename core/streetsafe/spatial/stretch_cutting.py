"""The stretches of a set of roads and photos. The result depends on nothing else, such as the order of imports.

A `shape` is in WGS 84 and a `line` in Mercator.
"""

import numpy as np
import pandas as pd

from streetsafe.arrays import GeometryArray
from streetsafe.spatial import lines, stretch_geometry
from streetsafe.spatial.projections import create_points
from streetsafe.spatial.stretch_geometry import MAX_LINK_METRES, MAX_SNAP_DISTANCE_METRES, SAME_STREET_METRES

NEARBY_STREET_RADIUS_METRES = 300
"""An unnamed stretch is labelled with the nearest named street within this radius."""


def cut_roads(roads: pd.DataFrame) -> pd.DataFrame:
    """Return `name`, `number` and `shape` of each stretch of `roads`, which has `name` and `shape`."""
    road_lines = lines.project_to_mercator(roads["shape"].to_numpy())
    stretches = stretch_geometry.build_stretches_from_roads(roads["name"], road_lines)
    return stretches.assign(shape=lines.project_to_wgs84(stretches["shape"].to_numpy()))


def _sort_by_capture_order(photos: pd.DataFrame) -> pd.DataFrame:
    """Sort `photos` by `taken`, then by `name` in natural order, so that 2.jpg precedes 10.jpg."""
    padded_names = photos["name"].str.replace(r"\d+", lambda digits: digits[0].zfill(20), regex=True)
    return photos.assign(padded_name=padded_names).sort_values(["taken", "padded_name", "name"])


def _trace_off_road_photos(photos: pd.DataFrame, road_lines: GeometryArray) -> GeometryArray:
    """Return the lines of new stretches for the `photos` whose `point` is too far from `road_lines` to snap."""
    photos = _sort_by_capture_order(
        photos[lines.find_nearest(photos["point"].to_numpy(), road_lines, SAME_STREET_METRES) < 0]
    )
    points = photos["point"].to_numpy()
    distant_points = points[lines.find_nearest(points, road_lines, MAX_SNAP_DISTANCE_METRES) < 0]
    if not len(distant_points):
        return np.empty(0, object)
    traced_lines = stretch_geometry.build_stretches_from_photos(points, photos["heading"].to_numpy())
    return traced_lines[np.unique(lines.find_nearest(distant_points, traced_lines, MAX_LINK_METRES))]


def _find_nearby_street_names(table: pd.DataFrame) -> pd.Series:
    """Return the name of the nearest named street, for each stretch that has no name and is near one."""
    named = table[table["name"].notna()]
    unnamed = table[table["name"].isna()]
    nearest_indices = lines.find_nearest(
        lines.interpolate_points(unnamed["line"].to_numpy(), 0.5), named["line"].to_numpy(), NEARBY_STREET_RADIUS_METRES
    )
    return pd.Series(
        named["name"].to_numpy()[nearest_indices[nearest_indices >= 0]], unnamed.index[nearest_indices >= 0], "str"
    )


def build_stretches(road_stretches: pd.DataFrame, photos: pd.DataFrame) -> pd.DataFrame:
    """Return `road_stretches`, as from `cut_roads`, and the stretches traced through off-road `photos`.

    `photos` has `name`, `lat`, `lon`, `heading` and `taken`. The result has the additional columns `line` and `near`.
    Stretches with photos come first: an unnamed stretch is labelled with its id, so these get the lowest new ids.
    """
    points = lines.project_to_mercator(create_points(photos))
    road_lines = lines.project_to_mercator(road_stretches["shape"].to_numpy())
    traced_lines = _trace_off_road_photos(photos.assign(point=points), road_lines)
    traced_stretches = pd.DataFrame({"shape": lines.project_to_wgs84(traced_lines), "line": traced_lines})
    table = pd.concat([road_stretches.assign(line=road_lines), traced_stretches], ignore_index=True)
    has_photos = table.index.isin(lines.find_nearest(points, table["line"].to_numpy(), MAX_SNAP_DISTANCE_METRES))
    return table.assign(near=_find_nearby_street_names(table)).iloc[np.argsort(~has_photos, kind="stable")]
