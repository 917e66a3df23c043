"""Reading CSV and Excel tables by column layout, and writing CSV that is escaped against formula injection."""

import csv
import zipfile
import zlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain, islice
from pathlib import Path

import pandas as pd
from python_calamine import CalamineError

from streetsafe.errors import NO_ANSWERS, Answers, InputError
from streetsafe.files import require_max_size
from streetsafe.i18n import Message, gettext_noop
from streetsafe.tabular import column_mapping, header_rows
from streetsafe.tabular.cells import InputTable
from streetsafe.tabular.column_mapping import NO_COLUMN, TableLayout
from streetsafe.tabular.encodings import decode_text
from streetsafe.tabular.header_rows import HeaderBlock, SourceColumn
from streetsafe.tabular.headers import normalise_header
from streetsafe.tabular.sheets import CSV_SEPARATORS, MergedCell, RowIterator, UnclosedQuoteError, iter_csv_rows
from streetsafe.tabular.workbooks import iter_workbook_sheets

WORKBOOK_SUFFIXES = (".xlsx", ".xlsm", ".xls", ".ods")
TABLE_SUFFIXES = (".csv", ".tsv", ".txt", *WORKBOOK_SUFFIXES)
MAX_TABLE_BYTES = 500 * 2**20
SUMMARY_ROW_LABELS = {
    *("total", "totals", "subtotal", "grand total", "sum", "mean", "average"),
    *("合计", "总计", "小计", "本页小计", "分部小计", "平均", "平均值"),
}
_FIRST_ROW_COUNT = header_rows.HEADER_SEARCH_ROWS + header_rows.SAMPLE_ROWS
_FORMULA_PREFIX_PATTERN = r"[=+\-@\t\r]"


class MissingColumnsError(InputError):
    """No header row has the layout's required columns."""


@dataclass(frozen=True)
class _Sheet:
    name: str
    first_rows: list[list[str]]
    other_rows: RowIterator
    header: HeaderBlock | None
    is_recognised: bool
    """Whether `header` has the required columns. If not, it is only the most likely header."""

    @property
    def columns(self) -> list[SourceColumn]:
        return self.header.columns if self.header else []


def _locate_header(name: str, rows: RowIterator, layout: TableLayout, choices: Mapping[str, str]) -> _Sheet:
    """Return the sheet `name` with its header, consuming the first of its `rows`."""
    first_rows = list(islice(rows, _FIRST_ROW_COUNT))
    known_keys = set(map(normalise_header, chain(choices.values(), *layout.headers.values()))) - {""}
    # Values and column letters would match below any row, so only header text locates the header.
    alias_layout = replace(layout, finders={})

    def has_required_headers(block: HeaderBlock) -> bool:
        candidates = column_mapping.find_candidate_columns(alias_layout, block.columns, choices, allow_letters=False)
        return layout.has_required(candidates)

    header = header_rows.find_header_block(first_rows, known_keys, has_required_headers)
    return _Sheet(name, first_rows, rows, header or header_rows.guess_header_block(first_rows), header is not None)


def _open_csv_sheet(path: Path, layout: TableLayout, encoding: str | None, choices: Mapping[str, str]) -> _Sheet:
    """Split `path` by the first of `CSV_SEPARATORS` that gives the required headers, or else the most columns."""
    text = decode_text(path.read_bytes(), path.name, encoding)
    sheets = []
    quote_errors = []
    for separator in CSV_SEPARATORS:
        try:
            sheets.append(_locate_header("", iter_csv_rows(text, separator, path.name), layout, choices))
        except UnclosedQuoteError as error:
            quote_errors.append(error)
            continue
        if sheets[-1].is_recognised:
            return sheets[-1]
    if quote_errors and all(len(sheet.columns) < 2 for sheet in sheets):
        raise quote_errors[0]
    return max(sheets, key=lambda sheet: len(sheet.columns))


