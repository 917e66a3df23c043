"""Hot spot analysis: clusters of low and high scores by Getis-Ord Gi*."""

import numpy as np
import pandas as pd
from scipy.special import ndtr

from streetsafe.arrays import FloatArray, IntArray
from streetsafe.i18n import gettext_noop

FALSE_DISCOVERY_RATE = 0.05
MIN_CELLS = 10
CLUSTERS = {
    "unsafe": gettext_noop("Cluster that feels less safe"),
    "none": gettext_noop("No cluster"),
    "safe": gettext_noop("Cluster that feels safer"),
}


def compute_gi_star(values: FloatArray, neighbours: dict[int, list[int]]) -> FloatArray:
    """Return the Gi* z-score of each cell (Ord and Getis 1995).

    `neighbours` lists the cells that touch each cell. A cell and its neighbours have weight 1, and all other
    cells have weight 0. The esda package gives the same result, but takes over a second to import.
    """
    cell_count = len(values)
    centred = values - values.mean()
    sums = np.array([centred[[cell, *neighbours[cell]]].sum() for cell in range(cell_count)])
    neighbourhood_sizes = np.array([1 + len(neighbours[cell]) for cell in range(cell_count)])
    return sums / (values.std() * np.sqrt(neighbourhood_sizes * (cell_count - neighbourhood_sizes) / (cell_count - 1)))


def detect_hot_spots(scores: FloatArray, cell_indices: IntArray, neighbours: dict[int, list[int]]) -> pd.DataFrame:
    """Return one row per cell with its `z` score, `p` value and `cluster` (a key of `CLUSTERS`).

    `scores` and `cell_indices` have one value per spot. The p values are two-sided, with Benjamini-Hochberg correction
    for the number of cells.
    """
    from scipy.stats import false_discovery_control

    # Dividing the sum by √n gives every cell the same variance. Otherwise cells with few spots would be
    # extreme more often.
    values = np.bincount(cell_indices, scores - scores.mean()) / np.sqrt(np.bincount(cell_indices))
    is_testable = len(neighbours) >= MIN_CELLS and np.ptp(values) > 1e-9
    z = compute_gi_star(values, neighbours) if is_testable else np.zeros(len(neighbours))
    p = false_discovery_control(2 * ndtr(-np.abs(z)))
    return pd.DataFrame(
        {"z": z, "p": p, "cluster": np.select([p >= FALSE_DISCOVERY_RATE, z < 0], ["none", "unsafe"], "safe")}
    )
