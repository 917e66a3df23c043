"""Distributed inference with real Dask scheduler and worker processes on the loopback address."""

import numpy as np
import pandas as pd
import psutil
import pytest

from streetsafe.inference import cluster
from streetsafe.inference.network_config import NetworkConfig
from streetsafe.inference.pipeline import load_pipeline
from streetsafe.settings import DETAILED_MODEL
from streetsafe.storage import feature_store
from streetsafe.vision.detailed_network import DetailedNetwork, compute_network_id
from streetsafe.workflows.ingestion.photo_import import import_photos
from streetsafe.workflows.results.study_scores import compute_study_results
from tests.support.frames import FRAME_PATHS, RIDE_PHOTO_COUNT
from tests.support.processes import find_free_port, manage_dask_processes, start_command, wait_until


@pytest.fixture
def start_dask(tmp_path):
    with manage_dask_processes(tmp_path) as start:
        yield start


def test_cluster_matches_local_results_after_worker_is_killed(ride_photo_directory, start_dask, study, ride_study):
    directory, address = ride_photo_directory, f"tcp://127.0.0.1:{(port := find_free_port())}"
    import_photos(study, directory, directory / "photos.csv", "gcj02")
    start_dask("scheduler", f"--port={port}")
    workers = [start_dask("worker", address, "--nthreads=1", "--no-nanny") for _ in range(2)]
    with cluster.Client(address, timeout=120, set_as_default=False) as client:
        client.wait_for_workers(2)
        analysis_process = start_command("analyse", study.name, "--scheduler", address)
        wait_until(lambda: len(feature_store.read_features(study)) or analysis_process.poll() is not None)
        psutil.Process(workers[0].pid).kill()
        assert 0 < len(feature_store.read_features(study)) < RIDE_PHOTO_COUNT
        assert f"Measured {RIDE_PHOTO_COUNT} photos" in analysis_process.communicate()[0]
    pd.testing.assert_frame_equal(
        compute_study_results(study).photos, compute_study_results(ride_study).photos, check_exact=True
    )
    assert study.query_rows(sql := "SELECT * FROM sketches") == ride_study.query_rows(sql)


@pytest.mark.usefixtures("installed_detailed_network")
def test_detailed_network_runs_on_workers_for_new_and_existing_photos(start_dask, study, cli, monkeypatch):
    address = f"tcp://127.0.0.1:{(port := find_free_port())}"
    start_dask("scheduler", f"--port={port}")
    start_dask("worker", address, "--nthreads=2", "--no-nanny")
    import_photos(study, FRAME_PATHS[0])
    cli("analyse", study.name, "--model", "refined")
    import_photos(study, FRAME_PATHS[1])
    networks = load_pipeline(NetworkConfig(backbone=DETAILED_MODEL))
    expected = [networks.extract_features(frame).features.embeddings[compute_network_id()] for frame in FRAME_PATHS[:2]]
    monkeypatch.delattr(DetailedNetwork, "extract_patch_embeddings")
    monkeypatch.setattr(cluster, "CLUSTER_TIMEOUT_SECONDS", 120)
    assert cli("analyse", study.name, "--model", "detailed", "--scheduler", address).status == 0
    np.testing.assert_array_equal(feature_store.read_embeddings(study, compute_network_id()).sort_index(), expected)


@pytest.mark.slow
def test_missing_scheduler_or_worker_error_names_command(start_dask, study, sample_photo_directory, cli, monkeypatch):
    import_photos(study, sample_photo_directory)
    address = f"tcp://127.0.0.1:{(port := find_free_port())}"
    monkeypatch.setattr(cluster, "CLUSTER_TIMEOUT_SECONDS", 1)
    result = cli("analyse", study.name, "--scheduler", address)
    assert result.status == 2
    assert "dask scheduler" in result.err
    start_dask("scheduler", f"--port={port}")
    assert wait_until(lambda: "dask worker" in cli("analyse", study.name, "--scheduler", address).err)
