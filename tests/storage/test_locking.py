"""The study lock, and recovery from an interrupted rename or undo."""

import errno
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from threading import Event

import pytest

from streetsafe.errors import InputError
from streetsafe.jobs.tasks import TASK_OPERATIONS, TASKS
from streetsafe.storage import backups, imports, locking, photos, registry
from streetsafe.storage.database import Study
from streetsafe.storage.locking import StudyLockedError, StudyOperation, acquire_study_lock, lock_study
from streetsafe.workflows import edits, study_lifecycle
from streetsafe.workflows.ingestion import import_history, photo_edits
from streetsafe.workflows.ingestion.file_import import import_files
from tests.support.frames import FRAME_PATHS


@pytest.fixture
def photo_study(study, sample_photo_directory):
    import_files(study, [sample_photo_directory])
    return study


@contextmanager
def hold_lock(study, operation):
    """Hold the lock as another thread or process would, without re-entrancy."""
    hold = acquire_study_lock(study.directory, operation)
    try:
        yield
    finally:
        hold.release()


def list_originals(study):
    return list(study.directory.glob("photos/*/*"))


def run_until_killed(study, patched_attribute, statement):
    """Run `statement` in a process that is killed when it calls `patched_attribute`."""
    script = f"""
import os, pathlib, signal, sys
from streetsafe.storage import imports, photo_cleanup, registry
study = registry.locate_study(sys.argv[1])
{patched_attribute} = lambda *_: os.kill(os.getpid(), signal.SIGTERM)
{statement}
"""
    assert abs(subprocess.run([sys.executable, "-c", script, str(study.directory)]).returncode) == signal.SIGTERM


@pytest.mark.slow
@pytest.mark.parametrize("command", [("undo", 1), ("rename", "Other"), ("delete",), ("remove", FRAME_PATHS[0].name)])
def test_destructive_command_is_refused_during_import(study, sample_photo_directory, cli, command, monkeypatch):
    monkeypatch.setattr(locking, "SHARED_HOLDER_TIMEOUT_SECONDS", 0)
    import_files(study, [sample_photo_directory / FRAME_PATHS[0].name])
    name, results = study.name, []

    def run_command(_update):
        with ThreadPoolExecutor() as executor:
            results.append(executor.submit(cli, command[0], name, *command[1:]).result())

    import_files(study, [sample_photo_directory], progress=run_command)
    assert {(result.status, "An import is running" in result.err) for result in results} == {(2, True)}
    assert len(list_originals(registry.open_study(name))) == len(FRAME_PATHS)


@pytest.mark.slow
def test_undo_is_refused_during_backup(photo_study, tmp_path, monkeypatch):
    monkeypatch.setattr(locking, "SHARED_HOLDER_TIMEOUT_SECONDS", 0)

    def attempt_undo(_update):
        with pytest.raises(StudyLockedError, match="A backup is running"):
            import_history.undo_import(photo_study, 1)

    assert backups.create_backup(photo_study, tmp_path / "backup.zip", attempt_undo) == 0


@pytest.mark.slow
def test_backup_waits_for_undo(photo_study, tmp_path, monkeypatch):
    is_waiting = Event()
    list_operations = locking._list_running_operations

    def observe_operations(directory):
        operations = list_operations(directory)
        if operations:
            is_waiting.set()
        return operations

    monkeypatch.setattr(locking, "_list_running_operations", observe_operations)
    with ThreadPoolExecutor() as executor:
        with lock_study(photo_study.directory, StudyOperation.UNDO):
            backup = executor.submit(backups.create_backup, photo_study, tmp_path / "backup.zip")
            assert is_waiting.wait(60)
            import_history.undo_import(photo_study, 1)
        assert backup.result() == 0
    assert imports.list_imports(backups.restore_backup(tmp_path / "backup.zip")) == []


@pytest.mark.slow
def test_reads_edits_and_backup_proceed_during_analysis(photo_study, tmp_path):
    with hold_lock(photo_study, StudyOperation.ANALYSIS), hold_lock(photo_study, StudyOperation.SURVEY):
        edits.set_rating_method(photo_study, "bradley_terry")
        photo_edits.move_photo(photo_study, 1, 30.5, 114.4)
        assert photos.read_photo_table(photo_study).at[1, "lat"] == 30.5
        assert backups.create_backup(photo_study, tmp_path / "backup.zip") == 0
        with pytest.raises(StudyLockedError, match=r"Photo analysis is running .* The survey is running"):
            study_lifecycle.delete_study(photo_study.directory)


