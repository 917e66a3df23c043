"""Merges, splits and compares lines. Geometries are in Mercator (`project_to_mercator`), lengths in metres.

Mercator is conformal everywhere, so one projection serves a multi-city study without zone boundaries.
"""

from functools import cache
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
import shapely

from streetsafe.arrays import FloatArray, GeometryArray, IntArray

if TYPE_CHECKING:
    from pyproj import Transformer

EARTH_RADIUS_METRES = 6_378_137
MAX_LATITUDE = 85
MAX_TURN_DEGREES = 50
"""A street ends at a junction if it turns by more than this angle."""


@cache
def _get_mercator_transformer() -> Transformer:
    from pyproj import Transformer

    return Transformer.from_pipeline("+proj=merc +ellps=WGS84")


def project_to_mercator(shapes: GeometryArray) -> GeometryArray:
    """Project `shapes` from WGS 84 to Mercator."""

    def project_coordinates(lon: FloatArray, lat: FloatArray) -> tuple[FloatArray, FloatArray]:
        return _get_mercator_transformer().transform(lon, lat.clip(-MAX_LATITUDE, MAX_LATITUDE))

    return shapely.transform(shapes, project_coordinates, interleaved=False)


def project_to_wgs84(shapes: GeometryArray) -> GeometryArray:
    """Project `shapes` from Mercator to WGS 84."""
    return shapely.transform(
        shapes, lambda x, y: _get_mercator_transformer().transform(x, y, direction="INVERSE"), interleaved=False
    )


def compute_scale_factors(shapes: GeometryArray) -> FloatArray:
    """Return the Mercator units per ground metre at each shape, to within 0.1%."""
    bounds = shapely.bounds(shapes)
    return np.cosh((bounds[:, 1] + bounds[:, 3]) / 2 / EARTH_RADIUS_METRES)


def compute_lengths_metres(lines: GeometryArray) -> FloatArray:
    """Return the ground length of each line."""
    return shapely.length(lines) / compute_scale_factors(lines)


def interpolate_points(lines: GeometryArray, fraction: float) -> GeometryArray:
    """Return the point at `fraction` (0 to 1) of each line's length."""
    return shapely.line_interpolate_point(lines, fraction, normalized=True)


def compute_offsets_metres(lines: GeometryArray, points: GeometryArray) -> FloatArray:
    """Return the distance along each of `lines` from its start to the corresponding one of `points`."""
    return shapely.line_locate_point(lines, points) / compute_scale_factors(lines)


def find_nearest(shapes: GeometryArray, candidates: GeometryArray, max_distance_metres: float) -> IntArray:
    """Return the index in `candidates` nearest to each shape, or -1 if none is within `max_distance_metres`."""
    # A bounding-box query followed by exact distances takes a third of the time of `STRtree.query_nearest`.
    max_distances = max_distance_metres * compute_scale_factors(candidates)
    boxes = shapely.box(*(shapely.bounds(candidates) + max_distances[:, None] * [-1, -1, 1, 1]).T)
    shape_indices, candidate_indices = shapely.STRtree(boxes).query(shapes)
    distances = shapely.distance(shapes[shape_indices], candidates[candidate_indices])
    min_distances = np.full(len(shapes), np.inf)
    np.minimum.at(min_distances, shape_indices, distances)
    is_nearest = (distances == min_distances[shape_indices]) & (distances <= max_distances[candidate_indices])
    nearest_indices = np.full(len(shapes), -1)
    np.maximum.at(nearest_indices, shape_indices[is_nearest], candidate_indices[is_nearest])
    return nearest_indices


def _pair_endpoints(endpoints: pd.DataFrame) -> IntArray:
    """Return a joint id for each row of `endpoints`. Two endpoints that continue each other share an id."""
    pairs = endpoints.reset_index().merge(endpoints.reset_index(), on="node").query("index_x < index_y")
    turn = np.abs((pairs["bearing_x"] - pairs["bearing_y"]) % 360 - 180)
    is_bend = endpoints["node"].value_counts().reindex(pairs["node"]).to_numpy() == 2
    pairs = pairs.assign(turn=turn)[(turn <= MAX_TURN_DEGREES) | is_bend].sort_values("turn", kind="stable")
    joint_ids = np.arange(len(endpoints))
    paired_endpoints: set[int] = set()
    for first, second in zip(pairs["index_x"], pairs["index_y"], strict=True):
        if first not in paired_endpoints and second not in paired_endpoints:
            joint_ids[second] = first
            paired_endpoints.update((first, second))
    return joint_ids


