"""The commands that back up, restore, copy, rename, delete and undelete a study, and reset an example."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from streetsafe.cli.options import StudyArgument
from streetsafe.cli.output import ProgressBar, print_warnings, validate_output_path


def run_backup_command(
    study: StudyArgument, out: Annotated[Path, Option(metavar="FILE.zip", help="The file to write.")]
) -> None:
    """Write a study, with its photos, votes and models, to one file."""
    from streetsafe.workflows.studies import locate_study
    from streetsafe.workflows.study_lifecycle import MISSING_PHOTOS_MESSAGE, create_backup

    validate_output_path(out, (".zip",))
    with ProgressBar() as progress_bar:
        missing_count = create_backup(locate_study(study), out, progress_bar)
    if missing_count:
        print_warnings(MISSING_PHOTOS_MESSAGE.format(count=missing_count))


def run_restore_command(
    backup: Annotated[Path, Argument(metavar="FILE.zip", help="A backup of a study.")],
    name: Annotated[str | None, Option(help="A name for the study. By default, the name in the backup.")] = None,
) -> None:
    """Create a study from a backup.

    An existing study is never overwritten.
    """
    from streetsafe.workflows.study_lifecycle import INCOMPLETE_RESTORE_MESSAGE, list_photo_files, restore_backup

    with ProgressBar() as progress_bar:
        study = restore_backup(backup, name, progress_bar)
    print(f"Restored as {study.name}.")
    _, missing_count = list_photo_files(study)
    if missing_count:
        print_warnings(INCOMPLETE_RESTORE_MESSAGE.format(name=study.name, count=missing_count))


def run_copy_command(
    study: StudyArgument, name: Annotated[str, Argument(metavar="NAME", help="The name of the copy.")]
) -> None:
    """Copy a study. The copy of an example is yours to change."""
    from streetsafe.workflows.studies import locate_study
    from streetsafe.workflows.study_lifecycle import duplicate_study

    with ProgressBar() as progress_bar:
        copied_study = duplicate_study(locate_study(study), name, progress_bar)
    print(f"The copy is named {copied_study.name}.")


def run_reset_command(study: StudyArgument) -> None:
    """Put an example back as it was installed.

    Whatever you added or decided in it goes to the bin.
    """
    from streetsafe.workflows.studies import locate_study
    from streetsafe.workflows.study_lifecycle import reset_example

    example = reset_example(locate_study(study))
    print(f"{example.name} was reset. To get your version back, use `streetsafe undelete`.")


def run_rename_command(
    study: StudyArgument, name: Annotated[str, Argument(metavar="NAME", help="The new name.")]
) -> None:
    """Give a study another name."""
    from streetsafe.workflows.studies import locate_study
    from streetsafe.workflows.study_lifecycle import rename_study

    renamed_study = rename_study(locate_study(study), name)
    print(f"The study is now named {renamed_study.name}.")


def run_delete_command(study: StudyArgument) -> None:
    """Move a study to the bin."""
    from streetsafe.workflows.studies import find_existing_study_directory, read_study_name
    from streetsafe.workflows.study_lifecycle import delete_study

    study_directory = find_existing_study_directory(study)
    name = read_study_name(study_directory)
    delete_study(study_directory)
    print(f"{name} is in the bin. To get it back, use `streetsafe undelete`.")


def run_undelete_command(study: StudyArgument) -> None:
    """Take a study back out of the bin."""
    from streetsafe.workflows.study_lifecycle import find_deleted_study, restore_study

    restored_study = restore_study(find_deleted_study(study))
    print(f"The study is back, with the name {restored_study.name}.")
