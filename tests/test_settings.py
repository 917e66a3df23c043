"""Home directory on Windows, where each Microsoft Store Python has a private AppData that is deleted on uninstall."""

import shutil
import zipfile
from pathlib import Path

import pytest

from streetsafe import settings
from streetsafe.storage import photos, registry, trash
from tests.support.legacy_studies import RELEASE_0_5_0

STUDY_NAME = "Guanggu 光谷"


@pytest.fixture
def user_directory(tmp_path, monkeypatch):
    """A simulated Windows user profile directory."""
    monkeypatch.delenv("STREETSAFE_HOME")
    monkeypatch.setattr(settings, "IS_WINDOWS", True)
    monkeypatch.setattr(settings, "_get_platform_data_directory", lambda: tmp_path / "AppData/Local/streetsafe")
    monkeypatch.setattr(Path, "home", lambda: tmp_path)
    monkeypatch.setattr("streetsafe.storage.examples.list_example_directories", list)
    return tmp_path


def get_store_python_home(user, version):
    package = f"PythonSoftwareFoundation.Python.{version}_qbz5n2kfra8p0"
    return user / "AppData/Local/Packages" / package / "LocalCache/Local/streetsafe"


def write_legacy_study(home, prefix="studies/"):
    """Extract a 0.5.0 study into `home` under the path `prefix` and return its directory."""
    directory = home / f"{prefix}{registry.get_study_directory(STUDY_NAME).name}"
    shutil.rmtree(Path.home() / "streetsafe-home", ignore_errors=True)
    with zipfile.ZipFile(RELEASE_0_5_0 / "backup.zip") as backup:
        backup.extractall(directory)
    return directory


def test_default_home_is_outside_appdata(user_directory):
    assert settings.get_home_directory() == user_directory / "streetsafe-home"


def test_existing_appdata_home_is_retained(user_directory):
    directory = write_legacy_study(user_directory / "AppData/Local/streetsafe")
    assert registry.open_study(STUDY_NAME).directory == directory


def test_store_python_study_survives_uninstall(user_directory):
    write_legacy_study(get_store_python_home(user_directory, "3.11"))
    registry.list_studies()
    shutil.rmtree(user_directory / "AppData")
    study = registry.open_study(STUDY_NAME)
    assert {
        photos.get_photo_path(study, file).is_file() for file in photos.read_photo_table(study)["file"].dropna()
    } == {True}


def test_virtualised_appdata_is_not_used_as_home(user_directory, monkeypatch):
    write_legacy_study(get_store_python_home(user_directory, "3.11"))
    monkeypatch.setattr(settings, "_get_platform_data_directory", lambda: get_store_python_home(user_directory, "3.11"))
    assert registry.open_study(STUDY_NAME).directory.is_relative_to(user_directory / "streetsafe-home")


def test_home_migration_resolves_name_conflicts(user_directory):
    write_legacy_study(get_store_python_home(user_directory, "3.11"))
    write_legacy_study(get_store_python_home(user_directory, "3.12"))
    assert sorted(registry.list_studies().values()) == [STUDY_NAME, f"{STUDY_NAME} (2)"]


def test_home_migration_includes_trash(user_directory):
    write_legacy_study(get_store_python_home(user_directory, "3.11"), prefix="bin/1700000000000000000-")
    registry.list_studies()
    assert [deleted.name for deleted in trash.list_deleted_studies()] == [STUDY_NAME]


def test_explicit_home_disables_migration(user_directory, monkeypatch):
    write_legacy_study(get_store_python_home(user_directory, "3.11"))
    monkeypatch.setenv("STREETSAFE_HOME", str(user_directory / "elsewhere"))
    assert registry.list_studies() == {}
