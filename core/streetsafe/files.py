"""File system operations: atomic write, move and delete, retry on locked files, and validation."""

import os
import shutil
import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from streetsafe.errors import InputError
from streetsafe.i18n import Message
from streetsafe.settings import IS_WINDOWS

TEMP_FILE_PREFIX = ".unfinished-"
UPLOAD_DIRECTORY_PREFIX = "streetsafe-uploads"
"""Name prefix of the directories that hold uploaded files until they are imported."""
FILE_RETRY_TIMEOUT_SECONDS = 10 if IS_WINDOWS else 0
"""Windows cannot move or delete a file while a reader or an antivirus scanner has it open."""


def retry_on_permission_error[T](operation: Callable[[], T], timeout_seconds: float | None = None) -> T:
    """Return `operation()`, retrying on `PermissionError` with exponential backoff.

    `timeout_seconds` defaults to `FILE_RETRY_TIMEOUT_SECONDS`.
    """
    from tenacity import Retrying, retry_if_exception_type, stop_after_delay, wait_exponential

    return Retrying(
        retry=retry_if_exception_type(PermissionError),
        stop=stop_after_delay(FILE_RETRY_TIMEOUT_SECONDS if timeout_seconds is None else timeout_seconds),
        wait=wait_exponential(0.01, max=0.5),
        reraise=True,
    )(operation)


def move_atomically(source: Path, target: Path, timeout_seconds: float | None = None) -> Path:
    """Rename the file or directory `source` to `target`, replacing an existing file, and return `target`.

    Retries on `PermissionError` for up to `timeout_seconds`.
    """
    retry_on_permission_error(lambda: os.replace(source, target), timeout_seconds)
    return target


def _make_temporary_path(target: Path) -> Path:
    return target.with_name(f"{TEMP_FILE_PREFIX}{uuid.uuid4().hex[:12]}{target.suffix}")


@contextmanager
def write_atomically(target: Path, timeout_seconds: float | None = None) -> Iterator[Path]:
    """Yield a hidden temporary path for a file or directory, and rename it to `target` on success.

    `target` is never left partly written, even if the process is killed.
    """
    temporary_path = _make_temporary_path(target)
    try:
        yield temporary_path
        move_atomically(temporary_path, target, timeout_seconds)
    finally:
        _delete_temporary_path(temporary_path)


def _delete_temporary_path(temporary_path: Path) -> None:
    """Delete `temporary_path`, ignoring errors. `delete_stale_temp_files` removes what remains."""
    if temporary_path.is_dir():
        shutil.rmtree(temporary_path, ignore_errors=True)
    else:
        with suppress(OSError):
            temporary_path.unlink()


def delete_stale_temp_files(directory: Path) -> None:
    """Delete the temporary files older than one day that killed processes left in `directory`."""
    for temporary_path in directory.glob(f"{TEMP_FILE_PREFIX}*"):
        with suppress(OSError):
            if time.time() - temporary_path.stat().st_mtime > 86_400:
                _delete_temporary_path(temporary_path)


def delete_directory(directory: Path) -> None:
    """Delete `directory`. It is renamed first, so an interruption leaves no partial directory under its name."""
    delete_stale_temp_files(directory.parent)
    temporary_path = move_atomically(directory, _make_temporary_path(directory))
    retry_on_permission_error(lambda: shutil.rmtree(temporary_path))


def format_source_name(path: Path) -> str:
    """Return the absolute `path` or, for uploads, whose original directory is unknown, the file names."""
    if not any(part.startswith(UPLOAD_DIRECTORY_PREFIX) for part in path.parts):
        return os.fsencode(path.absolute()).decode("utf-8", "backslashreplace")
    names = sorted(file.name for file in path.iterdir()) if path.is_dir() else [path.name]
    return ", ".join(names) if len(names) < 3 else f"{names[0]} … {names[-1]}"


def require_existing_path(path: Path) -> None:
    """Raise `InputError` if the file or directory `path` does not exist."""
    if not path.exists():
        raise InputError(Message("The file or folder {source} was not found. Check the name.", source=path))


def require_max_size(path: Path, max_bytes: int) -> None:
    """Raise `InputError` if the file `path` is larger than `max_bytes`."""
    if path.stat().st_size > max_bytes:
        raise InputError(
            Message(
                "{path} is larger than {max_bytes} MB. Split it into several files.",
                path=path.name,
                max_bytes=max_bytes >> 20,
            )
        )
