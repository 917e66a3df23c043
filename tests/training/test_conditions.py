import numpy as np
import pandas as pd
import pytest
from safetensors.numpy import load_file
from scipy.special import expit
from sklearn.metrics import roc_auc_score

from streetsafe.learning.condition_reward import SCENE_NAMES
from streetsafe.learning.optimiser import use_one_thread
from streetsafe.vision.inspection import InspectionHead
from training.conditions import accuracy, calibration, inspection_head, readouts
from training.conditions.labels import ConditionLabels, read_condition_labels

PHOTO_COUNT = 200
OUTPUT_NAMES = ["rubble", "graffiti", *SCENE_NAMES]


@pytest.fixture
def labels():
    is_present = np.random.default_rng(0).random((PHOTO_COUNT, len(OUTPUT_NAMES))) < 0.3
    targets = pd.DataFrame(is_present, columns=OUTPUT_NAMES, dtype=float)
    targets.iloc[::10, 0] = np.nan
    return ConditionLabels(targets, targets.index.to_series())


def test_no_location_group_is_in_both_splits():
    training_labels, test_labels = read_condition_labels("train"), read_condition_labels("test")
    assert set(training_labels.groups).isdisjoint(test_labels.groups)
    assert len(test_labels.photos) / len(training_labels.photos) == pytest.approx(0.25, abs=0.02)


def test_threshold_is_lowest_with_required_precision():
    probabilities = np.repeat([0.605, 0.9], [10, 30])
    assert calibration.select_threshold(probabilities, np.ones(40)) == 0.5
    assert calibration.select_threshold(probabilities, probabilities > 0.7) == pytest.approx(0.61)
    assert calibration.select_threshold(probabilities, probabilities < 0.7) is None


def test_metrics_ignore_ambiguous_labels():
    probabilities = pd.Series([0.9, 0.8, 0.7, 0.6, 0.1])
    metrics = accuracy.compute_output_metrics(probabilities, pd.Series([1, np.nan, 0, 0, 1]), 0.65)
    assert (metrics["precision"], metrics["recall"], metrics["recall_at_precision"]) == (0.5, 0.5, 0.5)


def test_readout_enables_only_predictable_conditions(labels):
    embeddings = pd.DataFrame(np.random.default_rng(1).normal(size=(PHOTO_COUNT, 4)))
    embeddings[0] += 4 * labels.targets["rubble"].fillna(0)
    classifier, enabled_conditions = readouts.fit_readout(embeddings, labels)
    assert enabled_conditions == ["rubble"]
    assert classifier.compute_probabilities(embeddings.to_numpy())[:, 0].mean() == pytest.approx(0.3, abs=0.07)


@pytest.mark.slow
def test_inspection_head_learns_local_pattern_and_matches_runtime(labels, monkeypatch, tmp_path):
    monkeypatch.setattr(inspection_head, "LEARNING_RATE", 0.1)
    use_one_thread()
    rng = np.random.default_rng(1)
    tokens = rng.normal(size=(PHOTO_COUNT, 16, 6))
    has_rubble = labels.targets["rubble"] == 1
    tokens[has_rubble, rng.integers(16, size=has_rubble.sum()), 0] += 10
    features = inspection_head.RegionFeatures(tokens, rng.normal(size=(PHOTO_COUNT, 4, 3)))
    network, output_calibration = inspection_head.fit_inspection_head(features, labels)
    probabilities = inspection_head.predict_probabilities(network, output_calibration, features)
    assert output_calibration.enabled_conditions == ["rubble"]
    assert roc_auc_score(has_rubble, probabilities[:, 0]) > 0.98

    inspection_head.save_inspection_head(network, output_calibration, OUTPUT_NAMES, tmp_path / "head")
    runtime_head = InspectionHead("test", ["rubble", *SCENE_NAMES], load_file(tmp_path / "head"))
    logits, _ = runtime_head.compute_outputs(features.embeddings[1], tokens[1])
    np.testing.assert_allclose(expit(logits), np.delete(probabilities[1], 1), atol=1e-4)
