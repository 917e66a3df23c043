"""Bradley-Terry ratings: P(left wins) = σ(left − right), with a tie as half a win for each."""

import numpy as np
from scipy.special import expit

from streetsafe.arrays import FloatArray, IntArray

PRIOR_STD = 1.0
"""The standard deviation of the Gaussian prior. Without it, an unbeaten photo's strength would diverge."""


def fit_bradley_terry(
    left: IntArray, right: IntArray, points: FloatArray, photo_count: int
) -> tuple[FloatArray, FloatArray]:
    """Return each photo's MAP strength and its standard deviation, in log-odds with shape (photo_count,).

    The arrays have one item per vote. `left` and `right` are photo indices below `photo_count`, and `points` is 1 if
    the left photo won, 0.5 for a tie and 0 if it lost. The standard deviation treats the other photos' strengths as
    known.
    """

    def compute_loss_and_gradient(strengths: FloatArray) -> tuple[float, FloatArray]:
        differences = strengths[left] - strengths[right]
        residuals = expit(differences) - points
        prior_gradient = strengths / PRIOR_STD**2
        loss_value = (np.logaddexp(0, differences) - points * differences).sum() + (
            prior_gradient * strengths
        ).sum() / 2
        return float(loss_value), np.bincount(left, residuals, photo_count) - np.bincount(
            right, residuals, photo_count
        ) + prior_gradient

    from scipy.optimize import minimize  # Slow to import, and the Map page does not need it.

    strengths = minimize(
        compute_loss_and_gradient, np.zeros(photo_count), jac=True, method="L-BFGS-B", options={"ftol": 1e-13}
    ).x
    win_probability = expit(strengths[left] - strengths[right])
    information = np.bincount(
        np.concatenate([left, right]), np.tile(win_probability * (1 - win_probability), 2), photo_count
    )
    return strengths, (information + PRIOR_STD**-2) ** -0.5
