import pandas as pd
import pytest

from streetsafe.errors import InputError
from streetsafe.jobs import queue
from streetsafe.learning.training_config import TrainingConfig
from streetsafe.storage import registry, trash
from streetsafe.workflows.ingestion import photo_import
from streetsafe.workflows.results.study_scores import compute_study_results
from tests.support import synthetic_photos


@pytest.mark.slow
def test_undelete_restores_study_despite_name_conflict(study, cli):
    name, expected_photos = study.name, compute_study_results(synthetic_photos.populate_study(study, 30)).photos
    assert cli("delete", name).status == 0
    assert name not in registry.list_studies().values()
    synthetic_photos.populate_study(registry.open_study(name, create=True), 3)
    assert cli("undelete", name.upper()).out == f"The study is back, with the name {name} (2).\n"
    pd.testing.assert_frame_equal(compute_study_results(registry.open_study(f"{name} (2)")).photos, expected_photos)
    cli("delete", name)
    trash.purge_study(trash.find_deleted_study(name))
    assert "no study named" in cli("undelete", name).err


@pytest.mark.slow
def test_delete_resolves_study_like_other_commands(study, tmp_path, monkeypatch, cli):
    monkeypatch.chdir(tmp_path)
    local = registry.locate_study(f"./{study.name}", create=True)
    assert registry.locate_study(study.name).directory == local.directory != study.directory
    assert cli("delete", study.name).status == 2
    assert study.directory.exists()
    assert local.directory.exists()


@pytest.mark.slow
def test_delete_rejects_study_with_running_job(study, cli):
    job = queue.start_job(
        synthetic_photos.populate_study(study, 300), "train", recipe=TrainingConfig(["greenery"], steps=5000), name=None
    )
    result = cli("delete", study.name)
    queue.cancel_job(job)
    assert result.status == 2
    assert "is running" in result.err
    assert study.directory.exists()


@pytest.mark.slow
def test_undelete_replaces_unmodified_example(tmp_path, monkeypatch, cli):
    monkeypatch.setenv("STREETSAFE_HOME", str(tmp_path / "home"))
    synthetic_photos.populate_study(registry.open_study("Dujiangyan"), 5)
    cli("delete", "Dujiangyan")
    assert compute_study_results(registry.open_study("Dujiangyan")).scored_photos.empty
    assert cli("undelete", "Dujiangyan").out == "The study is back, with the name Dujiangyan.\n"
    assert len(compute_study_results(registry.open_study("Dujiangyan")).scored_photos) == 5


def test_write_does_not_recreate_deleted_study(study, sample_photo_directory, cli):
    cli("delete", study.name)
    with pytest.raises(InputError, match="was not found"):
        photo_import.import_photos(study, sample_photo_directory)
    assert not study.directory.exists()
