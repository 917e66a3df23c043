"""The trash (recycle bin): soft deletion, restoration and purging of studies."""

import time
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from streetsafe import settings
from streetsafe.errors import InputError
from streetsafe.files import delete_directory, move_atomically
from streetsafe.i18n import Message
from streetsafe.storage import registry
from streetsafe.storage.database import DATABASE_FILENAME, Study


class DeletedStudy(NamedTuple):
    directory: Path
    name: str
    deleted_at: datetime


def move_to_trash(directory: Path) -> None:
    """Move the study in `directory` to the trash. Requires the exclusive study lock."""
    if directory not in registry.list_studies():
        raise InputError(
            Message(
                "{folder} is not a study in Streetsafe's own folder. To delete a study that is stored elsewhere, use "
                "your file manager.",
                folder=directory.name,
            )
        )
    (settings.get_home_directory() / "bin").mkdir(exist_ok=True)
    move_atomically(directory, settings.get_home_directory() / "bin" / f"{time.time_ns()}-{directory.name}")
    registry.delete_study_jobs(directory)


def list_deleted_studies() -> list[DeletedStudy]:
    """Return the deleted studies, the latest first."""
    directories = sorted(
        (path.parent for path in (settings.get_home_directory() / "bin").glob(f"[0-9]*/{DATABASE_FILENAME}")),
        reverse=True,
    )
    return [
        DeletedStudy(
            directory,
            registry.read_study_name(directory),
            datetime.fromtimestamp(int(directory.name.partition("-")[0]) / 1e9),
        )
        for directory in directories
    ]


def find_deleted_study(name: str) -> DeletedStudy:
    """Return the most recently deleted study of this name."""
    for deleted_study in list_deleted_studies():
        if deleted_study.directory.name.partition("-")[2] == registry.get_study_directory(name).name:
            return deleted_study
    raise InputError(Message('There is no study named "{name}" in the recycle bin.', name=name))


def restore_study(deleted_study: DeletedStudy) -> Study:
    """Move `deleted_study` out of the trash, and return the study."""
    return registry.register_study(deleted_study.directory, deleted_study.name)


def purge_study(deleted_study: DeletedStudy) -> None:
    delete_directory(deleted_study.directory)
