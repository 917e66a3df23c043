"""Registry of the studies on this computer: resolve, open, list, create, register and rename."""

import hashlib
import re
import shutil
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from itertools import count
from pathlib import Path

from filelock import FileLock

from streetsafe import settings
from streetsafe.errors import InputError
from streetsafe.files import delete_directory, move_atomically, write_atomically
from streetsafe.i18n import Message
from streetsafe.storage import examples, models, photo_cleanup
from streetsafe.storage.database import DATABASE_FILENAME, Study, initialise_study, open_study_directory
from streetsafe.storage.locking import StudyLockedError, StudyOperation, compute_directory_key, lock_study
from streetsafe.tabular.name_matching import normalise_name

MAX_NAME_LENGTH = 80
RENAME_MARKER = "rename-pending"
"""A file that exists in the study directory while the directory name may not match the stored name."""


def _ensure_studies_directory() -> Path:
    root = settings.get_home_directory() / "studies"
    root.mkdir(parents=True, exist_ok=True)
    return root


def get_study_directory(name: str) -> Path:
    """Return the portable directory path for the study `name`, ignoring case, spaces and punctuation."""
    slug = re.sub(r"[\W_]+", "-", normalise_name(name)).strip("-")
    if not slug or len(name) > MAX_NAME_LENGTH:
        raise InputError(
            Message(
                "The name of a study must contain at least one letter or digit, and can have at most {max_name} "
                "characters.",
                max_name=MAX_NAME_LENGTH,
            )
        )
    return _ensure_studies_directory() / f"{slug[:30]}-{hashlib.sha256(slug.encode()).hexdigest()[:6]}"


def get_jobs_directory(directory: Path | None) -> Path:
    """Return the jobs directory of the study in `directory` or, for None, of jobs without a study."""
    study_key = compute_directory_key(directory) if directory else "no-study"
    return settings.get_home_directory() / "jobs" / study_key


def delete_study_jobs(directory: Path) -> None:
    """Delete a study's jobs and uploads, so that a later study in `directory` does not resume them."""
    shutil.rmtree(get_jobs_directory(directory), ignore_errors=True)


def delete_task_jobs(directory: Path, tasks: Iterable[str]) -> None:
    """Delete the jobs of `tasks` in the study in `directory`. Requires the exclusive study lock."""
    for task in tasks:
        for job_directory in get_jobs_directory(directory).glob(f"[0-9]*-{task}"):
            shutil.rmtree(job_directory, ignore_errors=True)


def _open_or_create_study(directory: Path, name: str, populate_study: Callable[[Study], None]) -> Study:
    """Open the study in `directory`, first creating it atomically with `populate_study` if it does not exist."""
    if not (directory / DATABASE_FILENAME).exists():
        with FileLock(_ensure_studies_directory() / ".lock"):
            if directory.is_dir() and not any(directory.iterdir()):
                directory.rmdir()
            if not directory.exists():
                delete_study_jobs(directory)
                with write_atomically(directory) as temporary_path:
                    study = initialise_study(temporary_path, name)
                    models.activate_model(study, models.load_bundled_model(settings.DETAILED_MODEL))
                    with study.defer_stretch_sync() as deferring_study:
                        populate_study(deferring_study)
                    study.mark_unmodified()
            elif not (directory / DATABASE_FILENAME).exists():
                raise InputError(
                    Message(
                        "The folder {folder} already exists and is not a study. Enter the name of a study, or choose "
                        "a new folder.",
                        folder=directory,
                    )
                )
    photo_cleanup.resume_cleanup(Study(directory))
    return open_study_directory(directory)


def _open_example(source_directory: Path) -> Study:
    name = examples.read_example_name(source_directory)
    return _open_or_create_study(
        get_study_directory(name), name, lambda study: examples.load_example(source_directory, study)
    )


def _install_examples() -> None:
    for source_directory in examples.list_example_directories():
        with suppress(InputError):
            _open_example(source_directory)


