"""Calibration, thresholds and the selection of conditions, from cross-validation on the training split."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.special import expit
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GroupKFold

from streetsafe.arrays import FloatArray, IntArray
from streetsafe.vision.conditions import CONDITIONS
from training.conditions.labels import ConditionLabels

FOLD_COUNT = 5
MIN_PRECISION = 0.8
MIN_DETECTIONS = 10
"""A precision estimate from fewer detections is unreliable."""
CANDIDATE_THRESHOLDS = np.linspace(0.5, 0.95, 46)


@dataclass(frozen=True)
class OutputCalibration:
    """The calibrated logit is `slopes` × logit + `intercepts`. Arrays have shape (outputs,)."""

    slopes: FloatArray
    intercepts: FloatArray
    thresholds: FloatArray
    enabled_conditions: list[str]


def predict_out_of_fold(
    predict_fold: Callable[[IntArray, IntArray], FloatArray], labels: ConditionLabels, fold_count: int = FOLD_COUNT
) -> FloatArray:
    """Return the held-out logits, (photos, outputs), that `predict_fold(train_rows, test_rows)` gives."""
    logits = np.empty(labels.targets.shape)
    for train_rows, test_rows in GroupKFold(fold_count).split(logits, groups=labels.groups):
        logits[test_rows] = predict_fold(train_rows, test_rows)
    return logits


def select_threshold(probabilities: FloatArray, is_present: FloatArray) -> float | None:
    """Return the lowest candidate threshold that reaches `MIN_PRECISION` and `MIN_DETECTIONS`, or None.

    The mean probability of the detections must reach the precision too, which guards against a lucky count.
    """
    for threshold in CANDIDATE_THRESHOLDS:
        is_detected = probabilities >= threshold
        if is_detected.sum() < MIN_DETECTIONS:
            break
        if min(is_present[is_detected].mean(), probabilities[is_detected].mean()) >= MIN_PRECISION:
            return float(threshold)
    return None


def fit_output_calibration(held_out_logits: FloatArray, labels: ConditionLabels) -> OutputCalibration:
    """Fit Platt scaling and a threshold to each column of `held_out_logits`, (photos, outputs).

    An output for which `select_threshold` finds none gets the threshold `MIN_PRECISION`, and is not enabled.
    """
    parameters = []
    enabled_conditions = []
    for logits, (name, targets) in zip(held_out_logits.T, labels.targets.items(), strict=True):
        labelled_logits, is_present = logits[targets.notna()], targets.dropna().to_numpy()
        regression = LogisticRegression(alpha=0.01).fit(labelled_logits[:, None], is_present)
        slope, intercept = regression.coef_.item(), regression.intercept_.item()
        threshold = select_threshold(expit(slope * labelled_logits + intercept), is_present)
        parameters.append((slope, intercept, threshold or MIN_PRECISION))
        if threshold and name in CONDITIONS:
            enabled_conditions.append(str(name))
    slopes, intercepts, thresholds = np.transpose(parameters)
    return OutputCalibration(slopes, intercepts, thresholds, enabled_conditions)
