from dataclasses import replace

import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

from streetsafe.learning.model import serialise_model
from streetsafe.learning.training_config import TrainingConfig
from streetsafe.storage import judgements, models, photos, registry
from streetsafe.vision.variables import PAPER_VARIABLES, VARIABLES
from streetsafe.workflows.results.study_scores import compute_study_results
from streetsafe.workflows.training.model_files import find_model
from streetsafe.workflows.training.runs import train_model
from tests.support import synthetic_photos

pytestmark = pytest.mark.slow

RECIPE = TrainingConfig(list(PAPER_VARIABLES))


def test_training_is_deterministic_and_does_not_adopt_model(study):
    synthetic_photos.populate_study(study, 150)
    initial_history = models.get_model_history(study)
    first, second, other_seed_model = (
        models.load_study_model(study, train_model(study, replace(RECIPE, seed=seed), "m").key) for seed in (1, 1, 2)
    )
    assert serialise_model(first) == serialise_model(second) != serialise_model(other_seed_model)
    assert models.get_model_history(study) == initial_history
    assert first.card.started_from == "refined"


def test_train_adopt_compare_and_revert(study, cli, tmp_path):
    synthetic_photos.populate_study(study, 300)
    initial_scores = compute_study_results(study).scored_photos["score"]
    options = "--kind", "paper", "--agent", "ppo", "--from-scratch", "--variables", ",".join(VARIABLES)
    result = cli("train", study.name, *options, "--out", tmp_path / "model")
    assert result.status == 0
    assert "Model in use" in result.out
    assert compute_study_results(study).scored_photos["state"].str.len().eq(12).all()
    assert serialise_model(find_model(str(tmp_path / "model"))) == serialise_model(models.load_active_model(study))
    second_result = train_model(study, RECIPE)
    assert second_result.accuracy["auc"].value > 0.75
    models.revert_active_model(study, models.get_model_history(study)[-1])
    pd.testing.assert_series_equal(compute_study_results(study).scored_photos["score"], initial_scores)


def test_train_command_does_not_adopt_clearly_worse_model(study, cli):
    synthetic_photos.populate_study(study, 120)
    results = compute_study_results(study).scored_photos
    is_safe = results["score"] > results["score"].median()
    judgements.store_judgements(study, is_safe.astype(float).set_axis(results["name"]))
    initial_history = models.get_model_history(study)
    result = cli("train", study.name, "--kind", "paper", "--from-scratch", "--variables", "wire")
    assert "is worse than" in result.out
    assert "Saved, but not in use" in result.err
    assert models.get_model_history(study) == initial_history


def test_new_model_is_compared_on_held_out_photos(study):
    short_recipe = replace(RECIPE, steps=20)
    models.activate_model(
        study,
        models.load_study_model(
            study, train_model(synthetic_photos.populate_study(study, 60), short_recipe, "First").key
        ),
    )
    uncompared_result = train_model(study, short_recipe, "Second")
    assert (
        uncompared_result.format_conclusion()
        == "There are too few new labels to tell whether “Second” is better than “First”."
    )
    assert list(uncompared_result.build_metric_table()) == ["New model: Second"]

    compared_result = train_model(synthetic_photos.populate_study(study, 80, seed=1), short_recipe, "Third")
    new_scores = compute_study_results(study).scored_photos["score"].iloc[60:]
    assert compared_result.comparison.photos == 80
    assert compared_result.comparison.in_use["auc"].value == round(
        roc_auc_score(judgements.read_judgements(study)[new_scores.index], new_scores), 4
    )
    assert list(compared_result.build_metric_table()) == ["New model: Third", "Model in use: First"]


def test_small_study_policy_matches_reward_on_other_study(study):
    model = models.load_study_model(
        study, train_model(synthetic_photos.populate_study(study, 40), replace(RECIPE, steps=20)).key
    )
    predictions = compute_study_results(registry.open_study("Wuhan"), model).scored_photos.query(
        "verdict != 'borderline'"
    )
    assert (predictions["policy"] == predictions["verdict"]).mean() > 0.99


@pytest.mark.parametrize(
    ("photo_count", "one_class", "expected_message"), [(12, False, "at least 30"), (60, True, "10 labelled unsafe")]
)
def test_insufficient_labels_error_states_requirement(study, cli, photo_count, one_class, expected_message):
    synthetic_photos.populate_study(study, photo_count)
    if one_class:
        judgements.store_judgements(study, pd.Series(1.0, photos.read_photo_table(study)["name"]))
    initial_keys = models.list_model_keys(study)
    result = cli("train", study.name)
    assert result.status == 2
    assert expected_message in result.err
    assert models.list_model_keys(study) == initial_keys
