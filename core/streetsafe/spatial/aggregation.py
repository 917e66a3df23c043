"""Aggregates spot scores to stretches and areas with a hierarchical Bayesian model, with credible intervals.

    spot score = θ of its unit + e        θ ~ N(neighbour prior mean, λ σ²)        e ~ N(0, σ²)

Along a stretch, the errors e of two spots d metres apart have correlation c · exp(−d / L), because consecutive frames
overlap. The study mean and σ² are marginalised analytically, and λ, c and L over a grid, so a small study gets wide
intervals. An interval covers sampling variation in photo location and time. It excludes the error of the scoring model.
"""

from dataclasses import dataclass
from itertools import product

import numpy as np
import pandas as pd
from scipy.spatial import KDTree
from scipy.special import softmax

from streetsafe.arrays import FloatArray, IntArray
from streetsafe.spatial.projections import project_to_earth_centred

CORRELATION_GRID = np.array([(0, 1), *product((0.4, 0.7, 0.9, 0.99), (10, 20, 45)), (0.9, 100), (0.99, 100)])
"""Grid of (c, L in metres). Correlation over longer distances is attributed to the unit's own score."""
CORRELATION_PRIOR = np.array([3, *[1] * 13, 2])
"""Prior weights of `CORRELATION_GRID`. The extremes are the common cases: separate photos and video frames."""
MAX_EFFECTIVE_UNITS = 250
"""The likelihood of λ, c and L is tempered to at most this many units.

Otherwise a large study would put all posterior mass on one grid point, although the true values lie between grid
points.
"""
MIXTURE_QUANTILE_COUNT = 48
"""The posterior mixture is resampled at this many equally weighted quantiles."""
VARIANCE_RATIO_GRID = np.geomspace(0.003, 100, 28)
"""Grid of λ."""
PRIOR_VARIANCE_RATIO = 1.5
PRIOR_LOG_RATIO_STD = 2.0
"""Prior standard deviation of log λ around the log of `PRIOR_VARIANCE_RATIO`."""
PRIOR_VARIANCE = 0.1**2
"""Prior value of σ². It affects only studies with very few spots."""
PRIOR_VARIANCE_WEIGHT = 3
"""Weight of `PRIOR_VARIANCE`, in spots."""
NEIGHBOUR_COUNT = 6
MIN_UNITS = 30
"""Minimum number of scored units for estimating the correlation between neighbouring units."""
Z_95 = 1.96


@dataclass(frozen=True)
class _UnitStatistics:
    """Sufficient statistics per unit for each row of `CORRELATION_GRID`. Variances are in units of σ²."""

    mean: FloatArray
    """Shape (correlations, units)."""
    mean_variance: FloatArray
    """Shape (correlations, units): the variance of `mean`."""
    sum_of_squares: FloatArray
    """Shape (correlations,): the weighted sum of squares around the means."""
    log_determinant: FloatArray
    """Shape (correlations,): log-determinant of the spots' correlation matrix minus that of `mean_variance`."""


def _compute_unit_statistics(
    unit_indices: IntArray, scores: FloatArray, offsets_metres: FloatArray | None
) -> _UnitStatistics:
    """Return the generalised least squares mean of each unit.

    Spots must be sorted by `unit_indices`, then by `offsets_metres`.
    """
    ones: FloatArray = np.ones((1, len(unit_indices)))
    errors, weights, variances = (
        (scores[None], ones, ones)
        if offsets_metres is None
        else _compute_innovations(unit_indices, scores, offsets_metres)
    )
    unit_starts = np.flatnonzero(np.diff(unit_indices, prepend=-1))
    information = np.add.reduceat(weights**2 / variances, unit_starts, axis=1)
    mean = np.add.reduceat(weights * errors / variances, unit_starts, axis=1) / information
    sum_of_squares = (errors**2 / variances).sum(axis=1) - (information * mean**2).sum(axis=1)
    return _UnitStatistics(
        mean, 1 / information, sum_of_squares, np.log(variances).sum(axis=1) + np.log(information).sum(axis=1)
    )


