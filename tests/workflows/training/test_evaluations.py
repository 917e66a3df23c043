import numpy as np
import pandas as pd
import pytest
import torch
import transformers

from streetsafe.learning.training_config import TrainingConfig
from streetsafe.storage import judgements, models
from streetsafe.workflows.ingestion.file_import import import_and_analyse
from streetsafe.workflows.results.photo_scores import score_photos
from streetsafe.workflows.results.study_scores import compute_study_results
from streetsafe.workflows.training.evaluations import evaluate_study
from streetsafe.workflows.training.runs import train_model
from streetsafe.workflows.training.staleness import compute_input_fingerprint, format_stale_evaluation_warning
from tests.support import synthetic_photos
from tests.support.frames import LOCATIONS_CSV
from tests.support.networks import save_tiny_backbone, save_tiny_model

pytestmark = pytest.mark.slow


def test_shuffled_labels_give_chance_auc(study):
    evaluation = evaluate_study(
        synthetic_photos.populate_study(study, 522, labels="shuffled"),
        TrainingConfig(["greenery", "wall", "sky"]),
        [],
        seeds=1,
    )
    aucs = [row.figures["auc"].value for rows in evaluation.tables.values() for row in rows]
    aucs += [point.y.value for point in evaluation.learning_curve]
    assert len(aucs) > 20
    assert np.abs(np.array(aucs) - 0.5).max() < 0.08


def test_evaluate_command_writes_tables_and_recovers_synthetic_effects(study, cli, tmp_path):
    synthetic_photos.populate_study(study, 320)
    result = cli("evaluate", study.name, "--variables", "greenery,wall,people", "--out", tmp_path)
    table2, table3, table4 = (pd.read_csv(tmp_path / f"table{n}.csv", index_col="method") for n in (2, 3, 4))
    assert result.status == 0
    assert "In the paper (different data)" in result.out
    assert (
        table2.loc[["microsoft/resnet-101", "google/vit-base-patch16-224"], "how"].str.contains("no photo files").all()
    )
    assert table2.at["Ours: quick", "auc"] > 0.78
    assert table2.at["Majority class", "reading"] == "worse"
    assert (table3.loc[["IRL + PPO", "IRL + SAC", "IRL + best possible policy"], "gap"].abs() < 0.03).all()
    assert table3.loc[["Ours: paper (IRL + D3QN)", "IRL + PPO", "IRL + SAC"], "auc"].nunique() > 1
    assert "no expert wrote" in table3.at["Expert reward + D3QN", "how"]
    assert format_stale_evaluation_warning(study.settings.evaluation, compute_input_fingerprint(study)) == ""
    assert table4.loc[["Greenery", "People"], "reading"].tolist() == ["worse", "no clear difference"]
    assert pd.read_csv(tmp_path / "figure5a.csv")["series"].nunique() == 2
    assert set(pd.read_csv(tmp_path / "learning-curve.csv")["x"]) == {0, 50, 100, 250}


@pytest.fixture
def labelled_ride(ride_study, sample_photo_directory):
    """The ride study plus the 12 sample frames, because an evaluation requires 80 labelled photos."""
    import_and_analyse(ride_study, [sample_photo_directory], LOCATIONS_CSV, "gcj02")
    scored_photos = compute_study_results(ride_study).scored_photos
    judgements.store_judgements(
        ride_study,
        (scored_photos["greenery"] > scored_photos["greenery"].median()).astype(float).set_axis(scored_photos["name"]),
    )
    return ride_study


def test_image_baselines_accept_directory_and_report_method(labelled_ride, tmp_path):
    torch.manual_seed(0)
    config = transformers.ResNetConfig(embedding_size=8, hidden_sizes=[8, 16], depths=[1, 1])
    model_directory = save_tiny_model(transformers.ResNetModel(config), tmp_path / "resnet")
    evaluation = evaluate_study(labelled_ride, TrainingConfig(["greenery"]), [model_directory, "nobody/vit"], seeds=1)
    rows = {row.key: row for row in evaluation.tables["table2"]}
    assert "Frozen" in rows["resnet"].how
    assert rows["resnet"].figures["auc"].value > 0.6
    assert rows["vit"].figures == {}
    assert "could not be downloaded" in rows["vit"].how


def test_custom_backbone_model_scores_new_photos(labelled_ride, ride_photo_directory, tmp_path):
    recipe = TrainingConfig(["sky"], backbone=save_tiny_backbone(tmp_path))
    model = models.load_study_model(labelled_ride, train_model(labelled_ride, recipe).key)
    stored_row = compute_study_results(labelled_ride, model).scored_photos.iloc[0]
    assert len(model.reward.embedding_term.weights) == 16
    assert model.card.embedding[:6] == "dinov2"
    standalone_scores = score_photos(ride_photo_directory / stored_row["name"], model).table
    assert standalone_scores.at[0, "score"] == pytest.approx(stored_row["score"], abs=1e-6)
