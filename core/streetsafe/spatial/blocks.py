"""Spatial blocks for cross-validation: nearby photos are never split between training and test folds."""

import numpy as np
import pandas as pd

from streetsafe.geolocation import METRES_PER_DEGREE

MIN_BLOCKS = 40
BLOCK_SIZES_METRES = (2000, 1000, 500, 250, 100, 50)


def assign_spatial_blocks(lat: pd.Series, lon: pd.Series) -> pd.Series:
    """Return the grid cell id of each photo, with the index of `lat`.

    The cell size is the largest of `BLOCK_SIZES_METRES` that gives at least `MIN_BLOCKS` blocks. A photo without a
    position gets a unique negative id.
    """
    coordinates_metres = pd.DataFrame({"north": lat, "east": lon * np.cos(np.radians(lat.round()))}) * METRES_PER_DEGREE
    for block_size in BLOCK_SIZES_METRES:
        blocks = (coordinates_metres // block_size).groupby(["north", "east"]).ngroup()
        if blocks.nunique() >= MIN_BLOCKS:
            break
    singleton_blocks = pd.Series(-1 - np.arange(len(lat)), lat.index)
    return blocks.fillna(singleton_blocks).astype(int)
