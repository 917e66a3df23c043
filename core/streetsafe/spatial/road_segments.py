"""Builds junction-to-junction road segments from OpenStreetMap ways."""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby, pairwise
from typing import Any

import numpy as np
import pandas as pd
import shapely

from streetsafe.spatial.road_attributes import ROAD_ATTRIBUTES, convert_osm_tags

Edge = frozenset[tuple[float, ...]]
"""The positions of two consecutive nodes. Edges are undirected, which removes duplicates."""
OsmTags = Mapping[str, str]


def _split_at_structures(segment: shapely.LineString, tags_by_edge: Mapping[Edge, OsmTags]) -> Iterator[dict[str, Any]]:
    """Yield a row for each part of `segment` that is wholly a bridge, a tunnel or neither."""
    edges = [(edge, tags_by_edge[frozenset(edge)]) for edge in pairwise(segment.coords)]
    name = min(filter(None, (tags.get("name") for _, tags in edges)), default=None)
    for _, group in groupby(edges, lambda item: (item[1].get("bridge", "no"), item[1].get("tunnel", "no"))):
        part = list(group)
        lengths: defaultdict[tuple[tuple[str, str], ...], float] = defaultdict(float)
        for edge, tags in part:
            lengths[tuple(convert_osm_tags(tags).items())] += math.dist(*edge)
        shape = shapely.LineString([part[0][0][0], *(end for (_, end), _ in part)])
        yield {"name": name, "shape": shape, **dict(max(lengths, key=lengths.__getitem__))}


def build_road_segments(elements: Sequence[dict[str, Any]], area: shapely.Geometry) -> pd.DataFrame:
    """Return `name`, `shape` (WGS 84) and `ROAD_ATTRIBUTES` of the segments that Overpass's elements form in `area`.

    A segment of several ways gets the alphabetically first of their names, and the attributes of most of its length.
    A bridge or a tunnel is a segment of its own.
    """
    positions = {node["id"]: (node["lon"], node["lat"]) for node in elements if node["type"] == "node"}
    tags_by_edge: dict[Edge, OsmTags] = {
        frozenset(endpoints): way.get("tags", {})
        for way in elements
        if way["type"] == "way"
        for endpoints in pairwise(positions[node] for node in way["nodes"])
        if endpoints[0] != endpoints[1]
    }
    edges = shapely.linestrings(np.reshape([sorted(endpoints) for endpoints in tags_by_edge], (-1, 2, 2)))
    shapely.prepare(area)
    edges_in_area = edges[shapely.intersects(area, edges)]
    # Lines are merged only where exactly two meet.
    segments = shapely.get_parts(shapely.line_merge(shapely.multilinestrings(edges_in_area)))
    rows = [row for segment in segments for row in _split_at_structures(segment, tags_by_edge)]
    return pd.DataFrame(rows, columns=["name", "shape", *ROAD_ATTRIBUTES]).astype({"name": "str"})
