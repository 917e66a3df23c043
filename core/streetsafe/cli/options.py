"""Typer arguments and options shared by several commands, and their validation."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

from streetsafe.errors import Answers, InputError
from streetsafe.i18n import Message
from streetsafe.tabular.name_matching import normalise_datum_name

StudyArgument = Annotated[str, Argument(metavar="STUDY", help="The name of a study, or its folder.")]
LocationsOption = Annotated[
    Path | None, Option(metavar="TABLE", help="A CSV or Excel table with the columns photo, lat and lon.")
]
DatumOption = Annotated[
    str,
    Option(
        "--datum",
        parser=normalise_datum_name,
        metavar="DATUM",
        help="The coordinate system of the table, track or GIS file: wgs84, gcj02, bd09, or a code such as EPSG:32648.",
    ),
]
EncodingOption = Annotated[
    str | None,
    Option(
        metavar="NAME",
        help="The text encoding of the files, such as gbk, big5 or cp1252. Only needed if it is not clear.",
    ),
]
AllowFarOption = Annotated[
    bool, Option("--allow-far", help="Accept positions that are far from the rest of the study, or move photos far.")
]
ColumnsOption = Annotated[
    list[str] | None,
    Option(
        "--column",
        metavar="NAME=HEADER",
        help='Read a column of the table as NAME, such as date=opened. HEADER can also be a column letter, or "none". '
        "Repeat it for each column.",
    ),
]
OrderOption = Annotated[
    Literal["lat-lon", "lon-lat"] | None, Option(help="For a table with each position in one column: its order.")
]
OPTION_HINTS_BY_TOPIC = {
    "column": 'Name it with --column {column}="HEADER", or --column {column}=none.',
    "order": "Add --order lat-lon or --order lon-lat.",
    "scale": "Add --scale with the scale of the right cost: {options}.",
    "shared-points": "Add --shared-points omit to leave these records out, or --shared-points keep.",
    "far": "If the positions are right, add --allow-far.",
    "folder": "Add --folder with the name of the folder or the number of its import: {options}.",
    "votes": "Add --votes corrected to replace the earlier votes, or --votes separate to keep both.",
    "speed": "Add --speed with one of these, or any other number: {choices}.",
    "sync_pass": "Add --sync-pass with one of these: {choices}.",
    **dict.fromkeys(
        ("stamp", "edit", "chapter", "mismatch"),
        "Add --clip-time with one of these: {choices}. Or give the position of one frame with --sync.",
    ),
}
"""For each topic of a `AnswerRequiredError`, the hint that names the option which answers it."""
CsvOutputOption = Annotated[
    Path | None, Option(metavar="FILE.csv", help="Write the table to this file instead of printing it.")
]


def build_answers(allow_far: bool = False, columns: list[str] | None = None, **options: str | float | None) -> Answers:
    """Return the non-interactive answers set by `allow_far`, `--column` and `options`, whose keywords are topics."""
    from streetsafe.tabular.column_mapping import build_table_answers

    assignments = [text.partition("=") for text in columns or []]
    for column, _, header in assignments:
        if not header:
            raise InputError(f'--column needs NAME=HEADER, such as date=opened, but got "{column}".')
    headers_by_column = {column.strip(): header for column, _, header in assignments}
    return build_table_answers(headers_by_column, far="yes" if allow_far else None, **options)


def check_mutually_exclusive(values_by_flag: dict[str, object]) -> None:
    """Raise `InputError` if both of the two options in `values_by_flag` are set."""
    if all(values_by_flag.values()):
        first, second = values_by_flag
        raise InputError(
            Message("{first} and {second} cannot be used together. Remove one.", first=first, second=second)
        )
