"""Matches before and after photos by location and heading."""

import numpy as np
import pandas as pd
from scipy.spatial import KDTree

from streetsafe.arrays import IntArray
from streetsafe.spatial.projections import project_to_earth_centred

MAX_DISTANCE_METRES = 25
"""Maximum distance between two matched photos."""
MAX_HEADING_DIFFERENCE = 30
"""In degrees. A photo without a heading matches any heading."""
DEGREES_PER_METRE = 3
"""When pairs are ranked, this heading difference costs as much as a distance of one metre."""
UNMATCHED_COST_METRES = 200
"""Other pairs may move apart by this distance in total, so that one more photo is matched."""
BATCH_SIZE = 500
"""The number of earlier photos in one assignment problem, whose time grows faster than its size."""


def _solve_assignment(edges: pd.DataFrame) -> pd.DataFrame:
    """Return `i` and `j` of the minimum-cost matching over `edges`, which has the columns `i`, `j` and `cost`."""
    from scipy.optimize import linear_sum_assignment  # Slow to import, and the Map page does not need it.

    rows, row_labels = pd.factorize(edges["i"])
    columns, column_labels = pd.factorize(edges["j"])
    costs = np.full((len(row_labels), len(column_labels)), float(UNMATCHED_COST_METRES))
    costs[rows, columns] = edges["cost"]
    rows, columns = linear_sum_assignment(costs)
    is_edge = costs[rows, columns] < UNMATCHED_COST_METRES
    return pd.DataFrame({"i": row_labels[rows[is_edge]], "j": column_labels[columns[is_edge]]})


def _match_in_batches(edges: pd.DataFrame, spatial_ranks: IntArray) -> pd.DataFrame:
    """Apply `_solve_assignment` to batches of neighbouring photos. `spatial_ranks` holds the rank of each `i`."""
    matches = [edges.loc[[], ["i", "j"]]]
    is_taken = np.zeros(edges["j"].to_numpy().max(initial=0) + 1, bool)
    for _, batch in edges.groupby(spatial_ranks[edges["i"]] // BATCH_SIZE):
        matches.append(_solve_assignment(batch[~is_taken[batch["j"]]]))
        is_taken[matches[-1]["j"]] = True
    return pd.concat(matches).sort_values("i")


def match_photos(before_photos: pd.DataFrame, after_photos: pd.DataFrame) -> pd.DataFrame:
    """Return close pairs, leaving few photos unmatched, as ids in the columns `before` and `after`.

    Both tables have `lat`, `lon` and `heading`, and are indexed by id. No photo is in more than one pair.
    """
    if before_photos.empty or after_photos.empty:
        return pd.DataFrame({"before": [], "after": []}, dtype=int)
    before_tree = KDTree(project_to_earth_centred(before_photos["lon"], before_photos["lat"]))
    after_tree = KDTree(project_to_earth_centred(after_photos["lon"], after_photos["lat"]))
    candidates = before_tree.sparse_distance_matrix(after_tree, MAX_DISTANCE_METRES, output_type="ndarray")
    signed_difference = (
        before_photos["heading"].to_numpy()[candidates["i"]] - after_photos["heading"].to_numpy()[candidates["j"]]
    )
    heading_difference = np.nan_to_num(np.abs((signed_difference + 180) % 360 - 180), nan=MAX_HEADING_DIFFERENCE)
    match_cost = candidates["v"] + heading_difference / DEGREES_PER_METRE
    edges = pd.DataFrame({"i": candidates["i"], "j": candidates["j"], "cost": match_cost})
    pairs = _match_in_batches(edges[heading_difference <= MAX_HEADING_DIFFERENCE], before_tree.indices.argsort())
    return pd.DataFrame({"before": before_photos.index[pairs["i"]], "after": after_photos.index[pairs["j"]]})
