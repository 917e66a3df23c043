"""Diagnostics of held-out predictions: ROC curve, calibration, confusion matrix and misclassifications."""

import numpy as np
import pandas as pd
from sklearn.metrics import confusion_matrix, roc_curve

from streetsafe.evaluation.metrics import HeldOutPredictions, assign_score_bins
from streetsafe.evaluation.result_tables import PredictionDiagnostics
from streetsafe.intervals import IntervalEstimate

MAX_ERRORS_PER_CLASS = 4
"""Number of most confident misclassifications listed for each label."""


def compute_diagnostics(
    labels: pd.Series, predictions: HeldOutPredictions, estimates: dict[str, IntervalEstimate]
) -> PredictionDiagnostics:
    """Return the ROC curve, calibration, confusion matrix and worst misclassifications of `predictions`.

    `labels` is True for safe, is indexed by photo id, and has the same order as `predictions`.
    """
    frame = pd.DataFrame({"label": labels, "score": predictions.scores, "verdict": predictions.verdicts})
    false_positive_rates = np.linspace(0, 1, 51)
    true_positive_rates = np.interp(false_positive_rates, *roc_curve(labels, predictions.scores)[:2])
    bins = frame.groupby(assign_score_bins(predictions.scores)).agg(
        x=("score", "mean"), y=("label", "mean"), n=("label", "size")
    )
    misclassified = frame[frame["label"] != frame["verdict"]]
    worst_errors = pd.concat(
        [
            misclassified[misclassified["label"]].nsmallest(MAX_ERRORS_PER_CLASS, "score"),
            misclassified[~misclassified["label"]].nlargest(MAX_ERRORS_PER_CLASS, "score"),
        ]
    )
    return PredictionDiagnostics(
        estimates,
        roc=[
            (0.0, 0.0),
            *zip(false_positive_rates.round(2).tolist(), true_positive_rates.round(4).tolist(), strict=True),
        ],
        calibration=list(bins.round(4).itertuples(index=False, name=None)),
        confusion=confusion_matrix(labels, predictions.verdicts, labels=[True, False]).tolist(),
        misses=list(worst_errors[["score", "label"]].round(4).itertuples(name=None)),
    )
