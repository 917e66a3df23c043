"""Spatial units for score aggregation: road segments, named streets, H3 hexagons and districts."""

from dataclasses import dataclass

import h3.api.basic_int as h3
import numpy as np
import pandas as pd
import shapely
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from streetsafe.arrays import GeometryArray, IntArray
from streetsafe.spatial import lines, projections

SPOT_DEGREES = 1e-4
"""Photos within one square of about 10 m are views of one spot."""
MAX_ROAD_DISTANCE_METRES = 30
"""A photo within this distance of a road is assigned to it."""
MAX_STREET_GAP_METRES = 200
"""Roads with the same name are different streets if they are more than this many metres apart."""
BORDER_TOLERANCE_DEGREES = 1e-7
"""A spot that is this close to a district (about 1 cm) counts as inside it."""
H3_RESOLUTIONS = (9, 8, 7, 6)
"""The H3 resolutions that are tried. They give hexagons about 350 m, 900 m, 2.4 km and 6.5 km across."""


@dataclass(frozen=True)
class SpatialUnits:
    """Streets or areas, and the assignment of spots to them."""

    table: pd.DataFrame
    """`name` and `shape`, with a zero-based index."""
    unit_indices: IntArray
    """The row of `table` for each spot, or -1."""


def assign_spot_ids(photos: pd.DataFrame) -> pd.Series:
    """Return the zero-based spot id of each photo, with the index of `photos`."""
    return (photos[["lat", "lon"]] / SPOT_DEGREES).round().groupby(["lat", "lon"]).ngroup()


def assign_block_ids(photos: pd.DataFrame) -> pd.Series:
    """Return the id of each photo's grid cell of about 100 m. Frames within that distance are often correlated."""
    return (photos[["lat", "lon"]] / (10 * SPOT_DEGREES)).round().groupby(["lat", "lon"]).ngroup()


def find_nearest_shapes(spots: pd.DataFrame, shapes: GeometryArray, max_distance_metres: float) -> IntArray:
    """Return the index in `shapes` nearest to each spot, or -1 if none is within `max_distance_metres`.

    `spots` has `lat` and `lon`. `max_distance_metres` is at most 1,000.
    """
    nearest_indices = np.full(len(spots), -1)
    for points, neighbours in projections.project_with_neighbours(projections.create_points(spots), shapes):
        point_indices, neighbour_indices = neighbours.sindex.nearest(
            points, return_all=False, max_distance=max_distance_metres
        )
        nearest_indices[points.index[point_indices]] = neighbours.index[neighbour_indices]
    return nearest_indices


def build_segment_units(spots: pd.DataFrame, roads: pd.DataFrame) -> SpatialUnits:
    """Return each road as a unit. A spot is assigned to the nearest road within `MAX_ROAD_DISTANCE_METRES`."""
    return SpatialUnits(
        roads[["name", "shape"]], find_nearest_shapes(spots, roads["shape"].to_numpy(), MAX_ROAD_DISTANCE_METRES)
    )


def build_district_units(spots: pd.DataFrame, shapes: pd.DataFrame) -> SpatialUnits:
    """Return each district as a unit. A spot belongs to the district that contains it."""
    # Whether a point is inside a polygon does not depend on distances, so nothing is projected.
    tree = shapely.STRtree(shapes["shape"].to_numpy())
    spot_indices, district_indices = tree.query_nearest(
        projections.create_points(spots), BORDER_TOLERANCE_DEGREES, all_matches=False
    )
    unit_indices = np.full(len(spots), -1)
    unit_indices[spot_indices] = district_indices
    return SpatialUnits(shapes[["name", "shape"]], unit_indices)


def build_street_units(spots: pd.DataFrame, roads: pd.DataFrame) -> SpatialUnits:
    """Return streets as units. A street joins the segments that have the same name and are near each other.

    A segment with no name is a street by itself.
    """
    shapes = roads["shape"].to_numpy()
    name_codes, _ = pd.factorize(roads["name"])
    first, second = projections.find_pairs_within(shapes, shapes, MAX_STREET_GAP_METRES).to_numpy().T
    same_name = (name_codes[first] == name_codes[second]) & (name_codes[first] >= 0)
    adjacency = coo_array((np.ones(same_name.sum()), (first[same_name], second[same_name])), (len(roads), len(roads)))
    _, street_indices = connected_components(adjacency)
    order = np.argsort(street_indices, kind="stable")
    table = roads.groupby(street_indices)[["name"]].first()
    table["shape"] = shapely.multilinestrings(shapes[order], indices=street_indices[order])
    segment_indices = build_segment_units(spots, roads).unit_indices
    return SpatialUnits(table, np.where(segment_indices >= 0, street_indices[segment_indices], -1))


def build_hexagon_units(spots: pd.DataFrame) -> SpatialUnits:
    """Return the hexagons that contain a spot, as units whose `name` is the H3 index.

    The size is the smallest at which at least half of the hexagons contain two or more spots.
    """
    locations = list(zip(spots["lat"].tolist(), spots["lon"].tolist(), strict=True))
    for resolution in H3_RESOLUTIONS:
        spot_cells = [h3.latlng_to_cell(lat, lon, resolution) for lat, lon in locations]
        cells, unit_indices, counts = np.unique(np.array(spot_cells, np.int64), return_inverse=True, return_counts=True)
        if len(locations) < 10 or np.median(counts) >= 2:
            break
    shapes = [shapely.polygons(np.array(h3.cell_to_boundary(cell))[:, ::-1]) for cell in cells.tolist()]
    names = pd.Series([h3.int_to_str(cell) for cell in cells.tolist()], dtype="str")
    return SpatialUnits(pd.DataFrame({"name": names, "shape": pd.Series(shapes, dtype=object)}), unit_indices)


def find_hexagon_neighbours(names: pd.Series) -> dict[int, list[int]]:
    """Return the hexagons that touch each hexagon. All are given as positions in `names`, which holds H3 indexes."""
    index_by_cell = {h3.str_to_int(name): index for index, name in enumerate(names)}
    return {
        index: [index_by_cell[neighbour] for neighbour in h3.grid_ring(cell, 1) if neighbour in index_by_cell]
        for cell, index in index_by_cell.items()
    }


def find_nearest_row(table: pd.DataFrame, lat: float, lon: float) -> int:
    """Return the index label of the row of `table` nearest to a map click at `lat`, `lon`.

    A row's location is its `shape` or, if there is no such column, its `lat` and `lon`.
    """
    if "shape" in table:
        # In the map's own projection, the nearest shape is the one that looks nearest on the screen.
        click = lines.project_to_mercator(shapely.points([[lon, lat]]))
        distances = shapely.distance(lines.project_to_mercator(table["shape"].to_numpy()), click)
    else:
        offsets = projections.project_to_earth_centred(
            table["lon"], table["lat"]
        ) - projections.project_to_earth_centred([lon], [lat])
        distances = np.linalg.norm(offsets, axis=1)
    return int(table.index[np.nanargmin(distances)])
