"""The study lock: a re-entrant, cross-process reader-writer lock that reports which operation holds it.

Operations that only add or copy data share the lock. Operations that delete or move files hold it exclusively. Reads
and edits of one transaction do not take it.

Each holder locks a file of its own, named for its operation, so the operating system releases a killed process's hold.
The files are outside the study directory, because Windows cannot rename a directory that contains an open file.
"""

import hashlib
import os
import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from enum import Enum
from functools import wraps
from pathlib import Path
from typing import Concatenate

from filelock import BaseFileLock, FileLock, Timeout

from streetsafe import settings
from streetsafe.errors import InputError
from streetsafe.i18n import Message, gettext_noop, join_messages
from streetsafe.storage.database import Study

EXCLUSIVE_HOLDER_TIMEOUT_SECONDS = 60.0
"""How long to wait for an exclusive operation, which normally takes seconds."""
SHARED_HOLDER_TIMEOUT_SECONDS = 0.5
"""How long to wait for a shared operation. It can take hours, so this only covers one that is exiting."""
POLL_INTERVAL_SECONDS = 0.05


class StudyOperation(Enum):
    """An operation that takes the study lock. The value is the message for a caller that it blocks."""

    IMPORT = gettext_noop("An import is running in this study.")
    DOWNLOAD = gettext_noop("A download is running in this study.")
    ANALYSIS = gettext_noop("Photo analysis is running in this study.")
    INSPECTION = gettext_noop("Photos are being inspected in this study.")
    TRAINING = gettext_noop("Training is running in this study.")
    EVALUATION = gettext_noop("An evaluation is running in this study.")
    SURVEY = gettext_noop("The survey is running in this study.")
    BACKUP = gettext_noop("A backup is running in this study.")
    UNDO = gettext_noop("An import is being undone in this study.")
    PHOTO_DELETION = gettext_noop("Photos are being removed from this study.")
    RENAME = gettext_noop("This study is being renamed.")
    STUDY_DELETION = gettext_noop("This study is being deleted.")

    @property
    def is_exclusive(self) -> bool:
        return self in (self.UNDO, self.PHOTO_DELETION, self.RENAME, self.STUDY_DELETION)


class StudyLockedError(InputError):
    """Another operation holds the study lock. The message names it."""


_held_locks: ContextVar[tuple[tuple[str, StudyOperation], ...]] = ContextVar("held_study_locks", default=())
"""The directory key and the operation of each lock that the current thread holds."""


def compute_directory_key(directory: Path) -> str:
    """Return a file name that identifies `directory`, however its path is spelled."""
    return hashlib.sha256(os.fsencode(directory.resolve())).hexdigest()[:12]


def _list_running_operations(lock_directory: Path) -> set[StudyOperation]:
    """Return the operations whose files in `lock_directory` are locked, and delete the unlocked files."""
    operations = set()
    for holder_path in lock_directory.glob("*.holder"):
        try:
            with FileLock(holder_path, blocking=False):
                pass
        except Timeout:
            operations.add(StudyOperation[holder_path.stem.partition("-")[0]])
        else:
            with suppress(OSError):
                holder_path.unlink()
    return operations


def acquire_study_lock(directory: Path, operation: StudyOperation, *, blocking: bool = True) -> BaseFileLock:
    """Lock the study in `directory` for `operation`, and return the hold, which any thread may release.

    Raises `StudyLockedError` if a conflicting operation outlasts its timeout or, without `blocking`, at once.
    """
    lock_directory = settings.get_home_directory() / "locks" / compute_directory_key(directory)
    lock_directory.mkdir(parents=True, exist_ok=True)
    start_time = time.monotonic()
    while True:
        # The mutex makes the conflict check and the acquisition one atomic step.
        with FileLock(lock_directory / "mutex"):
            running = _list_running_operations(lock_directory)
            conflicts = [other for other in running if other.is_exclusive or operation.is_exclusive]
            if not conflicts:
                hold = FileLock(lock_directory / f"{operation.name}-{uuid.uuid4().hex[:12]}.holder", thread_local=False)
                hold.acquire()
                return hold
        timeout = EXCLUSIVE_HOLDER_TIMEOUT_SECONDS if conflicts[0].is_exclusive else SHARED_HOLDER_TIMEOUT_SECONDS
        if not blocking or time.monotonic() - start_time >= timeout:
            causes = [Message(conflict.value) for conflict in StudyOperation if conflict in conflicts]
            raise StudyLockedError(join_messages(*causes, Message("Wait for it to finish, or stop it.")))
        time.sleep(POLL_INTERVAL_SECONDS)


@contextmanager
def lock_study(directory: Path, operation: StudyOperation, *, blocking: bool = True) -> Iterator[None]:
    """Hold `acquire_study_lock` for the block. A nested call reuses the hold, but never upgrades a shared one."""
    key = compute_directory_key(directory)
    held_locks = _held_locks.get()
    if any(held_key == key and (held.is_exclusive or not operation.is_exclusive) for held_key, held in held_locks):
        yield
        return
    hold = acquire_study_lock(directory, operation, blocking=blocking)
    token = _held_locks.set((*held_locks, (key, operation)))
    try:
        yield
    finally:
        hold.release()
        _held_locks.reset(token)


def with_study_lock[**P, R](
    operation: StudyOperation,
) -> Callable[[Callable[Concatenate[Study, P], R]], Callable[Concatenate[Study, P], R]]:
    """Return a decorator that runs a function under `lock_study` for its first argument, a `Study`."""

    def decorate_function(function: Callable[Concatenate[Study, P], R]) -> Callable[Concatenate[Study, P], R]:
        @wraps(function)
        def run_locked(study: Study, /, *args: P.args, **kwargs: P.kwargs) -> R:
            with lock_study(study.directory, operation):
                return function(study, *args, **kwargs)

        return run_locked

    return decorate_function
