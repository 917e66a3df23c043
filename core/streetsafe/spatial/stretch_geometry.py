"""Builds stretch geometry by splitting roads or tracing through photo locations. Geometries are in Mercator."""

import numpy as np
import pandas as pd
import shapely
from scipy.sparse import coo_array
from scipy.sparse.csgraph import minimum_spanning_tree
from scipy.spatial import KDTree

from streetsafe.arrays import FloatArray, GeometryArray, IntArray
from streetsafe.spatial import lines

MAX_STRETCH_METRES = 200
"""A longer street is split into equal pieces, each at least half this length."""
SAME_STREET_METRES = 25
"""Lines that stay within this distance are one street. It is also the vertex spacing of a traced line."""
MAX_SNAP_DISTANCE_METRES = 2 * SAME_STREET_METRES
"""Maximum distance from a photo to its stretch. It allows for wide roads and phone GPS error."""
MAX_LINK_METRES = 120
"""Maximum distance between two photos that a traced line connects."""
ISOLATED_STRETCH_METRES = 20
"""Length of the stretch at a photo without neighbours."""


def _split_into_stretches(shapes: GeometryArray, names: pd.Series) -> pd.DataFrame:
    """Return `shape` and `name` of the stretches built from the lines `shapes`, in order along each street."""
    groups, group_names = pd.factorize(names, use_na_sentinel=False)
    streets = lines.merge_lines(shapes, groups)
    pieces = lines.split_lines(streets["line"].to_numpy(), MAX_STRETCH_METRES)
    piece_groups = streets["group"].to_numpy()[pieces["line"]]
    table = pd.DataFrame({"shape": pieces["piece"], "name": pd.array(group_names, "str").take(piece_groups)})
    # A service road with no name is part of the street beside it.
    piece_groups = np.where(table["name"].isna(), -1, piece_groups)
    return table[
        ~lines.find_parallel_duplicates(
            table["shape"].to_numpy(), pieces["line"].to_numpy(), piece_groups, SAME_STREET_METRES
        )
    ]


def build_stretches_from_roads(names: pd.Series, roads: GeometryArray) -> pd.DataFrame:
    """Return the `name`, the `number` along its street, and the `shape` of each stretch of some roads."""
    parts, road_indices = shapely.get_parts(roads, return_index=True)
    has_length = lines.compute_lengths_metres(parts) > 1
    if not has_length.any():
        return pd.DataFrame(columns=["name", "number", "shape"])
    table = _split_into_stretches(parts[has_length], names.mask(names == "").iloc[road_indices[has_length]])
    return table.assign(number=table.groupby("name").cumcount() + 1)


def _select_vertices(positions: FloatArray, scale_factors: FloatArray) -> IntArray:
    """Return the indices of `positions` that are not within `SAME_STREET_METRES` of an earlier selected one."""
    tree = KDTree(positions)
    is_covered = np.zeros(len(positions), bool)
    vertex_indices = []
    for index in range(len(positions)):
        if not is_covered[index]:
            vertex_indices.append(index)
            is_covered[tree.query_ball_point(positions[index], SAME_STREET_METRES * scale_factors[index])] = True
    return np.array(vertex_indices)


def _build_spanning_tree(positions: FloatArray, scale_factors: FloatArray) -> IntArray:
    """Return the minimum spanning tree of `positions`, with shape (edges, 2). Consecutive positions cost less."""
    first, second = KDTree(positions).query_pairs(MAX_LINK_METRES * scale_factors.max(), output_type="ndarray").T
    distances_metres = np.linalg.norm(positions[first] - positions[second], axis=1) / scale_factors[first]
    # With a factor below 0.8, an edge could skip a position between its endpoints.
    costs = np.where(second == first + 1, 0.8 * distances_metres, distances_metres)
    is_linkable = distances_metres <= MAX_LINK_METRES
    graph = coo_array((costs[is_linkable], (first[is_linkable], second[is_linkable])), (len(positions), len(positions)))
    return np.column_stack(minimum_spanning_tree(graph).nonzero())


def build_stretches_from_photos(points: GeometryArray, headings: FloatArray) -> GeometryArray:
    """Return stretches that pass within twice `SAME_STREET_METRES` of all `points`, given in capture order."""
    positions = shapely.get_coordinates(points)
    scale_factors = lines.compute_scale_factors(points)
    vertex_indices = _select_vertices(positions, scale_factors)
    edges = vertex_indices[_build_spanning_tree(positions[vertex_indices], scale_factors[vertex_indices])]
    isolated_indices = np.setdiff1d(vertex_indices, edges)
    angles = np.radians(np.nan_to_num(headings[isolated_indices]))
    half_vectors = (
        np.column_stack([np.sin(angles), np.cos(angles)])
        * scale_factors[isolated_indices, None]
        * ISOLATED_STRETCH_METRES
        / 2
    )
    endpoints = np.concatenate(
        [
            positions[edges],
            np.stack([positions[isolated_indices] - half_vectors, positions[isolated_indices] + half_vectors], axis=1),
        ]
    )
    return _split_into_stretches(shapely.linestrings(endpoints), pd.Series(np.nan, range(len(endpoints)), "str"))[
        "shape"
    ].to_numpy()


def match_replacement_stretches(old_lines: GeometryArray, new_lines: GeometryArray) -> IntArray:
    """Return the index in `new_lines` at the midpoint of each of `old_lines`, or -1 if none overlaps it."""
    start_matches, middle_matches, end_matches = (
        lines.find_nearest(lines.interpolate_points(old_lines, fraction), new_lines, SAME_STREET_METRES)
        for fraction in (0.3, 0.5, 0.7)
    )
    return np.where((start_matches >= 0) & (end_matches >= 0), middle_matches, -1)
