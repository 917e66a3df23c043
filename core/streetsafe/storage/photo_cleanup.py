"""Crash-safe deletion of the photo files that no row references."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from streetsafe.errors import InputError
from streetsafe.files import TEMP_FILE_PREFIX
from streetsafe.storage.database import Study
from streetsafe.storage.locking import StudyOperation, lock_study

CLEANUP_MARKER = "cleanup-pending"
"""A file that exists in the study directory while unreferenced photo files may remain."""
_DIGEST_PATTERN = re.compile(r"[0-9a-f]{32}(?=[.-])")


def _delete_unreferenced_files(study: Study) -> None:
    """Delete unreferenced originals and blurred copies. The marker remains if a file is open in another process.

    Requires the exclusive lock, because an import writes a file before its row.
    """
    digests = {name.partition(".")[0] for (name,) in study.query_rows("SELECT file FROM photos WHERE file NOT NULL")}
    is_complete = True
    for directory in (*study.directory.glob("photos/*/"), *study.directory.glob("blurred/*/")):
        for name in [entry.name for entry in os.scandir(directory)]:
            match = _DIGEST_PATTERN.match(name)
            is_partial_original = name.startswith(TEMP_FILE_PREFIX) and directory.parent.name == "photos"
            if is_partial_original or (match and match[0] not in digests):
                try:
                    (directory / name).unlink(missing_ok=True)
                except OSError:
                    is_complete = False
    if is_complete:
        (study.directory / CLEANUP_MARKER).unlink(missing_ok=True)


@contextmanager
def delete_files_afterwards(study: Study, operation: StudyOperation) -> Iterator[None]:
    """Lock `study` for the exclusive `operation`, and then delete the files of the rows that the block deleted."""
    with lock_study(study.directory, operation):
        study.require_same_study()
        (study.directory / CLEANUP_MARKER).touch()
        try:
            yield
        finally:
            _delete_unreferenced_files(study)


def resume_cleanup(study: Study) -> None:
    """Finish the file deletion of a killed process, if any. While `study` is locked, a later call does so."""
    if (study.directory / CLEANUP_MARKER).exists():
        with suppress(InputError, OSError), lock_study(study.directory, StudyOperation.PHOTO_DELETION, blocking=False):
            _delete_unreferenced_files(study)
