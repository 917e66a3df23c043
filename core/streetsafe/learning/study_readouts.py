"""A study's own readouts: functions of the embedding, fitted to the planner's labels. They never affect a score."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from scipy.special import expit

from streetsafe.arrays import FloatArray, apply_in_chunks

TAUGHT_BASE_LOGIT = -4.0
"""The prior log-odds of a taught condition. It is low, so that a few positive labels suffice for a fit."""
TAUGHT_THRESHOLD = 0.5
# Standard deviations of Gaussian priors, in log-odds. A correction's is narrow, because the shipped classifier has
# seen far more labels than one planner gives.
TAUGHT_PRIOR_SCALE = 8.0
CORRECTION_PRIOR_SCALE = 2.0
BIAS_PRIOR_SCALE = 0.5
KERNEL_WIDTH = 1.0
"""The squared distance at which a label's influence falls to 1/e, in units of the study's total variance."""


@dataclass(frozen=True)
class LinearReadout:
    coefficients: FloatArray
    """Shape (d + 1,): the weights, then the bias."""

    def compute_logits(self, embeddings: FloatArray) -> FloatArray:
        """Map `embeddings`, (n, ..., d), to log-odds, (n, ...)."""
        return apply_in_chunks(lambda block: block @ self.coefficients[:-1] + self.coefficients[-1], embeddings)


def _compute_kernel(embeddings: FloatArray, support: FloatArray, squared_width: FloatArray) -> FloatArray:
    """Return the RBF kernel of `embeddings`, (n, d), and `support`, (m, d), with shape (n, m)."""
    squared_distances = (embeddings**2).sum(1)[:, None] - 2 * embeddings @ support.T + (support**2).sum(1)
    return np.exp(-squared_distances / squared_width)


@dataclass(frozen=True)
class LogitCorrection:
    """A kernel expansion around the labelled photos.

    The kernel is positive, so a negative label can only lower logits. A linear term would raise those of unlike photos.
    """

    support: FloatArray
    """The embeddings of the labelled photos, (m, d)."""
    coefficients: FloatArray
    """Shape (m + 1,): a weight per labelled photo, then the bias."""
    squared_width: FloatArray
    """Shape (1,)."""

    def compute_logits(self, embeddings: FloatArray) -> FloatArray:
        """Map `embeddings`, (n, d), to the log-odds to add, (n,)."""
        weights, bias = self.coefficients[:-1], self.coefficients[-1]
        return apply_in_chunks(
            lambda block: _compute_kernel(block, self.support, self.squared_width) @ weights + bias, embeddings
        )


@dataclass(frozen=True)
class StudyReadouts:
    """Each field is keyed by condition name."""

    corrections: Mapping[str, LogitCorrection] = field(default_factory=dict)
    taught: Mapping[str, LinearReadout] = field(default_factory=dict)
    """Added to `TAUGHT_BASE_LOGIT`, for the planner's conditions."""
    taught_labels: Mapping[str, pd.Series] = field(default_factory=dict)
    """Boolean, by photo id. A label overrides the readout of a taught condition."""


NO_READOUTS = StudyReadouts()


def _compute_moments(embeddings: pd.DataFrame) -> tuple[FloatArray, float]:
    """Return the mean and the total variance of up to 4,096 evenly spaced rows. A variance of 0 is returned as 1."""
    sample = embeddings.to_numpy()[:: 1 + len(embeddings) // 4096].astype(float)
    return sample.mean(0), float(sample.var(0).sum()) or 1.0


def _fit_logistic(design: FloatArray, targets: FloatArray, offsets: FloatArray | float) -> FloatArray:
    """Return the MAP parameters of P(target) = sigmoid(offsets + design @ parameters) under a standard normal prior."""
    # scikit-learn's logistic regression accepts no offset.
    from scipy.optimize import minimize

    def compute_loss_and_gradient(parameters: FloatArray) -> tuple[float, FloatArray]:
        logits = offsets + design @ parameters
        loss = (np.logaddexp(0, logits) - targets * logits).sum() + parameters @ parameters / 2
        return loss, (expit(logits) - targets) @ design + parameters

    return minimize(compute_loss_and_gradient, np.zeros(design.shape[1]), jac=True, method="L-BFGS-B", tol=1e-12).x


def fit_taught_readout(embeddings: pd.DataFrame, labels: pd.Series) -> LinearReadout:
    """Return a logistic regression of the boolean `labels`, by photo id. `embeddings` covers the whole study."""
    centre, variance = _compute_moments(embeddings)
    weight_factor = TAUGHT_PRIOR_SCALE / np.sqrt(variance)
    scaled_embeddings = (embeddings.loc[labels.index].to_numpy(float) - centre) * weight_factor
    design = np.column_stack([scaled_embeddings, np.full(len(labels), BIAS_PRIOR_SCALE)])
    parameters = _fit_logistic(design, labels.to_numpy(float), TAUGHT_BASE_LOGIT)
    weights = parameters[:-1] * weight_factor
    return LinearReadout(np.append(weights, parameters[-1] * BIAS_PRIOR_SCALE - centre @ weights))


def fit_correction(embeddings: pd.DataFrame, labels: pd.Series, base_logits: FloatArray | float) -> LogitCorrection:
    """Return the MAP correction to `base_logits` under a Gaussian process prior. Arguments as `fit_taught_readout`."""
    squared_width = np.array([KERNEL_WIDTH * _compute_moments(embeddings)[1]], np.float32)
    support = embeddings.loc[labels.index].to_numpy(float)
    covariance = CORRECTION_PRIOR_SCALE**2 * _compute_kernel(support, support, squared_width) + BIAS_PRIOR_SCALE**2
    # The jitter keeps the matrix positive definite if two photos have the same embedding.
    design = np.linalg.cholesky(covariance + 1e-6 * np.eye(len(labels)))
    targets = labels.to_numpy(float)
    # At the optimum, the correction equals the covariance times the residuals.
    residuals = targets - expit(base_logits + design @ _fit_logistic(design, targets, base_logits))
    coefficients = np.append(CORRECTION_PRIOR_SCALE**2 * residuals, BIAS_PRIOR_SCALE**2 * residuals.sum())
    return LogitCorrection(np.ascontiguousarray(support, np.float32), coefficients, squared_width)
