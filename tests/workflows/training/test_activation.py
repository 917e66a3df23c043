"""Adopting a model with a custom backbone computes its embedding for all photos, including unlabelled ones."""

import pytest

from streetsafe.jobs import queue
from streetsafe.learning.training_config import TrainingConfig
from streetsafe.storage import feature_store, judgements, models
from streetsafe.workflows.results.study_scores import compute_study_results
from streetsafe.workflows.training.runs import train_model
from tests.support.frames import RIDE_PHOTO_COUNT
from tests.support.networks import save_tiny_backbone
from tests.support.pages import find_by_label, run_page
from tests.support.processes import wait_for_job

LABELLED_COUNT = 54


@pytest.fixture
def partly_labelled_study(ride_study):
    greenery = (
        compute_study_results(ride_study)
        .scored_photos.set_index("name")["greenery"]
        .sample(LABELLED_COUNT, random_state=0)
    )
    judgements.store_judgements(ride_study, (greenery > greenery.median()).astype(float))
    return ride_study


def assert_all_photos_embedded(study):
    results = compute_study_results(study)
    assert results.model.card.embedding.startswith("dinov2")
    assert len(feature_store.list_embedded_photo_ids(study, results.model.card.embedding)) == RIDE_PHOTO_COUNT
    assert results.variables_only_ids.empty


def test_train_command_embeds_unlabelled_photos(partly_labelled_study, cli, tmp_path):
    assert (
        cli(
            "train", partly_labelled_study.name, "--variables", "sky", "--backbone", save_tiny_backbone(tmp_path)
        ).status
        == 0
    )
    assert_all_photos_embedded(partly_labelled_study)


def test_train_page_embeds_unlabelled_photos(partly_labelled_study, tmp_path):
    study = partly_labelled_study
    training_result = train_model(study, TrainingConfig(["sky"], backbone=save_tiny_backbone(tmp_path)))
    assert (
        len(
            feature_store.list_embedded_photo_ids(
                study, models.load_study_model(study, training_result.key).card.embedding
            )
        )
        == LABELLED_COUNT
    )
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(
            queue,
            "_spawn_job_process",
            lambda job, *_: job.write_json("status", queue.JobStatus("done", result=training_result)),
        )
        queue.start_job(study, "train")
    find_by_label(run_page(study, "training/train").button, "Use the new model").click().run()
    assert wait_for_job(queue.get_latest_job(study, "adopt")).state == "done"
    assert_all_photos_embedded(study)
