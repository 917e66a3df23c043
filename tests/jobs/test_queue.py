import os
import re
import shutil
import time
from pathlib import Path

import pandas as pd
import psutil
import pytest
from pydantic import TypeAdapter

from streetsafe import files
from streetsafe.errors import InputError
from streetsafe.jobs import queue
from streetsafe.jobs.__main__ import main as run_job
from streetsafe.jobs.tasks import TASKS
from streetsafe.learning.training_config import TrainingConfig
from streetsafe.storage import feature_store, models, registry
from streetsafe.workflows.ingestion.import_summary import ImportSummary
from streetsafe.workflows.results.study_scores import compute_study_results
from streetsafe.workflows.study_lifecycle import delete_study
from tests.support import synthetic_photos
from tests.support.file_locks import inject_permission_errors
from tests.support.frames import FRAME_PATHS, RIDE_PHOTO_COUNT
from tests.support.legacy_studies import RELEASE_0_5_0
from tests.support.processes import wait_for_job, wait_until


def test_killed_job_resumes_and_matches_uninterrupted_run(ride_photo_directory, study, ride_study):
    directory = ride_photo_directory
    job = queue.start_job(
        study,
        "import",
        sources=[str(directory)],
        locations=str(directory / "photos.csv"),
        datum="gcj02",
        utc_offset=None,
    )
    wait_until(lambda: len(feature_store.read_features(study)))
    job.find_process().kill()
    assert wait_for_job(job).state == "stopped"
    assert len(feature_store.read_features(study)) < RIDE_PHOTO_COUNT
    assert wait_for_job(queue.refresh_jobs(study)["import"]).state == "done"
    pd.testing.assert_frame_equal(compute_study_results(study).photos, compute_study_results(ride_study).photos)


@pytest.mark.slow
def test_cancelled_training_has_no_effect_and_does_not_resume(study):
    synthetic_photos.populate_study(study, 300)
    initial_state = models.list_model_keys(study), models.get_model_history(study)
    job = queue.start_job(study, "train", recipe=TrainingConfig(["greenery"], steps=5000), name=None)
    with pytest.raises(InputError, match="already running"):
        queue.start_job(study, "train")
    status = wait_until(lambda: (status := job.get_status()).seconds_left and status)
    assert 0 < status.done < status.total
    queue.cancel_job(job)
    assert queue.refresh_jobs(study)["train"].get_status().state == "cancelled"
    assert (models.list_model_keys(study), models.get_model_history(study)) == initial_state


@pytest.mark.slow
def test_failed_job_stores_error_message(study):
    status = wait_for_job(
        queue.start_job(study, "import", sources=["nowhere"], locations=None, datum="wgs84", utc_offset=None)
    )
    assert status.state == "failed"
    assert "was not found" in str(status.error)


@pytest.mark.slow
def test_deleted_study_job_does_not_resume_in_recreated_study(study, sample_photo_directory, monkeypatch):
    name, launch_calls = study.name, []
    monkeypatch.setattr(queue, "_spawn_job_process", lambda job, *_: launch_calls.append(job))
    job = queue.start_job(
        study, "import", sources=[str(sample_photo_directory)], locations=None, datum="wgs84", utc_offset=None
    )
    assert job.get_status().state == "stopped"
    delete_study(study.directory)
    assert queue.refresh_jobs(registry.open_study(name, create=True)) == {}
    assert launch_calls == [job]


def test_externally_removed_study_leaves_no_stale_job(study, monkeypatch):
    name = study.name
    monkeypatch.setattr(queue, "_spawn_job_process", lambda *_: None)
    queue.start_job(study, "analyse")
    shutil.rmtree(study.directory)
    assert queue.refresh_jobs(registry.open_study(name, create=True)) == {}


