"""Rows of strings, as all table readers yield them, and the reader for CSV."""

import csv
import io
from collections.abc import Iterator

from streetsafe.errors import InputError
from streetsafe.i18n import Message

RowIterator = Iterator[list[str]]
CSV_SEPARATORS = ",;\t|，"


class UnclosedQuoteError(InputError):
    """An unclosed quotation mark merges the following rows into one cell."""


class MergedCell(str):
    """The value of a merged range, in a row below its first."""

    __slots__ = ()


def format_column_letters(index: int) -> str:
    """Return the spreadsheet name of the zero-based column `index`: "A" for 0, "AA" for 26."""
    return (format_column_letters(index // 26 - 1) if index >= 26 else "") + chr(ord("A") + index % 26)


def parse_column_letters(letters: str) -> int:
    """Return the zero-based index of the spreadsheet column `letters`."""
    return sum((ord(letter) - ord("A") + 1) * 26**power for power, letter in enumerate(reversed(letters))) - 1


def _has_unclosed_quote(lines: list[str], separator: str, column_count: int) -> bool:
    """Return whether `lines`, parsed as one row, are several rows rather than a multi-line cell."""
    try:
        list(csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True))
    except csv.Error:
        return True
    return column_count > 1 and all(line.count(separator) == column_count - 1 for line in lines if line.strip())


def _create_unclosed_quote_error(name: str, row_number: int) -> UnclosedQuoteError:
    return UnclosedQuoteError(
        Message(
            '{name}, row {number}: a quotation mark (") is not closed, so the next rows cannot be read. Close it or '
            "remove it.",
            name=name,
            number=row_number,
        )
    )


def iter_csv_rows(text: str, separator: str, name: str) -> RowIterator:
    """Yield the rows of the CSV `text`, or raise `UnclosedQuoteError` naming the file `name`."""
    if '"' not in text:
        yield from csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True)
        return
    lines = io.StringIO(text, newline="").readlines()
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    row_number = start_line = column_count = 0
    try:
        for row_number, row in enumerate(reader, 1):
            if reader.line_num > start_line + 1 and _has_unclosed_quote(
                lines[start_line : reader.line_num], separator, column_count
            ):
                raise _create_unclosed_quote_error(name, row_number)
            start_line = reader.line_num
            column_count = len(row) or column_count
            yield row
    except csv.Error as error:  # The unclosed cell exceeded the csv field size limit.
        raise _create_unclosed_quote_error(name, row_number + 1) from error
