"""Whole-view readouts: one logistic regression on the embedding for each condition and scene output."""

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression

from streetsafe.arrays import FloatArray, IntArray
from streetsafe.learning.condition_reward import ConditionClassifier
from training.conditions.calibration import fit_output_calibration, predict_out_of_fold
from training.conditions.labels import ConditionLabels

PRIOR_PRECISION = 0.2
"""The precision of the prior on each weight, for features whose total variance is 1."""


def compute_whitening(embeddings: FloatArray) -> FloatArray:
    """Return the matrix, (d, d), that half-whitens `embeddings`, (n, d), and scales their total variance to 1."""
    variances, eigenvectors = np.linalg.eigh(np.cov(embeddings, rowvar=False))
    whitening = eigenvectors * (variances + 0.1 * np.median(variances)).clip(1e-7) ** -0.25
    return whitening / np.sqrt((embeddings @ whitening).var(0).sum())


def fit_regressions(embeddings: FloatArray, targets: FloatArray) -> tuple[FloatArray, FloatArray]:
    """Return the weights, (d, outputs), and biases for `targets`, (n, outputs), whose NaN cells are ignored."""
    centre = embeddings.mean(0)
    whitening = compute_whitening(embeddings)
    inputs = (embeddings - centre) @ whitening
    regressions = [
        LogisticRegression(alpha=PRIOR_PRECISION, max_iter=500).fit(
            inputs[~np.isnan(column)], column[~np.isnan(column)]
        )
        for column in targets.T
    ]
    weights = whitening @ np.column_stack([regression.coef_[0] for regression in regressions])
    return weights, np.concatenate([regression.intercept_ for regression in regressions]) - centre @ weights


def fit_readout(embeddings: pd.DataFrame, labels: ConditionLabels) -> tuple[ConditionClassifier, list[str]]:
    """Return the calibrated classifier of every output of `labels`, and the conditions that are precise enough."""
    inputs = embeddings.loc[labels.photos].to_numpy(float)
    targets = labels.targets.to_numpy()

    def predict_fold(train_rows: IntArray, test_rows: IntArray) -> FloatArray:
        fold_weights, fold_biases = fit_regressions(inputs[train_rows], targets[train_rows])
        return inputs[test_rows] @ fold_weights + fold_biases

    calibration = fit_output_calibration(predict_out_of_fold(predict_fold, labels), labels)
    weights, biases = fit_regressions(inputs, targets)
    classifier = ConditionClassifier(
        labels.targets.columns.tolist(),
        weights * calibration.slopes,
        biases * calibration.slopes + calibration.intercepts,
        calibration.thresholds,
    )
    return classifier, calibration.enabled_conditions


def select_outputs(classifier: ConditionClassifier, names: list[str]) -> ConditionClassifier:
    columns = [classifier.names.index(name) for name in names]
    return ConditionClassifier(
        names, classifier.weights[:, columns], classifier.biases[columns], classifier.thresholds[columns]
    )