@pytest.mark.slow
def test_restore_job_runs_without_study_and_does_not_modify_example(tmp_path, monkeypatch):
    monkeypatch.setenv("STREETSAFE_HOME", str(tmp_path))
    upload = {"backup.zip": (RELEASE_0_5_0 / "backup.zip").read_bytes()}
    assert wait_for_job(queue.start_job(None, "restore", upload, source="backup.zip")).result == "Guanggu 光谷"
    wuhan = registry.open_study("Wuhan")
    assert wuhan.is_unmodified
    assert queue.refresh_jobs(wuhan) == {}
    assert sorted(path.name for path in wuhan.directory.iterdir()) == ["models", "study.sqlite"]


@pytest.fixture
def launched_jobs(monkeypatch):
    """Mock process creation and return the list of jobs passed to it."""
    jobs = []
    monkeypatch.setattr(queue, "_spawn_job_process", lambda job, *_: jobs.append(job))
    return jobs


@pytest.fixture
def completed_training_job(study, launched_jobs, monkeypatch):
    """A job run in-process while its status file stayed locked beyond the default retry timeout."""

    def run_fake_training(_context):
        inject_permission_errors(monkeypatch, os, "replace", failure_count=4)
        monkeypatch.setattr(files, "FILE_RETRY_TIMEOUT_SECONDS", 0)
        return "the model"

    monkeypatch.setitem(TASKS, "train", run_fake_training)
    monkeypatch.setattr("psutil.Process.nice", lambda *_: 0)
    job = queue.start_job(study, "train")
    run_job(job)
    return job


def test_job_result_persists_while_status_file_is_locked(completed_training_job):
    assert completed_training_job.get_status().result == "the model"


def test_finished_job_is_not_relaunched_on_status_read_error(study, completed_training_job, launched_jobs, monkeypatch):
    inject_permission_errors(monkeypatch, Path, "read_bytes", failure_count=3)
    queue.refresh_jobs(study)
    assert launched_jobs == [completed_training_job]


def test_dismissed_job_with_leftover_log_is_not_listed(study, completed_training_job):
    queue.dismiss_job(completed_training_job)
    completed_training_job.directory.mkdir()
    (completed_training_job.directory / "log.txt").touch()
    assert queue.refresh_jobs(study) == {}


@pytest.mark.slow
def test_job_messages_are_translated_on_read(study, sample_photo_directory, request):
    (sample_photo_directory / "positions.csv").write_text(
        "photo,lat,lon\nunknown.jpg,30.5,114.4\n" + f"{FRAME_PATHS[0].name},30.5,114.4\n"
    )
    job = queue.start_job(
        study,
        "import",
        sources=[str(sample_photo_directory)],
        locations=str(sample_photo_directory / "positions.csv"),
        datum="wgs84",
        utc_offset=None,
    )
    notes = TypeAdapter(ImportSummary).validate_python(wait_for_job(job).result).notes
    english_notes = list(map(str, notes))
    request.getfixturevalue("chinese_locale")
    chinese_notes = list(map(str, notes))
    assert english_notes
    assert [note for note in english_notes if re.search("[一-鿿]", note)] == []
    assert len(chinese_notes) == len(english_notes)
    assert [note for note in chinese_notes if re.search("[a-z]+ [a-z]+ [a-z]+", note)] == []


def test_new_job_is_running_when_cmdline_is_unreadable(study, launched_jobs, monkeypatch):
    job = queue.start_job(study, "train")
    job.write_json("process", {"id": os.getpid()})
    monkeypatch.setattr("psutil.Process.create_time", lambda _process: time.time())
    inject_permission_errors(monkeypatch, psutil.Process, "cmdline", failure_count=1)
    assert job.get_status().state == "running"


@pytest.mark.parametrize(
    "status", [{"state": "done", "result": {"notes": ["A sentence."]}}, {"state": "failed", "error": "A sentence."}]
)
def test_finished_job_of_older_release_is_ignored_and_replaced(study, status):
    job = queue.start_job(study, "roads")
    queue.cancel_job(job)
    job.write_json("status", status)
    assert queue.get_latest_job(study, "roads") is None
    assert queue.refresh_jobs(study) == {}
    queue.cancel_job(queue.start_job(study, "roads"))
    assert not job.directory.exists()
