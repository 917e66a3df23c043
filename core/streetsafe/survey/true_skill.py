"""TrueSkill ratings (Herbrich et al. 2006) that do not depend on the order of the votes.

The `trueskill` package makes a single pass, so its result depends on the vote order. Streets do not change during a
survey, so the same update is iterated over all votes in parallel until convergence (expectation propagation). For a
single vote the two agree.
"""

import warnings
from typing import Any

import numpy as np
from scipy.special import log_ndtr

from streetsafe.arrays import FloatArray, IntArray

# A trueskill docstring has an invalid escape sequence, which warns unless the package was byte-compiled on install.
with warnings.catch_warnings(action="ignore", category=SyntaxWarning):
    import trueskill

MAX_ITERATIONS = 200
DAMPING = 0.7


def create_environment(points: FloatArray) -> trueskill.TrueSkill:
    """Return the TrueSkill environment, with the draw probability estimated from the votes' `points`.

    Voters are less consistent than players of a game, so beta is twice the package's default.
    """
    draw_probability = float(np.clip(np.mean(points == 0.5), 0.02, 0.8))
    return trueskill.TrueSkill(mu=0, beta=trueskill.SIGMA, tau=0, draw_probability=draw_probability)


def _compute_log_density(x: FloatArray) -> FloatArray:
    """Return the logarithm of the standard normal density."""
    return -(x**2 + np.log(2 * np.pi)) / 2


def _compute_corrections(
    difference: FloatArray, margin: FloatArray, points: FloatArray
) -> tuple[FloatArray, FloatArray]:
    """Return TrueSkill's v and w: the mean and variance corrections of the standardised left − right."""
    sign = np.where(points == 0.5, np.where(difference < 0, -1, 1), 2 * points - 1)
    excess = sign * difference - margin
    v_win = np.exp(_compute_log_density(excess) - log_ndtr(excess))
    upper = margin - np.abs(difference)
    lower = upper - 2 * margin
    # Computed in log space, because the draw probability of very different photos underflows.
    log_upper = log_ndtr(upper)
    log_mass = log_upper + np.log(-np.expm1(log_ndtr(lower) - log_upper))
    upper_density_ratio = np.exp(_compute_log_density(upper) - log_mass)
    lower_density_ratio = np.exp(_compute_log_density(lower) - log_mass)
    v_draw = lower_density_ratio - upper_density_ratio
    v = np.where(points == 0.5, v_draw, v_win)
    w = np.where(
        points == 0.5, v_draw**2 + upper * upper_density_ratio - lower * lower_density_ratio, v_win * (v_win + excess)
    )
    return sign * v, w


def fit_true_skill(
    left: IntArray, right: IntArray, points: FloatArray, photo_count: int
) -> tuple[FloatArray, FloatArray]:
    """Return the mean and standard deviation of each photo's skill, in TrueSkill units, shape (photo_count,).

    The arrays have one item per vote. `left` and `right` are photo indices below `photo_count`, and `points` is 1 if
    the left photo won, 0.5 for a tie and 0 if it lost.
    """
    skill_environment = create_environment(points)
    margin = trueskill.calc_draw_margin(skill_environment.draw_probability, 2, skill_environment)
    photo_indices = np.stack([left, right])
    # Each vote's message to each of its photos, as a precision and a precision-weighted mean.
    message_precision = np.zeros(photo_indices.shape)
    message_weighted_mean = np.zeros(photo_indices.shape)
    precision: FloatArray = np.full(photo_count, skill_environment.sigma**-2.0)
    weighted_mean: Any = np.zeros(photo_count)
    for _ in range(MAX_ITERATIONS):
        # The cavity distribution: the posterior of each vote's two photos given all other votes.
        variance = 1 / (precision[photo_indices] - message_precision)
        mean = (weighted_mean[photo_indices] - message_weighted_mean) * variance
        scale = np.sqrt(variance.sum(0) + 2 * skill_environment.beta**2)
        v, w = _compute_corrections((mean[0] - mean[1]) / scale, margin / scale, points)
        new_mean = mean + [[1], [-1]] * variance / scale * v
        new_variance = variance * (1 - variance / scale**2 * w)
        message_precision += DAMPING * (1 / new_variance - 1 / variance - message_precision)
        message_weighted_mean += DAMPING * (new_mean / new_variance - mean / variance - message_weighted_mean)
        previous_estimates = np.stack([weighted_mean / precision, precision**-0.5])
        precision = skill_environment.sigma**-2.0 + np.bincount(
            photo_indices.ravel(), message_precision.ravel(), photo_count
        )
        weighted_mean = np.bincount(photo_indices.ravel(), message_weighted_mean.ravel(), photo_count)
        if np.abs(previous_estimates - [weighted_mean / precision, precision**-0.5]).max() < 1e-4:
            break
    return weighted_mean / precision, precision**-0.5
