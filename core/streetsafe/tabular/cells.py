"""Parsing of table cells as normalised text, numbers and dates in locale-dependent formats."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import pandas as pd

from streetsafe.errors import InputError
from streetsafe.i18n import Message, gettext_noop

_MISSING_VALUES = ["", "na", "n/a", "#n/a", "nan", "null", "none", "-", "--", "无"]
_AMBIGUOUS_NUMBER_PATTERN = r"-?[1-9]\d{0,2}[,.]\d{3}"
_UNIX_TIME_PATTERN = r"1[0-9]{9}(?:[0-9]{3})?(?:\.[0-9]+)?|1[.,][0-9]{5,}e\+?12"
_MISSING_DATE_PATTERN = r"0$|0000\D00\D00|\d\d?:\d\d"
"""Matches placeholder values for an unknown date, and a time of day without a date."""
_CHINESE_TIME_PATTERN = r"(\d)(?:\s*[日号號].*|\s+(?:[(]?(?:星期|周)|[上中下]午|凌晨|[早晚]上|\d\d?\s*[时時点點]).*)$"
"""Matches the last digit of a date and what follows it in Chinese, such as "日14时58分" or " 下午2:58"."""
DATE_VALUE_PATTERN = (
    r"^(?:(?:19|20)\d\d\s*[-/.年]\s*\d\d?\s*[-/.月]\s*\d|\d\d?[-/.]\d\d?[-/.](?:19|20)?\d\d\b|"
    r"\d\d?[- ][a-z]{3,9}[- ]\d\d|[a-z]{3,9}\.? \d\d?,? \d{4})"
)
"""Matches a case-folded value that is recognisable as a date without its header."""


@dataclass(frozen=True)
class InputTable:
    """The unparsed cells of a user's CSV file or workbook, with their source rows for error messages."""

    name: str
    cells: pd.DataFrame
    """Stripped text, indexed by the row number that a spreadsheet would show."""
    decimal_separator: str | None = None
    """The decimal separator, if the file format determines it."""
    headers: Mapping[str, str] = field(default_factory=dict)
    """The original header text of each column."""
    preamble: str = ""
    """The text above the header, such as a title."""
    sheet_name: str = ""
    """The sheet name, if several sheets of the workbook match the layout."""
    sheet_names_by_offset: Mapping[int, str] = field(default_factory=dict)
    """For concatenated sheets: each sheet name, keyed by the offset added to its row numbers."""
    available_headers: Sequence[str] = ()
    """The header of every column in the file, including those that were not read."""
    row_errors: dict[int, Message] | None = None
    """If set, `reject_invalid_rows` records each row's first error here instead of raising. Copies share it."""

    def format_row_location(self, row: int) -> Message:
        """Return the table name, sheet name and number of `row`, as a prefix for an error message."""
        offset = max((offset for offset in self.sheet_names_by_offset if offset < row), default=0)
        sheet_name = self.sheet_names_by_offset.get(offset, self.sheet_name)
        name = Message('{table}, sheet "{sheet}"', table=self.name, sheet=sheet_name) if sheet_name else self.name
        return Message("{table}, row {row}", table=name, row=row - offset)

    def filter_rows(self, row_mask: pd.Series) -> InputTable:
        """Return a copy with only the rows where `row_mask` is true."""
        return replace(
            self, cells=self.cells[row_mask], decimal_separator=self.decimal_separator or self.infer_decimal_separator()
        )

    def assign_column(self, column: str, text: str | pd.Series) -> InputTable:
        """Return a copy with `column` added or replaced by `text`."""
        return replace(self, cells=self.cells.assign(**{column: text}))

    def reject_invalid_rows(self, is_invalid: pd.Series, column: str, message: str) -> None:
        """Raise `InputError` for the first row where `is_invalid` is true, if any.

        `message` is an untranslated message whose `{cell}` placeholder receives that row's value in `column`.
        """
        if self.row_errors is not None:
            for row, cell in self.cells.loc[is_invalid.index[is_invalid], column].items():
                self.row_errors.setdefault(row, Message(message, cell=cell[:80]))
        elif is_invalid.any():
            row = is_invalid.idxmax()
            raise InputError(
                prefix_location(self.format_row_location(row), Message(message, cell=self.cells.at[row, column][:80]))
            )

    def normalise_text(self, column: str) -> pd.Series:
        """Return `column` case-folded and NFKC-normalised, with NaN for missing values."""
        # Normalisation runs in Python, so it is applied once per unique value.
        codes, unique_cells = self.cells[column].factorize(use_na_sentinel=False)
        text = unique_cells.str.normalize("NFKC").str.casefold().str.replace("\u2212", "-").str.rstrip(".。")
        return pd.Series(text.where(~text.isin(_MISSING_VALUES))[codes], self.cells.index, name=column)

    def infer_decimal_separator(self) -> str | None:
        """Return the decimal separator of the table's unambiguous numbers, or None if absent or inconsistent."""
        cells = pd.concat([self.cells[column].head(2000) for column in self.cells])
        unambiguous_matches = cells[~cells.str.fullmatch(_AMBIGUOUS_NUMBER_PATTERN)].str.extract(
            r"^-?[\d ,.']*([,.])(?:\d\d?|\d{4,})$|^-?0([,.])\d+$"
        )
        separators = set(unambiguous_matches.stack().dropna())
        return separators.pop() if len(separators) == 1 else None

    def parse_numbers(self, column: str) -> pd.Series:
        """Return `column` as floats, with NaN for missing values.

        An ambiguous value such as "1,234" is parsed with the decimal separator of the table's other numbers.
        """
        cells = self.cells[column]
        decimal_separator = self.decimal_separator or self.infer_decimal_separator()
        plain_pattern = r"(?:-?[0-9]{1,20}(?:\.[0-9]+)?)?" if decimal_separator != "," else "-?[0-9]{1,20}|"
        if cells.str.fullmatch(plain_pattern).all():
            return cells.mask(cells == "").astype(float)
        text = self.normalise_text(column)
        is_ambiguous = text.str.fullmatch(_AMBIGUOUS_NUMBER_PATTERN, na=False)
        if decimal_separator is None:
            has_ambiguous_comma = is_ambiguous & text.str.contains(",", na=False)
            self.reject_invalid_rows(
                has_ambiguous_comma,
                column,
                gettext_noop(
                    'the comma in "{cell}" could be a thousands separator or a decimal mark. Write the number without '
                    "a comma."
                ),
            )
        ungrouped_text = text.mask(
            is_ambiguous, text.str.replace("." if decimal_separator == "," else ",", "", regex=False)
        )
        has_multiple_groups = text.str.fullmatch(r"-?\d+(?:(?:,\d{3}){2,}|(?:\.\d{3}){2,})", na=False)
        ungrouped_text = ungrouped_text.mask(has_multiple_groups, text.str.replace("[,.]", "", regex=True))
        group_separator_pattern = r"(?<=\d)[,.](?=\d{3}[,.])|(?<=\d)[ '](?=\d{3})"
        values = pd.to_numeric(
            ungrouped_text.str.replace(group_separator_pattern, "", regex=True).str.replace(",", "."), errors="coerce"
        )
        self.reject_invalid_rows(
            text.notna() & ~(values.abs() < math.inf),
            column,
            gettext_noop('"{cell}" is not a number. Correct this cell.'),
        )
        return values.astype(float).replace([-math.inf, math.inf], math.nan)

    def parse_dates(self, column: str) -> pd.Series:
        """Return `column` as ISO dates (year-month if no day is given), with NaN for missing values."""
        text = self.normalise_text(column).str.replace(_CHINESE_TIME_PATTERN, r"\1", regex=True)
        text = text.str.replace(r"\s*[年月]\s*", "-", regex=True).str.strip("- ")
        text = text.mask(text.str.match(_MISSING_DATE_PATTERN, na=False))
        # Mapillary writes Unix time in milliseconds; other programs use seconds.
        unix_times = text.where(text.str.fullmatch(_UNIX_TIME_PATTERN, na=False)).str.replace(",", ".").astype(float)
        unix_dates = pd.to_datetime(unix_times.mask(unix_times > 1e11, unix_times / 1000) // 1, unit="s")
        text = text.mask(unix_times.notna())
        text = text.str.replace(r"^(\d{4}):(\d\d):", r"\1-\2-", regex=True)
        months = text.str.extract(r"^((?:19|20)\d\d)[-/.]?(0?[1-9]|1[0-2])$")
        leading_fields = text.str.extract(r"^(\d\d?)[-/.](\d\d?)[-/.]\d{2,4}\b").astype(float)
        day_first = (leading_fields[0].between(13, 31) & (leading_fields[1] <= 12)).any()
        month_first = (leading_fields[1].between(13, 31) & (leading_fields[0] <= 12)).any()
        if day_first == month_first:
            is_ambiguous = leading_fields[0].notna() & (leading_fields[0] != leading_fields[1])
            self.reject_invalid_rows(
                is_ambiguous,
                column,
                gettext_noop(
                    'it is not clear whether the day or the month comes first in "{cell}". Write the date as '
                    "year-month-day."
                ),
            )
        text = text.str.replace(r"(:\d\d(?:\.\d+)?)\s*(?:z|utc|[+-]\d\d:?\d\d)$", r"\1", regex=True)
        if day_first:
            text = text.str.replace(r"^(\d\d?)[-/.](\d\d?)[-/.]", r"\2/\1/", regex=True)
        parsed_dates = pd.to_datetime(text.where(months[0].isna()), format="mixed", errors="coerce")
        # A spreadsheet cell without a date format holds the serial day number since 1900.
        serial_days = pd.to_numeric(text.where(text.str.fullmatch(r"[34]\d{4}(\.\d+)?", na=False)))
        parsed_dates = (
            pd.to_datetime(serial_days, unit="D", origin="1899-12-30").fillna(parsed_dates).fillna(unix_dates)
        )
        dates = parsed_dates.dt.strftime("%Y-%m-%d").fillna(months[0] + "-" + months[1].str.zfill(2))
        self.reject_invalid_rows(
            text.notna() & dates.isna(),
            column,
            gettext_noop('"{cell}" is not a date. Write the date as year-month-day.'),
        )
        return dates


def concatenate_sheets(sheets: Sequence[InputTable]) -> InputTable:
    """Concatenate `sheets` into one table. Columns missing from a sheet are filled with empty strings."""
    if len(sheets) == 1:
        return sheets[0]
    offsets = {}
    frames = []
    row_errors: dict[int, Message] = {}
    offset = 0
    for sheet in sheets:
        offsets[offset] = sheet.sheet_name
        frames.append(sheet.cells.set_axis(sheet.cells.index + offset))
        row_errors |= {row + offset: error for row, error in (sheet.row_errors or {}).items()}
        offset = frames[-1].index[-1]
    return replace(
        sheets[0],
        cells=pd.concat(frames).fillna(""),
        sheet_name="",
        sheet_names_by_offset=offsets,
        row_errors=None if sheets[0].row_errors is None else row_errors,
    )


def prefix_location(location: Message, problem: Message) -> Message:
    """Return `problem` prefixed with the `location` of its row."""
    return Message("{location}: {problem}", location=location, problem=problem)