def _migrate_legacy_study(directory: Path) -> None:
    target = _ensure_studies_directory() / directory.name
    if not target.exists():
        move_atomically(directory, target, timeout_seconds=0)
    elif Study(directory).is_unmodified:
        delete_directory(directory)
    else:
        register_study(directory, read_study_name(directory))


def _migrate_legacy_homes() -> None:
    """Move in the studies and trash of `settings.list_legacy_home_directories`.

    A locked study is retried on the next call.
    """
    for legacy_home in settings.list_legacy_home_directories():
        for database_path in legacy_home.glob(f"studies/[!.]*/{DATABASE_FILENAME}"):
            with suppress(InputError, OSError):
                _migrate_legacy_study(database_path.parent)
        for deleted_directory in legacy_home.glob("bin/[0-9]*"):
            (settings.get_home_directory() / "bin").mkdir(parents=True, exist_ok=True)
            with suppress(OSError):
                move_atomically(
                    deleted_directory, settings.get_home_directory() / "bin" / deleted_directory.name, timeout_seconds=0
                )


def _recover_studies() -> None:
    """Move in the studies of legacy homes, and finish the renames and file deletions of killed processes."""
    _migrate_legacy_homes()
    for marker_path in list(_ensure_studies_directory().glob(f"[!.]*/{RENAME_MARKER}")):
        with suppress(InputError, OSError), lock_study(marker_path.parent, StudyOperation.RENAME, blocking=False):
            study = Study(marker_path.parent)
            _move_and_rename(study, study.name)
    for marker_path in _ensure_studies_directory().glob(f"[!.]*/{photo_cleanup.CLEANUP_MARKER}"):
        photo_cleanup.resume_cleanup(Study(marker_path.parent))


def open_study(name: str, *, create: bool = False) -> Study:
    """Return the study `name`. A bundled study is installed on first access.

    A missing study is created if `create` is true, and raises `InputError` otherwise.
    """
    _recover_studies()
    directory = get_study_directory(name)
    for source_directory in examples.list_example_directories():
        if directory == get_study_directory(examples.read_example_name(source_directory)):
            return _open_example(source_directory)
    if not create and not (directory / DATABASE_FILENAME).exists():
        names = ", ".join(list_studies().values())
        raise InputError(
            Message('There is no study named "{name}". Choose one of these: {names}.', name=name, names=names)
        )
    return _open_or_create_study(directory, name.strip(), lambda _study: None)


def _is_study_name(text: str) -> bool:
    """Return whether `text` is a study name: one path component that is not a study in the working directory."""
    return Path(text).name == text and not Path(text, DATABASE_FILENAME).is_file()


def resolve_study_directory(name_or_directory: str) -> Path:
    """Return the directory that `locate_study` would open, even if the study is corrupt or missing."""
    _recover_studies()
    return (
        get_study_directory(name_or_directory)
        if _is_study_name(name_or_directory)
        else Path(name_or_directory).absolute()
    )


def locate_study(name_or_directory: str, *, create: bool = False) -> Study:
    """Open a study by name or, if `name_or_directory` is a path, by directory."""
    if _is_study_name(name_or_directory):
        return open_study(name_or_directory, create=create)
    path = Path(name_or_directory)
    if not create and not (path / DATABASE_FILENAME).is_file():
        raise InputError(Message("The folder {path} does not contain a study. Check the folder name.", path=path))
    return _open_or_create_study(path.absolute(), path.name, lambda _study: None)


def find_existing_study_directory(name_or_directory: str) -> Path:
    """Return the directory of an existing study, even if the study is too corrupt to open."""
    directory = resolve_study_directory(name_or_directory)
    return directory if directory.exists() else locate_study(name_or_directory).directory


@contextmanager
def open_study_for_import(name_or_directory: str) -> Iterator[Study]:
    """Yield the study to import into, creating it if needed. A new, empty study is deleted on `InputError`."""
    is_new = not resolve_study_directory(name_or_directory).exists()
    study = locate_study(name_or_directory, create=True)
    try:
        with lock_study(study.directory, StudyOperation.IMPORT):
            yield study
    except InputError:
        if is_new:
            with suppress(StudyLockedError), lock_study(study.directory, StudyOperation.STUDY_DELETION, blocking=False):
                if not study.query_rows("SELECT 1 FROM photos UNION SELECT 1 FROM shapes LIMIT 1"):
                    delete_directory(study.directory)
        raise


