"""Complaint rates per kilometre, and their Poisson regression on the score.

Complaints are clustered and spatially correlated, so every interval allows for overdispersion. A `table` has one row
per stretch, with the columns `records`, `km` and `score`.
"""

import numpy as np
import pandas as pd
from scipy.special import gammaincinv, logsumexp, pdtrc, softmax, stdtrit

from streetsafe.arrays import BoolArray, FloatArray
from streetsafe.intervals import IntervalEstimate

JACKKNIFE_BLOCKS_PER_SIDE = 4
SCORE_STEP = 0.1
FALSE_DISCOVERY_RATE = 0.1
"""Expected fraction of false positives among the stretches that `detect_excess_counts` flags."""
DISPERSION_MARGIN = 1.15
"""Factor on the estimated standard deviation of the log rate. Heavy-tailed samples usually underestimate it."""
_NORMAL_GRID = np.linspace(-5, 7, 61)
"""Quadrature nodes for a standard normal variable."""


def compute_group_rates(table: pd.DataFrame, group_columns: list[str]) -> pd.DataFrame:
    """Return `stretches`, `km`, `records`, `per_km` and its 95% interval, `low` and `high`, for each group.

    The interval is the exact Poisson interval, widened by the Pearson dispersion within groups.
    """
    grouped = table.groupby(group_columns)
    sums = grouped.agg(stretches=("km", "size"), km=("km", "sum"), records=("records", "sum"))
    expected = grouped["records"].transform("sum") / grouped["km"].transform("sum") * table["km"]
    pearson_terms = ((table["records"] - expected) ** 2 / expected).dropna()
    dispersion = max(1, pearson_terms.sum() / max(1, len(pearson_terms) - len(sums)))
    effective_counts = sums["records"] / dispersion
    return sums.assign(
        per_km=sums["records"] / sums["km"],
        low=np.nan_to_num(gammaincinv(effective_counts, 0.025)) * dispersion / sums["km"],
        high=gammaincinv(effective_counts + 1, 0.975) * dispersion / sums["km"],
    ).reset_index()


def _fit_poisson_slope(covariates: FloatArray, counts: FloatArray, km: FloatArray) -> float:
    """Return the first coefficient of a Poisson regression. A weak L2 penalty keeps it finite for small counts."""
    from scipy.optimize import minimize

    def compute_loss(coefficients: FloatArray) -> tuple[float, FloatArray]:
        log_rates = covariates @ coefficients + np.log(km)
        value = counts.sum() * logsumexp(log_rates) - counts @ log_rates + coefficients @ coefficients / 200
        gradient = covariates.T @ (counts.sum() * softmax(log_rates) - counts) + coefficients / 100
        return value / (1 + counts.sum()), gradient / (1 + counts.sum())

    return float(minimize(compute_loss, np.zeros(covariates.shape[1]), jac=True, method="BFGS").x[0])


def _assign_jackknife_blocks(table: pd.DataFrame) -> pd.Series:
    """Return the block id of each stretch, for 16 compact spatial blocks with equal stretch counts."""
    column = np.ceil(table["lon"].rank(method="first", pct=True) * JACKKNIFE_BLOCKS_PER_SIDE)
    row = np.ceil(table["lat"].groupby(column).rank(method="first", pct=True) * JACKKNIFE_BLOCKS_PER_SIDE)
    return column * JACKKNIFE_BLOCKS_PER_SIDE + row


def estimate_rate_ratio(table: pd.DataFrame) -> IntervalEstimate:
    """Return the ratio of complaint rates for a score decrease of `SCORE_STEP`.

    `table` also has `lat`, `lon` and the covariate `people`. The 95% interval is a jackknife over spatial blocks.
    """
    covariates = np.column_stack([-table["score"] / SCORE_STEP, np.log1p(table["people"])])
    covariates -= covariates.mean(axis=0)
    counts, km = table["records"].to_numpy(float), table["km"].to_numpy()
    block_ids = _assign_jackknife_blocks(table).to_numpy()
    slope = _fit_poisson_slope(covariates, counts, km)
    jackknife_slopes = np.array(
        [
            _fit_poisson_slope(covariates[included_rows], counts[included_rows], km[included_rows])
            for included_rows in block_ids != np.unique(block_ids)[:, None]
        ]
    )
    degrees_of_freedom = len(jackknife_slopes) - 1
    half_width = stdtrit(degrees_of_freedom, 0.975) * np.sqrt(
        degrees_of_freedom * np.mean((jackknife_slopes - slope) ** 2)
    )
    return IntervalEstimate(*np.exp([slope, slope - half_width, slope + half_width]).tolist())


def _estimate_rate_variances(counts: FloatArray, expected: FloatArray) -> FloatArray:
    """Return for each stretch the moment estimate of the variance of the other stretches' relative rates.

    The stretch itself is left out, so that its own excess does not count as clustering.
    """

    def sum_others(values: FloatArray) -> FloatArray:
        return values.sum() - values

    mean_rates = np.maximum(sum_others(counts), 1) / sum_others(expected)
    # For a Poisson count with a random relative rate, E[count (count - 1)] = expected² E[rate²].
    second_moments = sum_others(counts * (counts - 1)) / sum_others(expected**2)
    return np.maximum(second_moments / mean_rates**2 - 1, 0)


def detect_excess_counts(counts: pd.Series, expected: pd.Series) -> BoolArray:
    """Return which `counts` exceed `expected` by more than the clustering of the other counts explains.

    The null distribution is Poisson with a log-normal rate, whose tail is heavier than the negative binomial's. The
    p-values have the Benjamini-Hochberg correction.
    """
    from scipy.stats import false_discovery_control

    if len(counts) < 3 or not counts.any():
        return np.zeros(len(counts), bool)
    observed, means = counts.to_numpy(float), expected.to_numpy(float)
    is_above = observed > means
    sigmas = DISPERSION_MARGIN * np.sqrt(np.log1p(_estimate_rate_variances(observed, means)))[is_above, None]
    rates = means[is_above, None] * np.exp(sigmas * _NORMAL_GRID - sigmas**2 / 2)
    p_values = np.ones(len(counts))
    p_values[is_above] = pdtrc(observed[is_above, None] - 1, rates) @ softmax(-(_NORMAL_GRID**2) / 2)
    return false_discovery_control(p_values.clip(0, 1)) <= FALSE_DISCOVERY_RATE
