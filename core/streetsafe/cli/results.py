"""Commands that score photos outside a study, and run a text search over a study's photos."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from streetsafe.cli.options import (
    ColumnsOption,
    CsvOutputOption,
    DatumOption,
    EncodingOption,
    LocationsOption,
    OrderOption,
    StudyArgument,
    build_answers,
)
from streetsafe.cli.output import ProgressBar, print_warnings, validate_output_path, write_table


def run_score_command(
    photos: Annotated[Path, Argument(metavar="PHOTOS", help="A photo, a video clip, a folder or a zip file.")],
    locations: LocationsOption = None,
    datum: DatumOption = "wgs84",
    encoding: EncodingOption = None,
    columns: ColumnsOption = None,
    order: OrderOption = None,
    model: Annotated[
        str | None,
        Option(
            metavar="NAME|FOLDER",
            help="detailed, refined (the quick model), paper, a model's folder or a model file. "
            "By default detailed, or refined if the detailed model cannot be downloaded.",
        ),
    ] = None,
    segmenter: Annotated[
        str | None, Option(metavar="NAME|FOLDER", help="Use this SegFormer instead of the bundled one.")
    ] = None,
    inspect: Annotated[
        bool, Option("--inspect", help="Also inspect each photo. It takes longer, and finds more conditions.")
    ] = False,
    out: CsvOutputOption = None,
) -> None:
    """Score photos without adding them to a study."""
    from streetsafe.tabular import tables
    from streetsafe.workflows.results.photo_scores import score_photos
    from streetsafe.workflows.training.model_files import find_model

    validate_output_path(out, (".csv",), locations)
    with ProgressBar() as progress_bar:
        scoring_result = score_photos(
            photos,
            find_model(model) if model else None,
            locations,
            datum,
            segmenter,
            progress_bar,
            encoding,
            inspect=inspect,
            answers=build_answers(columns=columns, order=order),
        )
    if scoring_result.preview:
        print_warnings(*scoring_result.preview.format_lines())
    table = scoring_result.table
    write_table(tables.round_for_export(table), out)
    rejected_rows = table.dropna(subset="problem")
    print_warnings(*scoring_result.notes, *(rejected_rows["photo"] + ": " + rejected_rows["problem"]))
    print_warnings(
        f"Scored {table['score'].count()} of {len(table)} photos. "
        "A score says how safe a place feels. It does not measure crime."
    )


def run_search_command(
    study: StudyArgument,
    words: Annotated[str, Argument(metavar="WORDS", help='English words, such as "market stalls", or a condition.')],
    count: Annotated[int, Option(metavar="N", help="The number of photos to list.")] = 24,
    out: CsvOutputOption = None,
) -> None:
    """List the photos in a study that best fit some words."""
    from streetsafe.scoring.photo_search import APPROXIMATE_MATCH_NOTE, search_photos
    from streetsafe.tabular import tables
    from streetsafe.workflows.results.study_scores import compute_study_results
    from streetsafe.workflows.studies import locate_study

    validate_output_path(out, (".csv",))
    matches = search_photos(compute_study_results(locate_study(study)), words, count)
    write_table(tables.round_for_export(matches), out)
    print_warnings(
        APPROXIMATE_MATCH_NOTE if "fit" in matches else f"Photos listed that show this condition: {len(matches)}."
    )
