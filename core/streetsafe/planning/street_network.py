"""Linear referencing of stretches along continuous streets, and the named junctions of those streets."""

from bisect import bisect_left, bisect_right
from dataclasses import dataclass

import numpy as np
import pandas as pd
import shapely

from streetsafe.arrays import GeometryArray, IntArray
from streetsafe.spatial import lines

JUNCTION_TOLERANCE_METRES = 30
"""A side street may end this far from a street's line, because only one of two carriageways has stretches."""
MAX_JUNCTION_DISTANCE_METRES = 500
"""A junction further than this from the end of some work does not describe its location."""


@dataclass(frozen=True)
class StreetNetwork:
    positions: pd.DataFrame
    """By stretch id: `street` (a line's index), `from_m` and `to_m` along it, and the midpoint `x`, `y` in Mercator."""
    junctions: dict[int, tuple[list[float], list[str]]]
    """By street index: the ascending offsets of its junctions in metres, and the names of the crossing streets."""

    def has_junction_between(self, street: int, from_m: float, to_m: float) -> bool:
        """Return whether `street` has a junction in the interval of offsets from `from_m` to `to_m`."""
        offsets, _ = self.junctions.get(street, ([], []))
        return bisect_left(offsets, from_m) < bisect_right(offsets, to_m)

    def find_end_junctions(self, street: int, from_m: float, to_m: float) -> list[str]:
        """Return the distinct names of the junctions nearest to `from_m` and to `to_m`, one on each side at most."""
        offsets, names = self.junctions.get(street, ([], []))
        middle_index = bisect_left(offsets, (from_m + to_m) / 2)
        end_names = []
        for end_m, indices in ((from_m, range(middle_index)), (to_m, range(middle_index, len(offsets)))):
            distance, index = min(((abs(offsets[index] - end_m), index) for index in indices), default=(np.inf, 0))
            if distance <= MAX_JUNCTION_DISTANCE_METRES:
                end_names.append(names[index])
        return list(dict.fromkeys(end_names))


def _find_junctions(
    stretch_lines: GeometryArray, names: pd.Series, streets: GeometryArray, street_indices: IntArray
) -> dict[int, tuple[list[float], list[str]]]:
    """Return `StreetNetwork.junctions`. Stretches are compared, because the cost is quadratic in a line's vertices."""
    tolerances = JUNCTION_TOLERANCE_METRES * lines.compute_scale_factors(stretch_lines)
    own, other = shapely.STRtree(stretch_lines).query(stretch_lines, "dwithin", tolerances)
    pairs = pd.DataFrame({"own": own, "other": other, "name": names.array[other]}).assign(
        street=street_indices[own],
        other_street=street_indices[other],
        distance=shapely.distance(stretch_lines[own], stretch_lines[other]),
    )
    pairs = pairs[pairs["name"].notna() & (pairs["name"] != names.array[own])]
    pairs = pairs.sort_values("distance", kind="stable").drop_duplicates(["street", "other_street"])
    connections = shapely.shortest_line(stretch_lines[pairs["own"]], stretch_lines[pairs["other"]])
    junction_offsets = lines.compute_offsets_metres(streets[pairs["street"]], shapely.get_point(connections, 0))
    pairs = pairs.assign(offset=junction_offsets).sort_values(["offset", "name"])
    junctions: dict[int, tuple[list[float], list[str]]] = {}
    for street, offset, name in zip(pairs["street"].tolist(), pairs["offset"].tolist(), pairs["name"], strict=True):
        offsets, crossing_names = junctions.setdefault(street, ([], []))
        offsets.append(offset)
        crossing_names.append(name)
    return junctions


def build_street_network(stretches: pd.DataFrame) -> StreetNetwork:
    """Return the network of `stretches`, which has `name` and `shape` (WGS 84) and is indexed by stretch id."""
    if stretches.empty:
        return StreetNetwork(pd.DataFrame(columns=["street", "from_m", "to_m", "x", "y"], dtype=float), {})
    stretch_lines = lines.project_to_mercator(stretches["shape"].to_numpy())
    groups = pd.factorize(stretches["name"], use_na_sentinel=False)[0]
    streets = lines.merge_lines(stretch_lines, groups)["line"].to_numpy()
    midpoints = lines.interpolate_points(stretch_lines, 0.5)
    street_indices = lines.find_nearest(midpoints, streets, 1)
    offsets = lines.compute_offsets_metres(streets[street_indices], midpoints)
    half_lengths = lines.compute_lengths_metres(stretch_lines) / 2
    positions = pd.DataFrame({"street": street_indices}, stretches.index).assign(
        from_m=offsets - half_lengths,
        to_m=offsets + half_lengths,
        x=shapely.get_x(midpoints),
        y=shapely.get_y(midpoints),
    )
    return StreetNetwork(positions, _find_junctions(stretch_lines, stretches["name"], streets, street_indices))
