from dataclasses import replace

import pytest
from PIL import Image

from streetsafe.learning.training_config import TrainingConfig
from streetsafe.rejection_reasons import RejectionReason
from streetsafe.storage import models, photos
from streetsafe.workflows.inference.analysis import analyse_study
from streetsafe.workflows.results.study_scores import compute_study_results
from streetsafe.workflows.training import upgrades
from streetsafe.workflows.training.activation import activate_model
from tests.support.frames import FRAME_PATHS
from tests.support.legacy_studies import RELEASE_0_5_0, open_fixture_study


def test_upgrade_of_model_skips_inference(ride_study, cli):
    latest_model = models.load_bundled_model("refined")
    earlier_model = replace(latest_model, card=replace(latest_model.card, created="2020-01-01"))
    models.activate_model(ride_study, earlier_model)
    assert "older model" in cli("analyse", ride_study.name).err
    assert models.load_active_model(ride_study).card == earlier_model.card
    assert upgrades.upgrade_study(ride_study).measured == 0
    assert models.load_active_model(ride_study).card == latest_model.card
    assert cli("analyse", ride_study.name).err == ""
    assert not models.is_superseded_model(
        replace(latest_model, card=replace(latest_model.card, recipe=TrainingConfig(["sky"])))
    )


@pytest.mark.slow
def test_empty_study_replaces_superseded_model(study, cli):
    latest_model = models.load_bundled_model("refined")
    models.activate_model(study, replace(latest_model, card=replace(latest_model.card, created="2020-01-01")))
    cli("import", study.name, FRAME_PATHS[0])
    cli("analyse", study.name)
    assert models.load_active_model(study).card == latest_model.card


@pytest.mark.parametrize(
    "upgrade", [upgrades.upgrade_study, lambda study: activate_model(study, models.load_bundled_model("detailed"))]
)
def test_upgrade_runs_quality_checks_on_unchecked_photos(upgrade, tmp_path, installed_detailed_network):
    study = open_fixture_study(RELEASE_0_5_0, tmp_path)
    photo = compute_study_results(study).scored_photos.query("status == 'accepted'").iloc[0]
    path = photos.get_photo_path(study, photo["file"])
    Image.open(path).point(lambda level: level // 5).save(path)
    analyse_study(study)
    assert photo.name in compute_study_results(study).scored_photos.index
    upgrade(study)
    assert photos.read_photo_table(study).at[photo.name, "problem"] == RejectionReason.NIGHT
