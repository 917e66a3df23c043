"""Classification metrics, with bootstrap confidence intervals over photo groups and seeds.

Every metric takes `weights` of shape (resamples, photos), the count of each photo in each bootstrap resample, and
`labels` of shape (photos,), True for safe. It returns one value from 0 to 1 per resample, or NaN where the metric is
undefined.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from streetsafe.arrays import BoolArray, FloatArray
from streetsafe.intervals import IntervalEstimate

RESAMPLE_COUNT = 400
CALIBRATION_BIN_COUNT = 10


@dataclass(frozen=True)
class HeldOutPredictions:
    """One run's results for every photo, each from the fold that held it out."""

    scores: FloatArray
    verdicts: BoolArray
    """True is "safe"."""


def _divide_or_nan(numerator: FloatArray, denominator: FloatArray) -> FloatArray:
    return np.divide(numerator, denominator, out=np.full(len(numerator), np.nan), where=denominator > 0)


def _sum_weights_by_bin(weights: FloatArray, bins: FloatArray) -> FloatArray:
    """Return the sum of `weights` in each bin, with shape (resamples, bins) and the bins in ascending order."""
    _, bin_indices = np.unique(bins, return_inverse=True)
    return weights @ csr_array((np.ones(len(bins)), (np.arange(len(bins)), bin_indices)))


def compute_auc(weights: FloatArray, labels: BoolArray, predictions: HeldOutPredictions) -> FloatArray:
    """Return the ROC AUC of each resample. A tie counts as 0.5."""
    safe_weights = _sum_weights_by_bin(weights * labels, predictions.scores)
    unsafe_weights = _sum_weights_by_bin(weights * ~labels, predictions.scores)
    return _divide_or_nan(
        (safe_weights * (unsafe_weights.cumsum(1) - unsafe_weights / 2)).sum(1),
        safe_weights.sum(1) * unsafe_weights.sum(1),
    )


def compute_accuracy(weights: FloatArray, labels: BoolArray, predictions: HeldOutPredictions) -> FloatArray:
    """Return the accuracy of each resample."""
    return _divide_or_nan(weights @ (labels == predictions.verdicts), weights.sum(1))


def compute_f1(weights: FloatArray, labels: BoolArray, predictions: HeldOutPredictions) -> FloatArray:
    """Return the F1 score of each resample, with "safe" as the positive class."""
    return _divide_or_nan(
        2 * weights @ (labels & predictions.verdicts), weights @ labels + weights @ predictions.verdicts
    )


def assign_score_bins(scores: FloatArray) -> FloatArray:
    """Return the equal-width bin index of each score, from 0 to `CALIBRATION_BIN_COUNT` − 1."""
    return np.minimum(np.floor(scores * CALIBRATION_BIN_COUNT), CALIBRATION_BIN_COUNT - 1)


def compute_calibration_error(weights: FloatArray, labels: BoolArray, predictions: HeldOutPredictions) -> FloatArray:
    """Return the expected calibration error (ECE) of each resample."""
    return _divide_or_nan(
        np.abs(_sum_weights_by_bin(weights * (predictions.scores - labels), assign_score_bins(predictions.scores))).sum(
            1
        ),
        weights.sum(1),
    )


Metric = Callable[[FloatArray, BoolArray, HeldOutPredictions], FloatArray]
METRICS: dict[str, Metric] = {
    "auc": compute_auc,
    "f1": compute_f1,
    "accuracy": compute_accuracy,
    "calibration_error": compute_calibration_error,
}


def _build_estimate(values: FloatArray) -> IntervalEstimate:
    """Return `values[0]` as the point estimate, with a 95% percentile interval from `values[1:]`."""
    low, high = np.nanquantile(values[1:], [0.025, 0.975])
    return IntervalEstimate(*(round(float(x), 4) for x in (values[0], min(low, values[0]), max(high, values[0]))))


class GroupBootstrap:
    """Cluster bootstrap over photo groups. All methods share the resamples, so their differences are paired."""

    def __init__(self, labels: pd.Series, groups: pd.Series) -> None:
        group_codes, group_ids = pd.factorize(groups)
        group_counts = np.random.default_rng(0).multinomial(
            len(group_ids), np.full(len(group_ids), 1 / len(group_ids)), RESAMPLE_COUNT
        )
        self._labels = labels.to_numpy(bool)
        self._weights = group_counts[:, group_codes].astype(np.float32)

    def _compute_metric_values(self, metric: Metric, runs: list[HeldOutPredictions]) -> FloatArray:
        """Return the mean of `metric` over `runs`, followed by its value in each resample.

        The resamples are divided among `runs`, so that the interval includes the variance between seeds.
        """
        point_estimate = np.mean(
            [metric(np.ones((1, len(self._labels))), self._labels, predictions) for predictions in runs], axis=0
        )
        weight_chunks = np.array_split(self._weights, len(runs))
        return np.concatenate(
            [
                point_estimate,
                *(
                    metric(weights, self._labels, predictions)
                    for weights, predictions in zip(weight_chunks, runs, strict=True)
                ),
            ]
        )

    def estimate_metric(self, metric: Metric, runs: list[HeldOutPredictions]) -> IntervalEstimate:
        """Return the metric's mean over the runs, with its 95% interval."""
        return _build_estimate(self._compute_metric_values(metric, runs))

    def estimate_difference(
        self, metric: Metric, runs: list[HeldOutPredictions], baseline_runs: list[HeldOutPredictions]
    ) -> IntervalEstimate:
        """Return `metric` of `runs` minus `metric` of `baseline_runs`, with its 95% interval."""
        return _build_estimate(
            self._compute_metric_values(metric, runs) - self._compute_metric_values(metric, baseline_runs)
        )

    def estimate_all_metrics(self, runs: list[HeldOutPredictions]) -> dict[str, IntervalEstimate]:
        """Return the estimate of each of `METRICS`, under its name."""
        return {name: self.estimate_metric(metric, runs) for name, metric in METRICS.items()}


def compute_vote_hits(scores: pd.Series, votes: pd.DataFrame) -> pd.Series:
    """Return 1 for each vote whose winner has the higher score, 0 if it has the lower one, and 0.5 for equal scores.

    `scores` is indexed by photo. Votes for "equal", and votes on a photo with no score, are left out.
    """
    signs = votes["winner"].map({"left": 1, "right": -1}).astype(float)
    score_differences = signs * (votes["left"].map(scores) - votes["right"].map(scores))
    return (np.sign(score_differences.dropna().astype(float)) + 1) / 2


def estimate_vote_agreement(scores: pd.Series, votes: pd.DataFrame) -> IntervalEstimate | None:
    """Return the fraction of `votes` whose winner has the higher score, with its 95% interval.

    Return None if `compute_vote_hits` excludes every vote.
    """
    hits = compute_vote_hits(scores, votes).to_numpy()
    if not len(hits):
        return None
    rng = np.random.default_rng(0)
    return _build_estimate(
        np.array([hits.mean(), *(rng.choice(hits, len(hits)).mean() for _ in range(RESAMPLE_COUNT))])
    )