def merge_lines(lines: GeometryArray, groups: IntArray) -> pd.DataFrame:
    """Merge the lines of each group end to end. Return the columns `line` and `group`, longest first.

    Where more than two lines meet, those with the smallest turn angle are merged. `groups` is zero-based.
    """
    points, line_indices = shapely.get_coordinates(shapely.remove_repeated_points(lines), return_index=True)
    start_indices = np.searchsorted(line_indices, np.arange(len(lines)))
    end_indices = np.append(start_indices[1:], len(points)) - 1
    endpoint_indices = np.concatenate([start_indices, end_indices])
    inward_vectors = points[np.concatenate([start_indices + 1, end_indices - 1])] - points[endpoint_indices]
    points[endpoint_indices] = points[endpoint_indices].round(1)
    endpoints = pd.DataFrame(
        {"x": points[endpoint_indices, 0], "y": points[endpoint_indices, 1], "group": np.tile(groups, 2)}
    )
    endpoints = pd.DataFrame(
        {"node": endpoints.groupby(list(endpoints)).ngroup(), "bearing": np.degrees(np.arctan2(*inward_vectors.T))}
    )
    # GEOS merges lines only where exactly two meet, so the joints of a junction are offset by a millimetre.
    points[endpoint_indices, 0] += (
        pd.Series(_pair_endpoints(endpoints)).groupby(endpoints["node"]).rank(method="dense").to_numpy() / 1000
    )
    order = np.argsort(groups, kind="stable")
    offset_lines = shapely.linestrings(points, indices=line_indices)[order]
    merged = shapely.line_merge(shapely.multilinestrings(offset_lines, indices=groups[order]))
    merged_parts, group = shapely.get_parts(merged, return_index=True)
    longest_first = np.argsort(-compute_lengths_metres(merged_parts), kind="stable")
    return pd.DataFrame({"line": merged_parts[longest_first], "group": group[longest_first]})


def split_lines(lines: GeometryArray, max_length_metres: float) -> pd.DataFrame:
    """Split each line into the fewest equal pieces of at most `max_length_metres`.

    Return the columns `piece` (geometry) and `line` (index in `lines`).
    """
    points, line_indices = shapely.get_coordinates(lines, return_index=True)
    # All lines share one cumulative distance axis, with a gap of 1 between lines.
    step_lengths = np.where(np.diff(line_indices) == 0, np.linalg.norm(np.diff(points, axis=0), axis=1), 1)
    cumulative_lengths = np.concatenate([[0], step_lengths.cumsum()])
    origins = cumulative_lengths[np.searchsorted(line_indices, np.arange(len(lines)))]
    piece_counts = np.ceil(compute_lengths_metres(lines) / max_length_metres).astype(int).clip(1)
    source_lines = np.repeat(np.arange(len(lines)), piece_counts)
    lengths = (shapely.length(lines) / piece_counts)[source_lines]
    starts = origins[source_lines] + lengths * (
        np.arange(len(source_lines)) - np.repeat(piece_counts.cumsum() - piece_counts, piece_counts)
    )
    offsets = np.concatenate([starts, cumulative_lengths, starts + lengths])
    pieces = np.arange(len(source_lines))
    piece_indices = np.concatenate([pieces, np.searchsorted(starts, cumulative_lengths, side="right") - 1, pieces])
    order = np.lexsort([offsets, piece_indices])
    positions = np.column_stack([np.interp(offsets[order], cumulative_lengths, axis) for axis in points.T])
    shapes = shapely.remove_repeated_points(shapely.linestrings(positions, indices=piece_indices[order]), 0.01)
    return pd.DataFrame({"piece": shapes, "line": source_lines})


def find_parallel_duplicates(
    pieces: GeometryArray, line_indices: IntArray, groups: IntArray, max_distance_metres: float
) -> pd.Series:
    """Return whether each piece lies within `max_distance_metres` of earlier lines of its group throughout.

    A second carriageway is such a duplicate. A piece of group -1 is also superseded by every other group.
    """
    fractions = np.linspace(0, 1, 5)
    probes = np.column_stack([interpolate_points(pieces, fraction) for fraction in fractions]).ravel()
    probe_indices, other_indices = shapely.STRtree(pieces).query(
        probes, "dwithin", max_distance_metres * compute_scale_factors(probes)
    )
    piece_indices = probe_indices // len(fractions)
    is_superseded = np.where(
        groups[other_indices] == groups[piece_indices],
        line_indices[other_indices] < line_indices[piece_indices],
        groups[piece_indices] == -1,
    )

    def is_fully_covered(covered_probes: IntArray) -> pd.Series:
        return pd.Series(
            np.bincount(np.unique(covered_probes) // len(fractions), minlength=len(pieces)) == len(fractions)
        )

    # A piece that is itself removable cannot supersede another.
    is_removable = is_fully_covered(probe_indices[is_superseded]).to_numpy()
    return is_fully_covered(probe_indices[is_superseded & ~is_removable[other_indices]])
