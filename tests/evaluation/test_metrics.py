import numpy as np
import pandas as pd
import pytest
from sklearn import metrics as reference

from streetsafe.evaluation import metrics


def test_weighted_metrics_match_scikit_learn():
    rng = np.random.default_rng(0)
    labels, weights = rng.random(300) < 0.4, rng.integers(0, 4, (1, 300)).astype(float)
    scores = (0.3 * labels + 0.7 * rng.random(300)).round(1)
    predictions = metrics.HeldOutPredictions(scores, scores > 0.5)
    for metric, reference_metric, predicted in [
        (metrics.compute_auc, reference.roc_auc_score, predictions.scores),
        (metrics.compute_f1, reference.f1_score, predictions.verdicts),
        (metrics.compute_accuracy, reference.accuracy_score, predictions.verdicts),
    ]:
        assert metric(weights, labels, predictions)[0] == pytest.approx(
            reference_metric(labels, predicted, sample_weight=weights[0])
        )
    overconfident = metrics.HeldOutPredictions(np.full(300, 0.95), predictions.verdicts)
    assert metrics.compute_calibration_error(np.ones((1, 300)), labels, overconfident)[0] == pytest.approx(
        0.95 - labels.mean()
    )


def test_vote_agreement_counts_decisive_votes_only():
    votes = pd.DataFrame(
        {"left": [1, 1, 2, 1, 1], "right": [2, 2, 1, 2, 9], "winner": ["left", "right", "right", "equal", "left"]}
    )
    assert metrics.estimate_vote_agreement(pd.Series({1: 0.8, 2: 0.3}), votes).value == pytest.approx(2 / 3, abs=1e-4)