def _compute_innovations(
    unit_indices: IntArray, scores: FloatArray, offsets_metres: FloatArray
) -> tuple[FloatArray, FloatArray, FloatArray]:
    """Run a Kalman filter along all units in parallel.

    Return the innovations of `scores`, the innovations of a constant 1, and the innovation variances, each with shape
    (correlations, spots).
    """
    correlation, correlation_length = CORRELATION_GRID.T[:, :, None]
    shape = (len(CORRELATION_GRID), len(unit_indices))
    observed = np.stack([scores, np.ones(len(unit_indices))])[:, None]
    errors, state = np.zeros((2, *shape)), np.zeros((2, *shape))
    variances, state_variance = np.zeros(shape), np.zeros(shape)
    step_indices = np.arange(len(unit_indices)) - np.searchsorted(unit_indices, unit_indices)
    for step in range(step_indices.max() + 1):
        rows = np.flatnonzero(step_indices == step)
        decay = np.exp((offsets_metres[rows - 1] - offsets_metres[rows]) / correlation_length) if step else 0
        predicted = decay * state[:, :, rows - 1]
        predicted_variance = correlation + decay**2 * (state_variance[:, rows - 1] - correlation)
        errors[:, :, rows] = observed[:, :, rows] - predicted
        variances[:, rows] = predicted_variance + 1 - correlation
        gain = predicted_variance / variances[:, rows]
        state[:, :, rows] = predicted + gain * errors[:, :, rows]
        state_variance[:, rows] = (1 - gain) * predicted_variance
    return errors[0], errors[1], variances


def _compute_neighbour_prior(units: pd.DataFrame) -> FloatArray:
    """Return each unit's expected deviation from the study mean, regressed on its nearest neighbours."""
    if len(units) < MIN_UNITS:
        return np.zeros(len(units))
    points = project_to_earth_centred(units["lon"], units["lat"])
    _, neighbours = KDTree(points).query(points, NEIGHBOUR_COUNT + 1)
    deviations = (units["score"] - units["score"].mean()).to_numpy()
    is_other_unit = neighbours != np.arange(len(units))[:, None]
    neighbour_means = (deviations[neighbours] * is_other_unit).sum(axis=1) / is_other_unit.sum(axis=1)
    return neighbour_means * np.clip(neighbour_means @ deviations / (neighbour_means @ neighbour_means + 1e-12), 0, 1)


@dataclass(frozen=True)
class ScorePosterior:
    """Posterior of the units' true scores: a Gaussian mixture with one component per sampled grid point."""

    index: pd.Index
    weights: FloatArray
    """Shape (components,)."""
    means: FloatArray
    """Shape (components, units)."""
    unit_variance: FloatArray
    """Shape (components, units): the variance that is independent between units."""
    shared_variance: FloatArray
    """Shape (components, units): the variance due to the uncertainty of the study mean."""

    def summarise_scores(self) -> pd.DataFrame:
        """Return each unit's `score`, and its 95% interval as `low` and `high`. All are from 0 to 1."""
        score = self.weights @ self.means
        half_width = Z_95 * np.sqrt(
            self.weights @ (self.unit_variance + self.shared_variance + (self.means - score) ** 2)
        )
        return pd.DataFrame({"score": score, "low": score - half_width, "high": score + half_width}, self.index).clip(
            0, 1
        )

    def estimate_bottom_k_probability(self, count: int) -> pd.Series:
        """Return each unit's probability of having one of the `count` lowest true scores, by seeded Monte Carlo."""
        rng = np.random.default_rng(0)
        sample_count = int(np.clip(4_000_000 / len(self.index), 200, 4000))
        components = rng.choice(len(self.weights), sample_count, p=self.weights)
        scores = (
            rng.standard_normal((sample_count, len(self.index)), np.float32)
            * np.sqrt(self.unit_variance, dtype=np.float32)[components]
        )
        scores += self.means.astype(np.float32)[components]
        scores += (
            rng.standard_normal((sample_count, 1), np.float32)
            * np.sqrt(self.shared_variance, dtype=np.float32)[components]
        )
        cutoff = np.partition(scores, count - 1, axis=1)[:, [count - 1]]
        return pd.Series((scores <= cutoff).mean(axis=0), self.index)


