"""Commands that list, undo and correct imports, and that move, reject, restore and remove photos."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from streetsafe.cli.options import AllowFarOption, StudyArgument, build_answers
from streetsafe.cli.output import print_warnings, write_table
from streetsafe.tabular.name_matching import normalise_datum_name

if TYPE_CHECKING:
    from streetsafe.workflows.studies import Study

ImportNumberArgument = Annotated[
    int, Argument(metavar="NUMBER", help="The number of an import, as `streetsafe imports` lists it.")
]
PhotoNamesArgument = Annotated[list[str], Argument(metavar="PHOTO...", help="The names of photos in the study.")]


@contextmanager
def report_partial_import(study: Study) -> Iterator[None]:
    """Wrap an import. On `KeyboardInterrupt`, print what was already committed to `study`, then re-raise."""
    from streetsafe.workflows.ingestion.import_history import format_partial_import_message

    start_time = time.time()
    try:
        yield
    except KeyboardInterrupt:
        print_warnings(format_partial_import_message(study, start_time))
        raise


def run_imports_command(study: StudyArgument) -> None:
    """List what was imported into a study, the latest first."""
    from streetsafe.workflows.ingestion import import_history
    from streetsafe.workflows.queries import list_imports
    from streetsafe.workflows.studies import locate_study

    write_table(import_history.build_history_table(list_imports(locate_study(study))), None)


def run_undo_command(study: StudyArgument, number: ImportNumberArgument) -> None:
    """Take one import out of a study.

    Anything that it replaced is used again. Other imports, votes and your original files are not changed.
    """
    from streetsafe.workflows.ingestion import import_history
    from streetsafe.workflows.queries import get_import
    from streetsafe.workflows.studies import locate_study

    target_study = locate_study(study)
    import_record = get_import(target_study, number)
    import_history.undo_import(target_study, number)
    print(
        f"Undid import {import_history.format_import_title(import_record)} "
        f"({import_history.format_import_contents(import_record)})."
    )


def run_correct_command(
    study: StudyArgument,
    number: ImportNumberArgument,
    datum: Annotated[
        str | None, Option("--datum", parser=normalise_datum_name, metavar="DATUM", help="The right coordinate system.")
    ] = None,
    utc_offset: Annotated[
        float | None, Option(metavar="HOURS", help="How many hours the camera's clock really was ahead of UTC.")
    ] = None,
    allow_far: AllowFarOption = False,
) -> None:
    """Correct the datum or the time offset of an import."""
    from streetsafe.workflows.ingestion import import_history
    from streetsafe.workflows.studies import locate_study

    print(import_history.correct_import(locate_study(study), number, datum, utc_offset, build_answers(allow_far)))


def run_move_command(
    study: StudyArgument,
    photo: Annotated[str, Argument(metavar="PHOTO", help="The name of a photo in the study.")],
    lat: Annotated[float, Option(help="The latitude in WGS 84.")],
    lon: Annotated[float, Option(help="The longitude in WGS 84.")],
) -> None:
    """Put a photo at another position."""
    from streetsafe.workflows.ingestion import photo_edits
    from streetsafe.workflows.studies import locate_study

    target_study = locate_study(study)
    photo_edits.move_photo(target_study, photo_edits.find_photo_ids(target_study, [photo])[0], lat, lon)
    print(f"Moved {photo}.")


def run_set_aside_command(study: StudyArgument, photos: PhotoNamesArgument) -> None:
    """Leave photos out of every result, but keep them."""
    from streetsafe.workflows.ingestion import photo_edits
    from streetsafe.workflows.studies import locate_study

    target_study = locate_study(study)
    photo_ids = photo_edits.find_photo_ids(target_study, photos)
    photo_edits.reject_photos_manually(target_study, photo_ids)
    print(f"Photos set aside: {len(photo_ids)}. To use them again, run `streetsafe put-back`.")


def run_put_back_command(study: StudyArgument, photos: PhotoNamesArgument) -> None:
    """Use photos that were set aside."""
    from streetsafe.workflows.edits import reinstate_photos
    from streetsafe.workflows.ingestion import photo_edits
    from streetsafe.workflows.studies import locate_study

    target_study = locate_study(study)
    photo_ids = photo_edits.find_photo_ids(target_study, photos)
    reinstate_photos(target_study, photo_ids)
    print(f"Photos put back: {len(photo_ids)}. If any has no score yet, run `streetsafe analyse`.")


def run_remove_command(study: StudyArgument, photos: PhotoNamesArgument) -> None:
    """Delete photos from a study.

    Their votes and labels are kept, and your original files are not changed.
    """
    from streetsafe.workflows.ingestion import photo_edits
    from streetsafe.workflows.studies import locate_study

    target_study = locate_study(study)
    photo_ids = photo_edits.find_photo_ids(target_study, photos)
    photo_edits.delete_photos(target_study, photo_ids)
    print(f"Photos removed: {len(photo_ids)}.")
