"""Selection of untreated comparison stretches: the same street type as a treated one, and the nearest score."""

import math

import numpy as np
import pandas as pd

MIN_MATCHES_PER_STRETCH = 3
MIN_COMPARISON_COUNT = 40
"""A small programme gets more matches per stretch, since photographing a street costs little."""


def _match_nearest_scores(treated_scores: pd.Series, candidate_scores: pd.Series, match_count: int) -> list[int]:
    """Return the ids of up to `match_count` candidates per treated stretch, matched in turns without replacement."""
    free_scores = candidate_scores.to_numpy(float, copy=True)
    for score in np.tile(np.sort(treated_scores), match_count)[: len(free_scores)]:
        free_scores[np.abs(free_scores - score).argmin()] = np.inf
    return candidate_scores.index[np.isinf(free_scores)].tolist()


def select_comparison_stretches(treated: pd.DataFrame, candidates: pd.DataFrame) -> pd.Index:
    """Return the ids of the `candidates` that are matched to `treated`. Both have `street_type` and `score`."""
    match_count = max(MIN_MATCHES_PER_STRETCH, math.ceil(MIN_COMPARISON_COUNT / max(1, len(treated))))
    matched_ids = []
    for street_type, scores in treated.groupby("street_type")["score"]:
        candidate_scores = candidates.loc[candidates["street_type"] == street_type, "score"]
        matched_ids += _match_nearest_scores(scores, candidate_scores, match_count)
    return pd.Index(matched_ids, dtype=int)
