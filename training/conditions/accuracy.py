"""Metrics of the conditions and the street type on the test split."""

import numpy as np
import pandas as pd
from scipy.stats import binomtest
from sklearn.metrics import average_precision_score, precision_recall_curve

from streetsafe import settings
from streetsafe.arrays import FloatArray
from training.conditions.calibration import MIN_PRECISION
from training.conditions.labels import MAINLAND_PREFIXES, STREET_TYPE_NAMES, ConditionLabels

ACCURACY_PATH = settings.CONDITIONS_DIRECTORY / "accuracy.csv"
INSPECTION_MODEL = "inspection"
STREET_TYPE_ROW = "street_type"
"""In this row every labelled photo is a detection, so `precision` is the accuracy."""


def _compute_precision(correct_count: int, detection_count: int) -> dict[str, float]:
    """Return the counts, and the precision with its 95% Wilson interval."""
    counts: dict[str, float] = {"seen": detection_count, "right": correct_count}
    if not detection_count:
        return counts
    low, high = binomtest(correct_count, detection_count).proportion_ci(method="wilson")
    return counts | {"precision": correct_count / detection_count, "low": low, "high": high}


def compute_output_metrics(probabilities: pd.Series, targets: pd.Series, threshold: float) -> dict[str, float]:
    """Return the metrics of one output, over the photos whose `targets` are not NaN."""
    is_present = targets.dropna() == 1
    probabilities = probabilities[is_present.index]
    is_detected = probabilities >= threshold
    correct_count = int((is_present & is_detected).sum())
    metrics = {"photos": len(is_present), "present": is_present.sum()}
    metrics |= _compute_precision(correct_count, int(is_detected.sum()))
    if not is_present.any():
        return metrics
    precisions, recalls, _ = precision_recall_curve(is_present, probabilities)
    return metrics | {
        "recall": correct_count / is_present.sum(),
        "average_precision": average_precision_score(is_present, probabilities),
        "recall_at_precision": recalls[precisions >= MIN_PRECISION].max(),
    }


def _compute_street_type_metrics(probabilities: pd.DataFrame, targets: pd.DataFrame) -> dict[str, float]:
    one_hot_types = targets[STREET_TYPE_NAMES].dropna()
    predicted_types = probabilities.loc[one_hot_types.index, STREET_TYPE_NAMES].idxmax(axis=1)
    correct_count = int(np.sum(predicted_types == one_hot_types.idxmax(axis=1)))
    return {"photos": len(one_hot_types)} | _compute_precision(correct_count, len(one_hot_types))


def compute_accuracy_table(
    probability_matrix: FloatArray, thresholds: FloatArray, enabled_conditions: list[str], labels: ConditionLabels
) -> pd.DataFrame:
    """Return metrics by `subset` ("all" or "mainland") and output. The arrays are aligned with `labels.targets`."""
    probabilities = pd.DataFrame(probability_matrix, labels.photos, labels.targets.columns)
    thresholds_by_name = dict(zip(labels.targets, thresholds, strict=True))
    subsets = {"all": labels.targets, "mainland": labels.targets[labels.photos.str.startswith(MAINLAND_PREFIXES)]}
    rows = {}
    for subset, targets in subsets.items():
        for name in targets.columns.drop(STREET_TYPE_NAMES):
            rows[subset, name] = compute_output_metrics(probabilities[name], targets[name], thresholds_by_name[name])
        rows[subset, STREET_TYPE_ROW] = _compute_street_type_metrics(probabilities, targets)
    table = pd.DataFrame.from_dict(rows, orient="index").rename_axis(["subset", "condition"])
    table = table.astype(dict.fromkeys(["photos", "present", "seen", "right"], "Int64"))
    return table.assign(shown=table.index.isin(enabled_conditions, level="condition"))


def write_accuracy_tables(tables: dict[str, pd.DataFrame]) -> None:
    """Write the results of `compute_accuracy_table`, keyed by model name, to `ACCURACY_PATH`."""
    pd.concat(tables, names=["model"]).round(3).to_csv(ACCURACY_PATH, lineterminator="\n")
