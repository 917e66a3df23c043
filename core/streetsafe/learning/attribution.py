"""Reward attribution: exact Shapley values for the variables, plus the condition terms and the embedding term."""

from collections.abc import Collection
from functools import cache
from math import factorial

import numpy as np
import pandas as pd

from streetsafe.arrays import FloatArray
from streetsafe.learning.datasets import FeatureSet
from streetsafe.learning.reward import EMBEDDING_TERM_NAME, RewardFunction
from streetsafe.learning.states import enumerate_states

_EVALUATION_BATCH_SIZE = 8192


@cache
def _compute_shapley_weights(count: int) -> FloatArray:
    """Return W, (2^count, count), such that φ = v @ W for the values v of all coalitions.

    φ_i = Σ_S |S|! (n − |S| − 1)! / n! · (v(S ∪ {i}) − v(S)), over the S without i.
    """
    coalitions = enumerate_states(count).astype(int)
    weights_by_size = np.array([factorial(size) * factorial(count - size - 1) for size in range(count)]) / factorial(
        count
    )
    return weights_by_size[coalitions.sum(1, keepdims=True) - coalitions] * (2 * coalitions - 1)


def compute_baseline(reward: RewardFunction) -> float:
    """Return the log-odds of a photo with every variable and condition masked: an average street."""
    return float(reward.network.compute_margin(reward.mean_inputs))


def compute_contributions(
    reward: RewardFunction, feature_set: FeatureSet, masked: Collection[str] = ()
) -> pd.DataFrame:
    """Return each photo's log-odds from each variable, each condition and `EMBEDDING_TERM_NAME`.

    A row plus `compute_baseline` sums to the log-odds of the score. A condition's term is additive, so it equals its
    Shapley value.
    """
    names = reward.thresholds.names
    unique_inputs, inverse = np.unique(reward.build_inputs(feature_set, masked), axis=0, return_inverse=True)
    coalitions = enumerate_states(len(names)).astype(bool)
    chunks = np.array_split(unique_inputs, 1 + len(unique_inputs) * len(coalitions) // _EVALUATION_BATCH_SIZE)
    values = [
        reward.network.compute_margin(np.where(coalitions, chunk[:, None], reward.mean_inputs)) for chunk in chunks
    ]
    shapley_values = np.concatenate([value @ _compute_shapley_weights(len(names)) for value in values])
    table = pd.DataFrame(shapley_values[inverse], index=feature_set.variables.index, columns=names)
    if reward.conditions:
        table = pd.concat([table, reward.compute_condition_terms(feature_set, masked)], axis=1)
    return (
        table
        if reward.embedding_term is None
        else table.assign(**{EMBEDDING_TERM_NAME: reward.compute_embedding_term(feature_set, masked)})
    )
