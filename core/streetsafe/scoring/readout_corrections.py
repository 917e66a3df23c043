"""Fits corrections to the conditions' logits from the planner's labels, and compares two diagnoses."""

from dataclasses import replace

import pandas as pd
from scipy.special import logit

from streetsafe.learning.study_readouts import LogitCorrection, fit_correction
from streetsafe.scoring.diagnosis import Diagnosis, build_readout_inputs, diagnose_photos
from streetsafe.scoring.study_results import StudyResults

MAX_BASE_LOGIT = 20.0
"""Bounds the logit of a probability that has rounded to 0 or 1."""


def extract_decision_labels(records: pd.DataFrame, diagnosis: Diagnosis) -> dict[str, pd.Series]:
    """Return, by condition, whether each judged photo shows it: true if its problem is confirmed, false if dismissed.

    `records` has `condition`, `decision`, `photos` and `judged_photos`. A decision that was made with no photo on
    screen labels the problem's first, clearest photo. A photo is omitted if it has both decisions, or if `diagnosis`
    does not assess the condition in it.
    """
    decided = records[records["decision"].isin(["confirmed", "dismissed"])]
    photo_lists = [
        judged or photos[:1] for judged, photos in zip(decided["judged_photos"], decided["photos"], strict=True)
    ]
    judgements = decided[["condition", "decision"]].assign(photo=photo_lists).explode("photo").dropna()
    judgements = judgements.drop_duplicates().drop_duplicates(["condition", "photo"], keep=False)
    labels = {}
    for name, rows in judgements[judgements["condition"].isin(diagnosis.condition_names)].groupby("condition"):
        answers = (rows["decision"] == "confirmed").set_axis(rows["photo"].to_numpy(int)).sort_index()
        labels[str(name)] = answers[diagnosis.probabilities[name].reindex(answers.index).notna()]
    return {name: answers for name, answers in labels.items() if len(answers)}


def fit_corrections(results: StudyResults, labels: dict[str, pd.Series]) -> dict[str, LogitCorrection]:
    """Return a correction for each condition in `labels`. Each fit starts from the uncorrected logits."""
    inspections = results.diagnosis.inspections
    uncorrected_readouts = replace(results.diagnosis.readouts, corrections={}, taught_labels={})
    uncorrected = diagnose_photos(results.model, results.feature_set, inspections, uncorrected_readouts)
    base_logits = logit(uncorrected.probabilities[list(labels)]).clip(-MAX_BASE_LOGIT, MAX_BASE_LOGIT)
    inputs = build_readout_inputs(results.feature_set, inspections)
    return {
        name: fit_correction(inputs, answers, base_logits.loc[answers.index, name].to_numpy())
        for name, answers in labels.items()
    }


def summarise_changes(before: Diagnosis, after: Diagnosis, labels: dict[str, pd.Series]) -> pd.DataFrame:
    """Return photo counts by condition: `confirmed`, `dismissed`, `detected` before, then `gained` and `lost`."""
    names = [name for name in before.condition_names if name in labels or name in before.readouts.corrections]
    counts = {
        "confirmed": {name: answers.sum() for name, answers in labels.items()},
        "dismissed": {name: (~answers).sum() for name, answers in labels.items()},
        "detected": before.detected.sum(),
        "gained": (after.detected & ~before.detected).sum(),
        "lost": (before.detected & ~after.detected).sum(),
    }
    return pd.DataFrame(counts).reindex(names).fillna(0).astype(int)
