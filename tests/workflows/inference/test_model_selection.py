"""Model selection: `detailed` if its network is available, otherwise `refined`. One study never mixes the two."""

import io
import shutil

import numpy as np
import pandas as pd
import pytest

from streetsafe.errors import InputError
from streetsafe.inference.local import analyse_uploads
from streetsafe.inference.network_config import NetworkConfig
from streetsafe.storage import models, registry
from streetsafe.vision.network_download import get_network_directory
from streetsafe.workflows.inference.analysis import analyse_study
from streetsafe.workflows.inference.model_selection import select_upload_model
from streetsafe.workflows.ingestion.photo_import import add_upload, import_photos
from streetsafe.workflows.results.photo_scores import score_photos
from streetsafe.workflows.results.study_scores import compute_study_results
from streetsafe.workflows.training import activation
from tests.support import frames, synthetic_photos


def get_scores(study):
    return compute_study_results(study).scored_photos.set_index("name")["score"]


def test_score_falls_back_to_refined_model_with_warning(cli):
    result = cli("score", frames.FRAME_PATHS[0])
    assert list(pd.read_csv(io.StringIO(result.out))["model"]) == ["refined"]
    assert "uses the quick model instead" in result.err


def test_explicit_detailed_model_fails_without_network(cli):
    result = cli("score", frames.FRAME_PATHS[0], "--model", "detailed")
    assert result.status == 2
    assert "get-model" in result.err


def test_detailed_model_returns_condition_probabilities(installed_detailed_network, sample_photo_directory):
    table = score_photos(sample_photo_directory).table
    probabilities = table[models.load_bundled_model("detailed").condition_names]
    assert set(table["model"]) == {"detailed"}
    assert probabilities.stack().between(0, 1).all()


def test_network_installs_from_directory(detailed_network_directory, cli, tmp_path, monkeypatch):
    monkeypatch.setenv("STREETSAFE_HOME", str(tmp_path))
    assert cli("get-model", "--from", detailed_network_directory).status == 0
    assert ",detailed," in cli("score", frames.FRAME_PATHS[0]).out


@pytest.mark.slow
def test_new_study_falls_back_to_refined_model_with_warning(study, sample_photo_directory):
    import_photos(study, sample_photo_directory)
    assert "uses the quick model instead" in str(analyse_study(study).notes[0])
    assert models.get_model_history(study) == [models.compute_model_key(models.load_bundled_model("refined"))]
    assert len(get_scores(study)) == len(frames.FRAME_PATHS)


@pytest.mark.slow
def test_analyse_command_switches_models(study, sample_photo_directory, cli, request):
    import_photos(study, sample_photo_directory)
    analyse_study(study)
    refined_scores = get_scores(study)
    request.getfixturevalue("installed_detailed_network")
    assert "--model detailed" in cli("analyse", study.name).err
    pd.testing.assert_series_equal(get_scores(study), refined_scores)
    cli("analyse", study.name, "--model", "detailed")
    np.testing.assert_allclose(get_scores(study), score_photos(sample_photo_directory).table["score"], atol=1e-6)
    cli("analyse", study.name, "--model", "refined")
    pd.testing.assert_series_equal(get_scores(study), refined_scores)


def test_interrupted_model_switch_preserves_scores(ride_study, installed_detailed_network):
    def interrupt_after_first_batch(progress):
        if progress.done:
            raise KeyboardInterrupt

    initial_scores = get_scores(ride_study)
    with pytest.raises(KeyboardInterrupt):
        activation.activate_model(ride_study, models.load_bundled_model("detailed"), interrupt_after_first_batch)
    pd.testing.assert_series_equal(get_scores(ride_study), initial_scores)


def test_detailed_study_does_not_score_with_fallback_model(study, installed_detailed_network):
    import_photos(study, frames.FRAME_PATHS[0])
    analyse_study(study)
    shutil.rmtree(get_network_directory())
    get_network_directory().mkdir()
    model = select_upload_model(study).model
    assert model.card.name == "refined"
    content = frames.FRAME_PATHS[1].read_bytes()
    add_upload(study, "new.jpg", content, analyse_uploads([content], NetworkConfig())[0].features, model, None, None)
    assert list(get_scores(study).index) == [frames.FRAME_PATHS[0].name]
    assert compute_study_results(study).pending_count == 1
    with pytest.raises(InputError, match="--model refined"):
        analyse_study(study)


@pytest.mark.slow
def test_switch_to_detailed_model_requires_photo_files(study):
    synthetic_photos.populate_study(study, 30)
    with pytest.raises(InputError, match="needs the photo files"):
        activation.activate_model(study, models.load_bundled_model("detailed"))


@pytest.mark.slow
def test_example_restores_detailed_embedding_without_download(tmp_path):
    wuhan = registry.open_study("Wuhan")
    legacy_study = registry.locate_study(str(shutil.copytree(wuhan.directory, tmp_path / "wuhan")))
    legacy_study.query_rows("DELETE FROM embeddings WHERE network LIKE 'detailed-%'")
    models.set_initial_model(legacy_study, models.load_bundled_model("refined"))
    activation.activate_model(legacy_study, models.load_bundled_model("detailed"))
    pd.testing.assert_series_equal(get_scores(legacy_study), get_scores(wuhan))


def test_model_revert_is_idempotent(ride_study):
    models.activate_model(ride_study, models.load_bundled_model("paper"))
    models.activate_model(ride_study, models.load_bundled_model("detailed"))
    key = models.get_model_history(ride_study)[-1]
    activation.revert_model(ride_study, key)
    activation.revert_model(ride_study, key)
    assert models.load_active_model(ride_study).card.name == "paper"
