"""Out-of-distribution detection: flags photos whose embeddings are far from a model's training data."""

from dataclasses import dataclass

import numpy as np

from streetsafe.arrays import FloatArray, apply_in_chunks

MAX_COMPONENTS = 24
THRESHOLD_FACTOR = 1.3
THRESHOLD_FACTOR_WITHOUT_REFERENCE = 2.0
"""Multiplies the 99th percentile distance. Other cities must pass, which needs more slack without reference data."""


@dataclass(frozen=True)
class OutOfDistributionDetector:
    """Squared Mahalanobis distance under probabilistic PCA, scaled so that the threshold is 1."""

    centre: FloatArray
    axes: FloatArray
    """(d, k), orthonormal."""
    weights: FloatArray
    """Shape (k + 1,): the precision of each principal axis, then that of the residual subspace."""

    def compute_distances(self, embeddings: FloatArray) -> FloatArray:
        return apply_in_chunks(self._compute_batch_distances, embeddings)

    def _compute_batch_distances(self, embeddings: FloatArray) -> FloatArray:
        offsets = embeddings.astype(np.float32) - self.centre.astype(np.float32)
        squared_projections = (offsets @ self.axes.astype(np.float32)) ** 2
        squared_residuals = np.einsum("nd,nd->n", offsets, offsets) - squared_projections.sum(1)
        return squared_projections @ self.weights[:-1] + squared_residuals * self.weights[-1]


def fit_out_of_distribution_detector(
    embeddings: FloatArray, reference_embeddings: FloatArray | None = None
) -> OutOfDistributionDetector:
    """Fit the detector to `embeddings`, (n, d).

    `reference_embeddings` are streets from other cameras. Without them, a different camera alone would make a photo out
    of distribution.
    """
    if reference_embeddings is not None:
        embeddings = np.vstack(
            [embeddings[:: 1 + 2 * len(embeddings) // len(reference_embeddings)], reference_embeddings]
        )
    component_count = max(1, min(MAX_COMPONENTS, len(embeddings) // 10, embeddings.shape[1] // 2))
    variances, axes = np.linalg.eigh(np.cov(embeddings, rowvar=False))
    weights = 1 / (np.append(variances[-component_count:], variances[:-component_count].mean()) + 1e-9)
    unscaled_detector = OutOfDistributionDetector(embeddings.mean(0), axes[:, -component_count:], weights)
    # Held-out photos have larger distances than the training photos, especially for a small training set.
    threshold_factor = (THRESHOLD_FACTOR_WITHOUT_REFERENCE if reference_embeddings is None else THRESHOLD_FACTOR) * (
        1 + 20 / len(embeddings)
    )
    threshold = threshold_factor * np.quantile(unscaled_detector.compute_distances(embeddings), 0.99) + 1e-9
    return OutOfDistributionDetector(unscaled_detector.centre, unscaled_detector.axes, weights / threshold)
