"""Shared pytest fixtures, plugin registration and the Hypothesis profile."""

import itertools
import shutil
import socket
from dataclasses import dataclass
from pathlib import Path

import pytest
from hypothesis import settings as hypothesis_settings

from streetsafe import i18n, settings
from streetsafe.cli import main
from streetsafe.storage import registry
from streetsafe.workflows.inference.analysis import analyse_study
from streetsafe.workflows.ingestion.photo_import import import_photos
from tests.support import edge_case_files, frames

pytest_plugins = [
    "tests.support.live",
    "tests.support.markers",
    "tests.support.browser",
    "tests.support.planning",
    "tests.support.reports",
    "tests.support.detailed",
    "tests.support.inspection",
    "tests.support.networks",
    "tests.support.services",
    "tests.support.skips",
    "tests.support.search_model",
]
hypothesis_settings.register_profile("seeded", derandomize=True, max_examples=40, deadline=None, database=None)
hypothesis_settings.load_profile("seeded")
SHARED_DATA_DIRECTORY = Path(__file__).parents[2] / "shared"
_study_counter = itertools.count()


@pytest.fixture(scope="session", autouse=True)
def home_directory(tmp_path_factory):
    """A temporary STREETSAFE_HOME. Every external service URL points at a bound local port that is not listening."""
    with pytest.MonkeyPatch.context() as patch, socket.socket() as closed_socket:
        closed_socket.bind(("127.0.0.1", 0))
        closed_port_url = f"http://127.0.0.1:{closed_socket.getsockname()[1]}"
        for service in ("BAIDU", "MAPILLARY", "PANORAMAX", "NOMINATIM", "OVERPASS"):
            patch.setenv(f"STREETSAFE_{service}_URL", closed_port_url)
        patch.setenv("HF_ENDPOINT", closed_port_url)
        empty_cache = str(tmp_path_factory.mktemp("hub"))
        patch.setenv("HF_HUB_CACHE", empty_cache)
        patch.setattr("huggingface_hub.constants.HF_HUB_CACHE", empty_cache)
        patch.setenv("STREETSAFE_HOME", str(tmp_path_factory.mktemp("家 home")))
        yield settings.get_home_directory()


@pytest.fixture(scope="session")
def shared_data_directory():
    """The development data directory. Only the accuracy tests may use it."""
    if not SHARED_DATA_DIRECTORY.is_dir():
        pytest.skip("needs the development data in ../shared")
    return SHARED_DATA_DIRECTORY


@pytest.fixture
def chinese_locale():
    """Set the current UI language to Chinese."""
    token = i18n.current_language.set("zh")
    yield
    i18n.current_language.reset(token)


@pytest.fixture
def study():
    return registry.open_study(f"Study {next(_study_counter)}", create=True)


@pytest.fixture(scope="session")
def edge_case_photo_directory(tmp_path_factory):
    """A shared directory of photo files with unusual formats and defects. Do not modify it."""
    return edge_case_files.write_edge_case_photos(tmp_path_factory.mktemp("awkward photos"))


@pytest.fixture(scope="session")
def edge_case_table_directory(tmp_path_factory):
    """A shared directory of location and vote tables with unusual formats and defects. Do not modify it."""
    return edge_case_files.write_edge_case_tables(tmp_path_factory.mktemp("awkward tables"))


@pytest.fixture(scope="session")
def ride_photo_directory(tmp_path_factory):
    """A shared directory of `RIDE_PHOTO_COUNT` photos, with a photos.csv in GCJ-02. Do not modify it."""
    return frames.write_ride_photos(tmp_path_factory.mktemp("ride"))


@pytest.fixture(scope="session")
def _ride_study_template(ride_photo_directory):
    study = registry.open_study("Ride", create=True)
    import_photos(study, ride_photo_directory, ride_photo_directory / "photos.csv", "gcj02")
    analyse_study(study)
    return study


@pytest.fixture
def ride_study(_ride_study_template):
    """A per-test copy of a study of `ride_photo_directory`, with its features extracted."""
    name = f"Ride {next(_study_counter)}"
    shutil.copytree(_ride_study_template.directory, registry.get_study_directory(name))
    study = registry.open_study(name)
    with study.edit_settings() as study_settings:
        study_settings.name = name
    return study


@pytest.fixture
def sample_photo_directory(tmp_path):
    """A per-test directory of the twelve fixture photos. `LOCATIONS_CSV` has their locations."""
    directory = tmp_path / "照片 photos"
    directory.mkdir()
    for path in frames.FRAME_PATHS:
        shutil.copyfile(path, directory / path.name)
    return directory


@dataclass(frozen=True)
class CommandResult:
    status: int
    out: str
    err: str


@pytest.fixture
def cli(capsys):
    """A function that runs a CLI command in-process and returns its `CommandResult`."""

    def run_command(*arguments):
        status = main([str(argument) for argument in arguments])
        captured = capsys.readouterr()
        return CommandResult(status, captured.out, captured.err)

    return run_command
