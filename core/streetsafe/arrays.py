"""Type aliases for NumPy arrays, and chunked evaluation over their rows."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

FloatArray = NDArray[np.floating]
IntArray = NDArray[np.integer]
BoolArray = NDArray[np.bool_]
GeometryArray = NDArray[np.object_]
"""Shapely geometries, in WGS 84 degrees unless a function documents otherwise."""


def apply_in_chunks(function: Callable[[FloatArray], FloatArray], rows: FloatArray) -> FloatArray:
    """Return `function(rows)`, computed in chunks of up to 1,024 rows so intermediates fit the CPU cache."""
    return np.concatenate([function(chunk) for chunk in np.array_split(rows, 1 + len(rows) // 1024)])