def _iter_sheets(path: Path, layout: TableLayout, encoding: str | None, choices: Mapping[str, str]) -> Iterator[_Sheet]:
    if not path.is_file():
        raise InputError(Message("The table {path} was not found. Check the file name and the folder.", path=path))
    require_max_size(path, MAX_TABLE_BYTES)
    try:
        if path.suffix.lower() in WORKBOOK_SUFFIXES:
            yield from (_locate_header(name, rows, layout, choices) for name, rows in iter_workbook_sheets(path))
        else:
            yield _open_csv_sheet(path, layout, encoding, choices)
    except (CalamineError, csv.Error, zipfile.BadZipFile, zlib.error) as error:
        raise _create_unreadable_error(path, error) from error


def _create_unreadable_error(path: Path, error: Exception) -> InputError:
    return InputError(
        Message(
            "{path} cannot be read as a table ({error}). Save it again as CSV or Excel.", path=path.name, error=error
        )
    )


def _list_labels(columns: Sequence[SourceColumn]) -> list[str]:
    return [column.label for column in columns if column.parts or any(column.values)]


def _iter_data_rows(sheet: _Sheet, header: HeaderBlock) -> Iterator[tuple[int, list[str]]]:
    """Yield the number and the cells of each row below `header`, except repeated headers and summary rows."""
    ignored_rows = sheet.first_rows[header.start : header.stop]
    column_numbers = [str(column.index + 1) for column in header.columns]
    # Official forms number their columns in a row below the header.
    if len(column_numbers) > 3 and sheet.first_rows[header.stop : header.stop + 1] == [column_numbers]:
        ignored_rows.append(column_numbers)
    for row_number, row in enumerate(chain(sheet.first_rows[header.stop :], sheet.other_rows), header.stop + 1):
        if row and row not in ignored_rows and row[0].strip(" :：").casefold() not in SUMMARY_ROW_LABELS:
            yield row_number, row


def _read_table(name: str, sheet: _Sheet, sources: Mapping[str, SourceColumn], layout: TableLayout) -> InputTable:
    """Return the non-empty cells of the columns `sources`."""
    assert sheet.header is not None
    column_count = len(sheet.columns)
    indices = [source.index for source in sources.values()]
    cells_by_row = {}
    overlong_rows = []
    for row_number, row in _iter_data_rows(sheet, sheet.header):
        cells = [row[index] if index < len(row) else "" for index in indices]
        if len(row) > column_count and any(cell.strip() for cell in row[column_count:]):
            overlong_rows.append(row_number)
        # A row whose values all come from merged ranges is part of the record above it.
        elif not any(cell.strip() and not isinstance(cell, MergedCell) for cell in cells):
            continue
        cells_by_row[row_number] = [cell.strip() for cell in cells]
        if layout.max_rows and len(cells_by_row) > layout.max_rows:
            raise _create_row_limit_error(name, layout.max_rows)
    frame = pd.DataFrame(list(cells_by_row.values()), index=list(cells_by_row), columns=list(sources), dtype="str")
    for column in frame:
        text = frame[column].str.replace("\0", "").str.replace("\xa0", " ")
        frame[column] = text.str.replace(f"^'({_FORMULA_PREFIX_PATTERN})", r"\1", regex=True)
    is_overlong = pd.Series(frame.index.isin(overlong_rows), frame.index)
    table = InputTable(
        name,
        frame[is_overlong | ~frame.isin(["", "-", "--"]).all(axis=1)],
        headers={column: source.label for column, source in sources.items()},
        preamble=" ".join(chain.from_iterable(sheet.first_rows[: sheet.header.start])),
        sheet_name=sheet.name,
        available_headers=_list_labels(sheet.columns),
        row_errors={} if layout.collect_row_errors else None,
    )
    table.reject_invalid_rows(
        is_overlong,
        next(iter(sources)),
        gettext_noop("this row has more cells than the header. Check whether one of its values contains a comma."),
    )
    return table


def _create_row_limit_error(name: str, max_rows: int) -> InputError:
    return InputError(
        Message("{name} has more than {limit:,} rows. Keep only the rows that you need.", name=name, limit=max_rows)
    )