def compute_posterior(spots: pd.DataFrame) -> ScorePosterior:
    """Return the score posterior of the units that have spots.

    `spots` has the columns `unit`, `lat`, `lon` and `score`, and at least one row. With a column `along` (metres),
    errors of nearby spots are correlated. Without it they are independent.
    """
    spots = spots.sort_values(["unit", "along"] if "along" in spots else "unit")
    units = spots.groupby("unit")[["lat", "lon", "score"]].mean()
    offsets_metres = spots["along"].to_numpy() if "along" in spots else None
    statistics = _compute_unit_statistics(
        units.index.get_indexer(spots["unit"]), spots["score"].to_numpy(), offsets_metres
    )
    neighbour_prior = _compute_neighbour_prior(units)
    mean = statistics.mean - neighbour_prior

    # Each array has shape (correlations, variance ratios).
    study_mean, information, sum_of_squares, log_determinant = np.empty((4, len(mean), len(VARIANCE_RATIO_GRID)))
    for column, ratio in enumerate(VARIANCE_RATIO_GRID):
        precision = 1 / (statistics.mean_variance + ratio)
        information[:, column] = precision.sum(axis=1)
        study_mean[:, column] = (precision * mean).sum(axis=1) / information[:, column]
        sum_of_squares[:, column] = statistics.sum_of_squares + (precision * (mean - study_mean[:, [column]]) ** 2).sum(
            axis=1
        )
        log_determinant[:, column] = (
            statistics.log_determinant - np.log(precision).sum(axis=1) + np.log(information[:, column])
        )
    degrees_of_freedom = len(spots) - 1 + PRIOR_VARIANCE_WEIGHT
    sum_of_squares += PRIOR_VARIANCE_WEIGHT * PRIOR_VARIANCE
    log_likelihood = (
        -(log_determinant + degrees_of_freedom * np.log(sum_of_squares)) / 2 * min(1, MAX_EFFECTIVE_UNITS / len(units))
    )
    log_prior = (
        np.log(CORRELATION_PRIOR[: len(mean), None])
        - (np.log(VARIANCE_RATIO_GRID / PRIOR_VARIANCE_RATIO) / PRIOR_LOG_RATIO_STD) ** 2 / 2
    )
    cumulative_weights = softmax(log_likelihood + log_prior).cumsum()
    grid_indices, quantile_counts = np.unique(
        np.searchsorted(cumulative_weights, (np.arange(MIXTURE_QUANTILE_COUNT) + 0.5) / MIXTURE_QUANTILE_COUNT),
        return_counts=True,
    )
    components: tuple[IntArray, ...] = np.unravel_index(grid_indices, log_prior.shape)
    correlation_row, ratio_column = components
    variance = sum_of_squares[components][:, None] / (degrees_of_freedom - 2)
    mean_variance = statistics.mean_variance[correlation_row]
    shrinkage = mean_variance / (mean_variance + VARIANCE_RATIO_GRID[ratio_column, None])
    return ScorePosterior(
        index=units.index.rename(None),
        weights=quantile_counts / MIXTURE_QUANTILE_COUNT,
        means=neighbour_prior + (1 - shrinkage) * mean[correlation_row] + shrinkage * study_mean[components][:, None],
        unit_variance=variance * mean_variance * (1 - shrinkage),
        shared_variance=variance * shrinkage**2 / information[components][:, None],
    )


def estimate_unit_scores(spots: pd.DataFrame) -> pd.DataFrame:
    """Return `ScorePosterior.summarise_scores` for `spots`, which is as in `compute_posterior` but may be empty."""
    if spots.empty:
        return pd.DataFrame({"score": [], "low": [], "high": []}, pd.Index([], int))
    return compute_posterior(spots).summarise_scores()
