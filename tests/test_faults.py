"""Fault injection with real subprocesses: kills, a full disk, read-only and missing directories."""

import os
import random
import shutil
import time

import pandas as pd
import pyogrio
import pytest

from streetsafe.learning.model import serialise_model
from streetsafe.learning.training_config import TrainingConfig
from streetsafe.storage import feature_store, models, photos
from streetsafe.vision.variables import PAPER_VARIABLES
from streetsafe.workflows.ingestion.file_import import import_and_analyse
from streetsafe.workflows.results.study_scores import compute_study_results
from streetsafe.workflows.training.runs import train_model
from tests.support import synthetic_photos
from tests.support.frames import RIDE_PHOTO_COUNT
from tests.support.processes import start_command, wait_until

pytestmark = pytest.mark.slow


def kill_and_rerun(arguments, triggers, check_state):
    """Kill a command once per trigger, call `check_state` after each kill, then run it to completion.

    `triggers` holds (predicate, max_delay_seconds) pairs. Each kill follows its predicate by a random delay.
    """
    rng = random.Random(0)
    for predicate, max_delay_seconds in triggers:
        process = start_command(*arguments)
        wait_until(
            lambda predicate=predicate, process=process: predicate() or process.poll() is not None, poll_interval=0.002
        )
        time.sleep(rng.uniform(0, max_delay_seconds))
        process.kill()
        process.communicate()
        check_state()
    process = start_command(*arguments)
    stderr = process.communicate()[1]
    assert process.returncode == 0, stderr


def assert_study_integrity(study):
    assert study.query_rows("PRAGMA integrity_check") == [("ok",)]
    table = photos.read_photo_table(study).dropna(subset="file")
    assert [photos.compute_digest(photos.get_photo_path(study, file).read_bytes()) for file in table["file"]] == list(
        table["digest"]
    )
    assert len(feature_store.read_embeddings(study, models.load_active_model(study).card.embedding)) == len(
        feature_store.read_features(study)
    )
    for key in models.list_model_keys(study):
        models.load_study_model(study, key)


def test_killed_import_and_analysis_resume_without_data_loss(ride_photo_directory, study, ride_study, tmp_path):
    # Results are committed in batches, so add enough photos for a kill to occur between commits.
    directory = shutil.copytree(ride_photo_directory, tmp_path / "photos")
    for path in sorted(ride_photo_directory.glob("*.jpg")):
        (directory / f"copy of {path.name}").write_bytes(path.read_bytes() + b" ")
    import_and_analyse(ride_study, [directory])
    row_counts = [(0, 0)]

    def check_state():
        assert_study_integrity(study)
        row_counts.append((len(photos.read_photo_table(study)), len(feature_store.read_features(study))))

    import_arguments = ["import", study.name, directory, "--locations", directory / "photos.csv", "--datum", "gcj02"]
    kill_and_rerun(
        import_arguments,
        [((study.directory / "photos").exists, 0.1), (lambda: len(photos.read_photo_table(study)), 0.1)],
        check_state,
    )
    inference_triggers = [(lambda: len(feature_store.read_features(study)) > row_counts[-1][1], 0.2)] * 2
    kill_and_rerun(["analyse", study.name], inference_triggers, check_state)
    assert row_counts == sorted(row_counts)
    assert row_counts[1][0] < 2 * RIDE_PHOTO_COUNT
    assert row_counts[3][1] < 2 * RIDE_PHOTO_COUNT
    pd.testing.assert_frame_equal(compute_study_results(study).photos, compute_study_results(ride_study).photos)


def test_killed_training_leaves_valid_models_and_matches_uninterrupted_run(study):
    synthetic_photos.populate_study(study, 150)
    directory = study.directory / "models"
    initial_model_count = len(models.list_model_keys(study))
    arguments = ["train", study.name, "--name", "m", "--no-adopt"]
    kill_and_rerun(
        arguments,
        [(directory.exists, 7), (lambda: len(list(directory.iterdir())) > initial_model_count, 0.001)],
        lambda: assert_study_integrity(study),
    )
    resumed = {
        models.compute_model_key(models.load_study_model(study, key)): models.load_study_model(study, key)
        for key in models.list_model_keys(study)
    }
    expected_key = train_model(study, TrainingConfig(list(PAPER_VARIABLES)), "m").key
    assert len(resumed) == initial_model_count + 1
    assert serialise_model(resumed[expected_key]) == serialise_model(models.load_study_model(study, expected_key))


