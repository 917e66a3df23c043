import shutil
import zipfile
from concurrent.futures import ThreadPoolExecutor
from itertools import count
from threading import Event

import numpy as np
import pandas as pd
import pytest

from streetsafe.errors import InputError
from streetsafe.storage import backups, models, photos, registry, votes
from streetsafe.workflows.ingestion import photo_import
from streetsafe.workflows.results.study_scores import compute_study_results
from tests.support import synthetic_photos

pytestmark = pytest.mark.slow


def test_backup_during_concurrent_writes_restores_in_new_home(ride_study, tmp_path, monkeypatch, cli):
    names, started, done = photos.read_photo_table(ride_study)["name"], Event(), Event()

    def submit_votes():
        for number in count():
            votes.add_votes(
                ride_study,
                pd.DataFrame(
                    [{"id": str(number), "left": names[1], "right": names[2], "winner": "left", "voter": None}]
                ),
            )
            started.set()
            if done.is_set():
                return

    models.activate_model(ride_study, models.load_bundled_model("paper"))
    with ThreadPoolExecutor(1) as pool:
        vote_future = pool.submit(submit_votes)
        started.wait(60)
        result = cli("backup", ride_study.name, "--out", tmp_path / "备份.zip")
        done.set()
        vote_future.result()
    assert result.status == 0
    assert result.out + result.err == ""
    monkeypatch.setenv("STREETSAFE_HOME", str(tmp_path / "another computer"))
    assert cli("restore", tmp_path / "备份.zip").out == f"Restored as {ride_study.name}.\n"
    assert cli("restore", tmp_path / "备份.zip").out == f"Restored as {ride_study.name} (2).\n"
    restored = registry.open_study(ride_study.name)
    pd.testing.assert_frame_equal(compute_study_results(restored).photos, compute_study_results(ride_study).photos)
    restored_votes = votes.read_vote_table(restored)
    assert len(restored_votes)
    pd.testing.assert_frame_equal(restored_votes, votes.read_vote_table(ride_study)[: len(restored_votes)])
    assert sorted(models.list_model_keys(restored)) == sorted(models.list_model_keys(ride_study))
    for file in photos.read_photo_table(ride_study)["file"]:
        assert (
            photos.get_photo_path(restored, file).read_bytes() == photos.get_photo_path(ride_study, file).read_bytes()
        )


def test_invalid_backup_is_rejected_without_creating_study(study, tmp_path):
    backups.create_backup(synthetic_photos.populate_study(study, 50), valid_backup := tmp_path / "good.zip")
    content, initial_studies = np.frombuffer(valid_backup.read_bytes(), np.uint8).copy(), registry.list_studies()
    content[len(content) // 2] ^= 1
    (tmp_path / "flipped.zip").write_bytes(content)
    (tmp_path / "cut.zip").write_bytes(content[:5000])
    with zipfile.ZipFile(tmp_path / "other.zip", "w") as archive:
        archive.writestr("a.jpg", "")
    with zipfile.ZipFile(tmp_path / "hollow.zip", "w") as archive:
        archive.writestr("study.sqlite", "")
    study.query_rows("PRAGMA user_version = 99")
    backups.create_backup(study, tmp_path / "newer.zip")
    causes = {
        "flipped": "damaged",
        "cut": "incomplete or damaged",
        "other": "not a backup",
        "hollow": "damaged",
        "newer": "newer",
    }
    for name, cause in causes.items():
        with pytest.raises(InputError, match=cause):
            backups.restore_backup(tmp_path / f"{name}.zip")
    assert registry.list_studies() == initial_studies
    shutil.rmtree(study.directory)


def test_restore_ignores_path_traversal_and_job_entries(study, tmp_path, home_directory):
    backups.create_backup(study, path := tmp_path / "b.zip")
    with zipfile.ZipFile(path, "a") as archive:
        for name in ("../escaped.txt", "jobs/1-import/request.json"):
            archive.writestr(name, "{}")
    assert sorted(p.name for p in backups.restore_backup(path).directory.iterdir()) == ["models", "study.sqlite"]
    assert not list(home_directory.rglob("escaped.txt"))


def test_restore_reports_missing_photos_and_reimport_recovers_them(study, sample_photo_directory, tmp_path, cli):
    photo_import.import_photos(study, sample_photo_directory)
    backups.list_photo_files(study)[0][0].unlink()
    name = f"{study.name} b"
    assert "does not include 1 of the photos" in cli("backup", study.name, "--out", tmp_path / "b.zip").err
    assert "files for 1 of its photos" in cli("restore", tmp_path / "b.zip", "--name", name).err
    cli("import", name, sample_photo_directory)
    assert backups.list_photo_files(registry.open_study(name))[1] == 0
