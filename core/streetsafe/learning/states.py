"""The Binary Visual-Contextual-Belief (B-VCB) state: one bit per variable, split at its mean (paper, 4.1)."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from streetsafe.arrays import FloatArray

MAX_DEVIATIONS = 4.0
"""Standardised variables are clipped to this, so that the reward never extrapolates far from its training data."""


@dataclass(frozen=True)
class StateThresholds:
    names: list[str]
    means: list[float]
    spreads: list[float]
    higher_is_safer: list[bool]
    ceilings: list[float]
    """The 99th percentile of each variable in the training photos."""


def fit_thresholds(variables: pd.DataFrame, safe_probabilities: pd.Series) -> StateThresholds:
    """Return each variable's mean and standard deviation, and its safer side from its covariance with the labels."""
    means = variables.mean()
    standard_deviations = variables.std(ddof=0)
    ceilings = variables.quantile(0.99)
    covariance = (variables - means).T @ (safe_probabilities - safe_probabilities.mean())
    return StateThresholds(
        list(variables),
        means.tolist(),
        standard_deviations.where(standard_deviations > 1e-9, 1.0).tolist(),
        (covariance >= 0).tolist(),
        ceilings.tolist(),
    )


def encode_states(variables: pd.DataFrame, thresholds: StateThresholds) -> pd.DataFrame:
    """Return one bit per variable: 1 where the photo lies on the less safe side of the mean."""
    is_above_mean = variables[thresholds.names] > thresholds.means
    return (is_above_mean != thresholds.higher_is_safer).astype("uint8")


def standardise_variables(variables: pd.DataFrame, thresholds: StateThresholds) -> FloatArray:
    deviations = (variables[thresholds.names].to_numpy() - thresholds.means) / thresholds.spreads
    return deviations.clip(-MAX_DEVIATIONS, MAX_DEVIATIONS)


def format_state_bits(bits: pd.DataFrame) -> pd.Series:
    """Return each state as text such as "01100010", in the order of the variables."""
    codes, unique_states = pd.factorize(bits.to_numpy(int) @ 2 ** np.arange(bits.shape[1])[::-1])
    return pd.Series(pd.array([f"{state:0{bits.shape[1]}b}" for state in unique_states], "str").take(codes), bits.index)


def enumerate_states(bit_count: int) -> FloatArray:
    """Return every state, with shape (2^bit_count, bit_count). Row i has the bits of i, least significant first."""
    return ((np.arange(2**bit_count)[:, None] >> np.arange(bit_count)) & 1).astype(float)