def test_killed_export_is_atomic(study, tmp_path):
    synthetic_photos.populate_study(study, 3000)
    (output_path := tmp_path / "city.gpkg").write_bytes(b"earlier")

    def check_state():
        assert output_path.read_bytes() == b"earlier" or "layer_styles" in pyogrio.list_layers(output_path)
        for path in tmp_path.glob(".unfinished-*"):
            path.unlink()
        assert list(tmp_path.iterdir()) == [output_path]

    triggers = [(lambda: any(tmp_path.glob(".unfinished-*")), 0.2)] * 2
    kill_and_rerun(["export", study.name, "--out", output_path], triggers, check_state)
    assert pyogrio.read_info(output_path, layer="photos")["features"] == 3000


def run_failing_command(*arguments, command_prefix):
    if command_prefix and not shutil.which(command_prefix[0]):
        pytest.skip(f"needs {command_prefix[0]}")
    process = start_command(*arguments, wrapper_command=command_prefix)
    lines = process.communicate()[1].splitlines()
    assert process.returncode == 2, lines
    assert len(lines) == 1, lines
    return lines[0]


FILE_SIZE_LIMIT_PREFIX = ["prlimit", "--fsize=40000"]
"""Command prefix that limits file size, to simulate a full disk."""

ENFORCE_PERMISSIONS_PREFIX = (
    ["setpriv", "--bounding-set=-dac_override"] if hasattr(os, "geteuid") and os.geteuid() == 0 else []
)
"""Command prefix that makes directory permissions apply to root."""


@pytest.mark.parametrize(
    ("subcommand", "name"), [("export", "a.gpkg"), ("export", "a.geojson"), ("export", "a.xlsx"), ("backup", "a.zip")]
)
def test_full_disk_is_reported_without_partial_file(study, tmp_path, subcommand, name):
    synthetic_photos.populate_study(study, 1000)
    assert "disk has room" in run_failing_command(
        subcommand, study.name, "--out", tmp_path / name, command_prefix=FILE_SIZE_LIMIT_PREFIX
    )
    assert list(tmp_path.iterdir()) == []


def test_import_resumes_after_full_disk(study, sample_photo_directory, cli):
    assert "disk has room" in run_failing_command(
        "import", study.name, sample_photo_directory, command_prefix=FILE_SIZE_LIMIT_PREFIX
    )
    assert_study_integrity(study)
    assert cli("import", study.name, sample_photo_directory).status == 0
    assert len(photos.read_photo_table(study)) == 12


@pytest.mark.skipif(os.name == "nt", reason="Windows has no read-only folders")
def test_read_only_directory_is_reported(ride_study, sample_photo_directory, tmp_path):
    for directory, arguments in [
        (tmp_path, ["export", ride_study.name, "--out", tmp_path / "a.gpkg"]),
        (ride_study.directory, ["import", ride_study.name, sample_photo_directory]),
    ]:
        directory.chmod(0o555)
        try:
            assert "read-only" in run_failing_command(*arguments, command_prefix=ENFORCE_PERMISSIONS_PREFIX)
        finally:
            directory.chmod(0o755)


def test_missing_photo_directory_preserves_scores_and_reports_remedy(study, sample_photo_directory, cli, tmp_path):
    cli("import", study.name, sample_photo_directory)
    (study.directory / "photos").rename(tmp_path / "elsewhere")
    result = cli("analyse", study.name)
    assert result.status == 2
    assert "folder back to its original place" in result.err
    assert "does not include 12 of the photos" in cli("backup", study.name, "--out", tmp_path / "b.zip").err
    cli("import", study.name, sample_photo_directory)
    assert "12 have a score" in cli("analyse", study.name).out
    shutil.rmtree(study.directory / "photos")
    assert cli("report", study.name, "--out", tmp_path / "r.html").status == 0
