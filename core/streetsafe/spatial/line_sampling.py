"""Sampling of lines, to relate stored geometry to the current stretches. Geometries are in Mercator."""

import numpy as np
import pandas as pd
import shapely

from streetsafe.arrays import FloatArray, GeometryArray, IntArray
from streetsafe.spatial import lines

SAMPLE_SPACING_METRES = 10


def _enumerate_repeats(counts: IntArray) -> tuple[IntArray, IntArray]:
    """Return each index of `counts` repeated by its count, and the zero-based number of each repeat."""
    indices = np.repeat(np.arange(len(counts)), counts)
    return indices, np.arange(len(indices)) - np.repeat(counts.cumsum() - counts, counts)


def sample_shapes(shapes: GeometryArray, spacing_metres: float = SAMPLE_SPACING_METRES) -> pd.DataFrame:
    """Return `source` (index in `shapes`) and `point` of samples along each line. A point is its own only sample.

    Samples lie at the centres of equal pieces, and never on an endpoint, which adjacent lines share.
    """
    counts = np.ceil(lines.compute_lengths_metres(shapes) / spacing_metres).astype(int).clip(1)
    sources, numbers = _enumerate_repeats(counts)
    points = shapes[sources]
    is_line = shapely.get_dimensions(points) == 1
    fractions = (numbers + 0.5) / counts[sources]
    points[is_line] = shapely.line_interpolate_point(points[is_line], fractions[is_line], normalized=True)
    return pd.DataFrame({"source": sources, "point": points})


def extract_sections(source_lines: GeometryArray, start_metres: FloatArray, end_metres: FloatArray) -> GeometryArray:
    """Return the part of each of `source_lines` between two offsets, which are clipped to the line."""
    if not len(source_lines):
        return source_lines
    lengths = lines.compute_lengths_metres(source_lines)
    starts, ends = start_metres.clip(0, lengths), end_metres.clip(0, lengths)
    segment_counts = np.ceil((ends - starts) / (2 * SAMPLE_SPACING_METRES)).astype(int).clip(1)
    sources, numbers = _enumerate_repeats(segment_counts + 1)
    offsets = starts[sources] + numbers * ((ends - starts) / segment_counts)[sources]
    vertices = shapely.line_interpolate_point(source_lines[sources], offsets / lengths[sources], normalized=True)
    return np.asarray(shapely.linestrings(shapely.get_coordinates(vertices), indices=sources))
