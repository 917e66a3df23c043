"""Operations on a whole study: rename, delete, reset, backup, restore and duplication."""

from pathlib import Path

from streetsafe.errors import InputError
from streetsafe.i18n import Message
from streetsafe.storage import examples, registry, trash
from streetsafe.storage.backups import (
    INCOMPLETE_RESTORE_MESSAGE,
    MISSING_PHOTOS_MESSAGE,
    create_backup,
    duplicate_study,
    list_photo_files,
    restore_backup,
)
from streetsafe.storage.database import Study
from streetsafe.storage.locking import StudyOperation, lock_study, with_study_lock
from streetsafe.storage.registry import rename_study
from streetsafe.storage.trash import find_deleted_study, list_deleted_studies, purge_study, restore_study

__all__ = [
    "INCOMPLETE_RESTORE_MESSAGE",
    "MISSING_PHOTOS_MESSAGE",
    "create_backup",
    "delete_study",
    "duplicate_study",
    "find_deleted_study",
    "list_deleted_studies",
    "list_photo_files",
    "purge_study",
    "rename_study",
    "reset_example",
    "restore_backup",
    "restore_study",
]


def delete_study(directory: Path) -> None:
    """Move the study in `directory` to the trash. Takes a path, so that a corrupt study can be deleted too."""
    with lock_study(directory, StudyOperation.STUDY_DELETION):
        trash.move_to_trash(directory)


@with_study_lock(StudyOperation.STUDY_DELETION)
def reset_example(study: Study) -> Study:
    """Move the modified example `study` to the trash, and return a fresh copy of the bundled one."""
    if not examples.is_example(study):
        raise InputError(Message("{name} is not an example, so it cannot be reset.", name=study.name))
    name = study.name
    delete_study(study.directory)
    return registry.open_study(name)
