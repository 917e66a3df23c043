"""Linear fits for the reward network: ridge regression of residuals, logistic calibration and prior weighting."""

import numpy as np
import pandas as pd
from scipy.optimize import minimize
from sklearn.linear_model import Ridge
from sklearn.model_selection import GroupKFold, cross_val_predict

from streetsafe.arrays import FloatArray
from streetsafe.learning.reward import compute_safe_probability

RIDGE_PENALTIES = np.geomspace(0.03, 3000, 11)
"""Ridge penalties to choose from, as multiples of the embedding's total variance."""
PRIOR_PSEUDO_COUNT = 500
"""Default weight of a prior model, as an equivalent number of local labels."""
CALIBRATION_PRECISION = 8.0
"""Prior precision that shrinks the calibration factors toward 1 when labels are few."""


def cross_validate_ridge(
    features: FloatArray, target: FloatArray, groups: pd.Series, penalties: FloatArray
) -> tuple[float, FloatArray]:
    """Return the ridge penalty that predicts held-out groups best, and those predictions."""
    targets = np.tile(target[:, None], len(penalties))
    folds = GroupKFold(min(5, groups.nunique()))
    predictions = cross_val_predict(Ridge(penalties), features, targets, groups=groups, cv=folds)
    best_index = ((predictions - targets) ** 2).mean(0).argmin()
    return penalties[best_index], predictions[:, best_index]


def fit_calibration(terms: list[FloatArray], safe_probabilities: FloatArray) -> FloatArray:
    """Return an intercept and a factor for each term: a logistic fit with a prior of 0 and of 1."""
    design_matrix = np.column_stack([np.ones(len(safe_probabilities)), *terms])
    prior = np.array([0.0, *[1.0] * len(terms)])

    def compute_loss(factors: FloatArray) -> tuple[float, FloatArray]:
        margin = design_matrix @ factors
        prior_gradient = CALIBRATION_PRECISION * (factors - prior)
        value = (np.logaddexp(0, margin) - safe_probabilities * margin).sum() + prior_gradient @ (factors - prior) / 2
        return value, design_matrix.T @ (compute_safe_probability(margin) - safe_probabilities) + prior_gradient

    return minimize(compute_loss, prior, jac=True, method="L-BFGS-B").x


def fit_residual(
    embeddings: FloatArray, safe_probabilities: FloatArray, margin: FloatArray, groups: pd.Series
) -> tuple[FloatArray, FloatArray]:
    """Return ridge weights on centred `embeddings` for the residual of `margin`, and their held-out log-odds."""
    # One Newton step of logistic regression is a ridge regression on this residual.
    residual = 4 * (safe_probabilities - compute_safe_probability(margin))
    # Cross-validation cannot detect harmful weights on low-variance directions, along which another camera shifts the
    # embedding. The penalty floor at least halves the weights on directions below the median feature variance.
    variances = embeddings.var(0)
    penalties = np.maximum(variances.sum() * RIDGE_PENALTIES, len(safe_probabilities) * np.median(variances))
    penalty, held_out_log_odds = cross_validate_ridge(embeddings, residual, groups, penalties)
    return Ridge(penalty).fit(embeddings, residual).coef_, held_out_log_odds


def compute_default_prior_weight(label_count: int) -> float:
    """Return the default weight of a prior model in the demonstrations, from 0 to 1, for `label_count` labels."""
    return PRIOR_PSEUDO_COUNT / (PRIOR_PSEUDO_COUNT + label_count)


def estimate_prior_weight(
    inputs: FloatArray, safe_probabilities: FloatArray, prior_predictions: FloatArray, groups: pd.Series
) -> float:
    """Return the weight of `prior_predictions`, against a local linear fit, that best predicts held-out labels.

    It is shrunk toward `compute_default_prior_weight`, because the estimate is noisy with few labels.
    """
    _, local_predictions = cross_validate_ridge(inputs, safe_probabilities, groups, inputs.shape[1] * RIDGE_PENALTIES)
    differences = prior_predictions - local_predictions
    regularisation = 4.0
    prior_weight = (
        differences @ (safe_probabilities - local_predictions)
        + regularisation * compute_default_prior_weight(len(safe_probabilities))
    ) / (differences @ differences + regularisation)
    return float(np.clip(prior_weight, 0, 0.95))


def blend_demonstrations(
    prior_predictions: FloatArray, safe_probabilities: FloatArray, prior_weight: float
) -> tuple[FloatArray, float]:
    """Return demonstrations in which `prior_predictions` have `prior_weight`, and the pseudo-count that they add."""
    return prior_weight * prior_predictions + (1 - prior_weight) * safe_probabilities, len(
        safe_probabilities
    ) * prior_weight / (1 - prior_weight)