def make_unique_study_name(name: str) -> str:
    """Return `name`, with a numeric suffix if a study already has it."""
    candidates = (name if number == 1 else f"{name[: MAX_NAME_LENGTH - 6]} ({number})" for number in count(1))
    return next(candidate for candidate in candidates if not get_study_directory(candidate).exists())


def register_study(directory: Path, name: str) -> Study:
    """Move `directory` into the studies directory under a unique form of `name`, and return the study."""
    _install_examples()  # Reserves the examples' names.
    with FileLock(_ensure_studies_directory() / ".lock"):
        # An unmodified bundled study, or an empty study, can be replaced without data loss.
        with suppress(InputError), lock_study(get_study_directory(name), StudyOperation.STUDY_DELETION, blocking=False):
            if (
                Study(get_study_directory(name)).is_unmodified
                and not get_jobs_directory(get_study_directory(name)).exists()
            ):
                delete_directory(get_study_directory(name))
        unique_name = make_unique_study_name(name)
        with open_study_directory(directory).edit_settings() as edited_settings:
            edited_settings.name = unique_name
        delete_study_jobs(get_study_directory(unique_name))
        return open_study_directory(move_atomically(directory, get_study_directory(unique_name)))


def _store_name(study: Study, name: str) -> None:
    with study.edit_settings() as edited_settings:
        edited_settings.name = name


def _move_and_rename(study: Study, name: str) -> Study:
    """Store `name`, then move the directory to match. After a crash in between, `_recover_studies` does the move."""
    target = get_study_directory(name)
    is_moving = study.directory.resolve() != target.resolve()
    with FileLock(_ensure_studies_directory() / ".lock"), ExitStack() as stack:
        if is_moving and target.exists():
            raise create_name_conflict_error(name)
        # The study lock is keyed by path, so the target path is locked too.
        stack.enter_context(lock_study(target, StudyOperation.RENAME, blocking=False))
        old_name = study.name
        study.store_id(study.read_id())
        (study.directory / RENAME_MARKER).touch()
        _store_name(study, name)
        if is_moving:
            try:
                move_atomically(study.directory, target)
            except OSError:
                _store_name(study, old_name)
                raise
            delete_study_jobs(target)
            delete_study_jobs(study.directory)
        (target / RENAME_MARKER).unlink()
    return Study(target)


def rename_study(study: Study, name: str) -> Study:
    """Rename `study` to `name` under the exclusive study lock, and return it. A failure keeps the old name."""
    name = name.strip()
    get_study_directory(name)  # Validates `name`.
    with lock_study(study.directory, StudyOperation.RENAME):
        study.require_same_study()
        # A study outside the studies directory keeps its user-chosen path.
        if study.directory.resolve() not in map(Path.resolve, list_studies()):
            _store_name(study, name)
            return study
        return _move_and_rename(study, name)


def create_name_conflict_error(name: str) -> InputError:
    """Return the error for a `name` that another study already uses."""
    return InputError(Message('There is already a study named "{name}". Choose another name.', name=name))


def require_unused_name(name: str) -> None:
    """Raise `InputError` if a study named `name` exists."""
    if get_study_directory(name) in list_studies():
        raise create_name_conflict_error(name)


def read_study_name(directory: Path) -> str:
    """Return the study's name, or the name of `directory` if it is unreadable. Opening it reports the cause."""
    try:
        return Study(directory).name
    except InputError:
        return directory.name


def read_study_id(directory: Path) -> str | None:
    """Return `Study.read_id` for `directory`, or None if the study is unreadable."""
    try:
        return Study(directory).read_id()
    except InputError:
        return None


def list_studies() -> dict[Path, str]:
    """Return each study's name, keyed by its directory."""
    _recover_studies()
    _install_examples()
    return {
        path.parent: read_study_name(path.parent)
        for path in sorted(_ensure_studies_directory().glob(f"[!.]*/{DATABASE_FILENAME}"))
    }