def _map_columns(name: str, sheet: _Sheet, layout: TableLayout, choices: Mapping[str, str]) -> dict[str, SourceColumn]:
    """Return the source of each column to read from `sheet`, or {} if it lacks a required column."""
    candidates = column_mapping.find_candidate_columns(layout, sheet.columns, choices, allow_letters=True)
    if not layout.has_required(candidates):
        return {}
    sources = column_mapping.resolve_candidates(name, candidates)
    if not layout.include_other_columns:
        return sources
    return {
        column.label: column for column in sheet.columns if column.parts and column not in sources.values()
    } | sources


def _require_chosen_headers(name: str, choices: Mapping[str, str], sheet_columns: list[list[SourceColumn]]) -> None:
    for choice in choices.values():
        if choice != NO_COLUMN and not any(
            column_mapping.find_chosen_column(columns, choice, allow_letter=True) for columns in sheet_columns
        ):
            raise InputError(
                Message(
                    '{file} has no single column with the header "{header}". Its headers are: {headers}.',
                    file=name,
                    header=choice,
                    headers=list(dict.fromkeys(_list_labels([*chain.from_iterable(sheet_columns)]))),
                )
            )


def list_headers(path: Path, encoding: str | None = None) -> list[str]:
    """Return the headers of all sheets in `path`, from which a user can choose if the table was not recognised."""
    sheets = _iter_sheets(path, TableLayout({}, []), encoding, {})
    return list(dict.fromkeys(label for sheet in sheets for label in _list_labels(sheet.columns)))


def read_sheets(
    path: Path, layout: TableLayout, encoding: str | None = None, answers: Answers = NO_ANSWERS
) -> list[InputTable]:
    """Return the table in the CSV file `path`, or one table per workbook sheet that matches `layout`.

    `answers` holds the user's column choices. Raise `AnswerRequiredError` if several columns could be meant.
    """
    choices = column_mapping.get_column_choices(answers, layout.headers)
    matching_tables = []
    sheet_columns = []
    for sheet in _iter_sheets(path, layout, encoding, choices):
        sheet_columns.append(sheet.columns)
        if sources := _map_columns(path.name, sheet, layout, choices):
            try:
                matching_tables.append(_read_table(path.name, sheet, sources, layout))
            except csv.Error as error:
                raise _create_unreadable_error(path, error) from error
    _require_chosen_headers(path.name, choices, sheet_columns)
    if not matching_tables:
        required_names = [*dict.fromkeys(group if isinstance(group, str) else group[0] for group in layout.required)]
        raise MissingColumnsError(
            Message(
                "{path} needs a header row with these columns: {required}.", path=path.name, required=required_names
            )
        )
    tables = [table for table in matching_tables if len(table.cells)]
    if not tables:
        raise InputError(
            Message("{name} has a header but no data. Add at least one row below the header.", name=path.name)
        )
    if layout.max_rows and sum(len(table.cells) for table in tables) > layout.max_rows:
        raise _create_row_limit_error(path.name, layout.max_rows)
    return tables if len(tables) > 1 else [replace(tables[0], sheet_name="")]


def format_csv(frame: pd.DataFrame) -> str:
    """Return `frame` as CSV text. Cells that a spreadsheet would evaluate as formulas get a leading apostrophe."""
    text = frame.select_dtypes(exclude=["number", "bool"]).astype("str")
    escaped_columns = {
        name: text[name].str.replace(f"^({_FORMULA_PREFIX_PATTERN})", r"'\1", regex=True) for name in text
    }
    return frame.assign(**escaped_columns).to_csv(index=False, lineterminator="\n")


def encode_csv(frame: pd.DataFrame) -> bytes:
    """Return `frame` as UTF-8 CSV. Non-ASCII content gets the byte-order mark that Excel requires."""
    text = format_csv(frame)
    return text.encode("utf-8" if text.isascii() else "utf-8-sig")


def round_for_export(table: pd.DataFrame) -> pd.DataFrame:
    """Round `lat` and `lon` to 7 decimals (about 1 cm) and all other columns to 4."""
    return table.round(dict.fromkeys(table, 4) | {"lat": 7, "lon": 7})


def map_unique_values(values: pd.Series, function: Callable[[str], str]) -> pd.Series:
    """Map `function` over `values`, calling it once per unique value."""
    return values.map({value: function(value) for value in values.unique()})