@pytest.mark.slow
def test_lock_of_killed_process_is_released(study):
    script = """
import pathlib, sys
from streetsafe.storage.locking import StudyOperation, lock_study
with lock_study(pathlib.Path(sys.argv[1]), StudyOperation.TRAINING):
    print(flush=True)
    sys.stdin.read()
"""
    command = [sys.executable, "-c", script, str(study.directory)]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        process.stdout.readline()
        with pytest.raises(StudyLockedError, match="Training is running"):
            study_lifecycle.delete_study(study.directory)
        process.kill()
    study_lifecycle.delete_study(study.directory)
    assert not study.directory.exists()


def test_restore_does_not_replace_unmodified_study_in_use(study, tmp_path):
    backups.create_backup(study, tmp_path / "backup.zip")
    with hold_lock(study, StudyOperation.IMPORT):
        assert backups.restore_backup(tmp_path / "backup.zip").name == f"{study.name} (2)"


def test_every_task_has_shared_operation():
    assert TASK_OPERATIONS.keys() == TASKS.keys()
    assert not any(operation.is_exclusive for operation in TASK_OPERATIONS.values())


@pytest.mark.slow
@pytest.mark.parametrize("patched_attribute", ["registry.move_atomically", "registry.delete_study_jobs"])
def test_killed_rename_is_completed_by_next_lookup(study, patched_attribute):
    old_name, study_id = study.name, study.read_id()
    new_name = f"{old_name} renamed"
    run_until_killed(study, patched_attribute, f"registry.rename_study(study, {new_name!r})")
    renamed_study = registry.open_study(new_name, create=True)
    assert (renamed_study.name, renamed_study.read_id()) == (new_name, study_id)
    assert old_name not in registry.list_studies().values()
    assert list(renamed_study.directory.glob("*-pending")) == []


@pytest.mark.slow
@pytest.mark.parametrize(("owner", "attribute"), [(registry, "move_atomically"), (Study, "edit_settings")])
def test_rename_on_full_disk_keeps_old_name(study, monkeypatch, owner, attribute):
    def raise_disk_full(*_arguments):
        raise OSError(errno.ENOSPC, "No space left on device")

    name = study.name
    with monkeypatch.context() as patch:
        patch.setattr(owner, attribute, raise_disk_full)
        with pytest.raises(OSError, match="No space"):
            registry.rename_study(study, f"{name} renamed")
    assert registry.open_study(name).name == name
    assert not registry.get_study_directory(f"{name} renamed").exists()


@pytest.mark.slow
def test_killed_undo_leaves_no_originals_after_next_lookup(photo_study):
    run_until_killed(photo_study, "photo_cleanup._delete_unreferenced_files", "imports.undo_import(study, 1)")
    assert len(list_originals(photo_study)) == len(FRAME_PATHS)
    assert imports.list_imports(registry.locate_study(str(photo_study.directory))) == []
    assert list_originals(photo_study) == []


@pytest.mark.slow
def test_original_that_was_open_during_removal_is_deleted_later(photo_study, monkeypatch):
    unlink = Path.unlink

    def deny_photo_deletion(path, **options):
        if path.suffix == ".jpg":
            raise PermissionError
        unlink(path, **options)

    with monkeypatch.context() as patch:
        patch.setattr(Path, "unlink", deny_photo_deletion)
        photo_edits.delete_photos(photo_study, [1])
    assert len(list_originals(photo_study)) == len(FRAME_PATHS)
    registry.list_studies()
    assert len(list_originals(photo_study)) == len(FRAME_PATHS) - 1


@pytest.mark.slow
def test_stale_handle_does_not_write_to_study_that_reuses_directory(study):
    name = study.name
    handle = Study(study.directory, expected_id=study.read_id())
    registry.rename_study(study, f"{name} renamed")
    other_study = registry.open_study(name, create=True)
    with pytest.raises(InputError, match="renamed or deleted"):
        edits.set_rating_method(handle, "bradley_terry")
    assert other_study.is_unmodified
