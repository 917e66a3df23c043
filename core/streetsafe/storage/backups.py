"""Backup, restore and duplication of a study as one zip file: a database snapshot with its photos and models."""

import re
import shutil
import sqlite3
import zipfile
import zlib
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

from streetsafe import settings
from streetsafe.errors import InputError
from streetsafe.files import TEMP_FILE_PREFIX, delete_stale_temp_files, write_atomically
from streetsafe.i18n import Message, gettext_noop
from streetsafe.progress import ProgressCallback, ProgressUpdate, ignore_progress
from streetsafe.storage import models, photos, registry
from streetsafe.storage.database import DATABASE_FILENAME, Study, open_study_directory
from streetsafe.storage.locking import StudyOperation, with_study_lock
from streetsafe.zip_archives import open_zip

MISSING_PHOTOS_MESSAGE = gettext_noop(
    "The backup does not include {count:,} of the photos, because the study no longer has their files."
)
INCOMPLETE_RESTORE_MESSAGE = gettext_noop(
    "{name} was restored, but the backup does not include the files for {count:,} of its photos. Import the missing "
    "photos again."
)
_BACKUP_MEMBER_PATTERN = re.compile(r"study\.sqlite|(photos|models)/[0-9a-f]+/\w+\.\w+")


def _create_temporary_directory() -> TemporaryDirectory[str]:
    settings.get_home_directory().mkdir(parents=True, exist_ok=True)
    delete_stale_temp_files(settings.get_home_directory())
    return TemporaryDirectory(prefix=TEMP_FILE_PREFIX, dir=settings.get_home_directory(), ignore_cleanup_errors=True)


def list_photo_files(study: Study, snapshot: Study | None = None) -> tuple[list[Path], int]:
    """Return the existing photo files that `snapshot` (default: `study`) references, and the missing count."""
    expected_paths = [
        photos.get_photo_path(study, file) for file in photos.read_photo_table(snapshot or study)["file"].dropna()
    ]
    existing_paths = [path for path in expected_paths if path.is_file()]
    return existing_paths, len(expected_paths) - len(existing_paths)


@with_study_lock(StudyOperation.BACKUP)
def create_backup(study: Study, target: Path, progress: ProgressCallback = ignore_progress) -> int:
    """Write a backup of `study` to `target`, allowing concurrent writes. Return the number of missing photo files."""
    models.load_active_model(study)  # Fail now, rather than on restore, if the model cannot be loaded.
    delete_stale_temp_files(target.parent)
    with _create_temporary_directory() as temporary_directory:
        snapshot = Study(Path(temporary_directory))
        with (
            study.open_connection() as source_connection,
            closing(sqlite3.connect(snapshot.directory / DATABASE_FILENAME)) as snapshot_connection,
        ):
            source_connection.backup(snapshot_connection)
        # Files are immutable and written before the rows that reference them, so the snapshot's files all exist.
        photo_paths, missing_count = list_photo_files(study, snapshot)
        paths = [
            *photo_paths,
            *(
                path
                for key in models.list_model_keys(study)
                for path in models.get_model_directory(study, key).iterdir()
            ),
        ]
        with (
            write_atomically(target) as temporary_path,
            zipfile.ZipFile(temporary_path, "w", strict_timestamps=False) as archive,
        ):
            archive.write(snapshot.directory / DATABASE_FILENAME, DATABASE_FILENAME, zipfile.ZIP_DEFLATED, 1)
            for done_count, path in enumerate(paths, 1):
                archive.write(path, path.relative_to(study.directory))
                progress(ProgressUpdate(gettext_noop("Backing up"), done_count, len(paths)))
    return missing_count


def duplicate_study(study: Study, name: str, progress: ProgressCallback = ignore_progress) -> Study:
    """Return a full copy of `study` named `name`. Raises `InputError` if `name` is in use."""
    registry.require_unused_name(name)
    with _create_temporary_directory() as temporary_directory:
        backup = Path(temporary_directory, "backup.zip")
        create_backup(study, backup, progress)
        return restore_backup(backup, name, progress)


def restore_backup(source: Path, name: str | None = None, progress: ProgressCallback = ignore_progress) -> Study:
    """Return a new study restored from the zip file `source`. A name that is in use gets a numeric suffix."""
    if not source.is_file():
        raise InputError(Message("The backup {source} was not found. Check the name.", source=source))
    if name is not None:
        registry.get_study_directory(name)
    with open_zip(source) as archive, _create_temporary_directory() as temporary_directory:
        for member in archive.infolist():
            member.filename = member.filename.replace("\\", "/")
        members = [m for m in archive.infolist() if _BACKUP_MEMBER_PATTERN.fullmatch(m.filename)]
        directory = Path(temporary_directory, "study")
        if DATABASE_FILENAME not in archive.namelist():
            raise InputError(
                Message(
                    "{source} is not a backup of a study. Choose a backup that was made on the Study page.",
                    source=source.name,
                )
            )
        required_bytes = sum(member.file_size for member in members)
        if required_bytes > shutil.disk_usage(temporary_directory).free:
            raise InputError(
                Message(
                    "There is not enough disk space to restore {source}, which needs {size:,} MB. Free some space and "
                    "try again.",
                    source=source.name,
                    size=required_bytes >> 20,
                )
            )
        try:
            for done_count, member in enumerate(members, 1):
                archive.extract(member, directory)
                progress(ProgressUpdate(gettext_noop("Restoring"), done_count, len(members)))
        except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
            raise InputError(Message("{source} is damaged. Copy it again.", source=source.name)) from error
        try:
            study = open_study_directory(directory)
            models.load_active_model(study)
        except InputError as error:
            cause = error.message.replace_text(str(directory), source.name)
            raise InputError(
                Message("{source} cannot be restored. {cause}", source=source.name, cause=cause)
            ) from error
        study.store_id()  # The original may still exist.
        return registry.register_study(directory, (name or study.name).strip())
