"""The record of how a table was read: the source of each column, its first rows, and any scale or unit applied."""

from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd

from streetsafe.i18n import Message
from streetsafe.tabular.cells import InputTable
from streetsafe.tabular.column_mapping import COLUMN_TITLES

PREVIEW_ROWS = 5
MAX_CELL_LENGTH = 60


@dataclass(frozen=True)
class TablePreview:
    """Jobs serialise it to JSON."""

    name: str
    sources: dict[str, list[str]]
    """The headers that were read as each key of `COLUMN_TITLES`. The sheets of a workbook can differ."""
    values: dict[str, list[str]]
    """The first parsed values of each column."""
    available_headers: list[str]
    notes: list[Message]
    """Any scale or unit that was applied."""

    def build_frame(self) -> pd.DataFrame:
        """Return `header` and `first_values`, indexed by column. A derived column has no header."""
        columns = [column for column in COLUMN_TITLES if column in self.sources or column in self.values]
        headers = [", ".join(self.sources.get(column, [])) for column in columns]
        first_values = [self.values.get(column, []) for column in columns]
        return pd.DataFrame({"header": headers, "first_values": first_values}, pd.Index(columns, name="column"))

    def format_lines(self) -> list[str]:
        """Return the preview as English lines for a terminal, with the column names that `--column` takes."""
        assignments = [f'{column}="{header}"' for column, headers in self.sources.items() for header in headers]
        return [
            f"Columns read from {self.name} (change them with --column): {', '.join(assignments)}",
            *map(str, self.notes),
            *pd.DataFrame(self.values).to_string(index=False).splitlines(),
        ]


def _format_value(value: object) -> str:
    if isinstance(value, float):
        return f"{value:.7f}".rstrip("0").rstrip(".")
    return " ".join(str(value).split())[:MAX_CELL_LENGTH]


def build_preview(
    sheets: Sequence[InputTable], parsed_rows: pd.DataFrame, notes: Sequence[Message] = ()
) -> TablePreview:
    """Return the preview of `sheets`. The columns of `parsed_rows` that have a title and any value are shown."""
    sources = {
        column: list(dict.fromkeys(sheet.headers[column] for sheet in sheets if column in sheet.headers))
        for column in COLUMN_TITLES
    }
    first_rows = parsed_rows.head(PREVIEW_ROWS).replace("", None)
    values = {
        column: ["" if pd.isna(value) else _format_value(value) for value in first_rows[column]]
        for column in COLUMN_TITLES
        if column in first_rows and (sources[column] or first_rows[column].notna().any())
    }
    return TablePreview(
        sheets[0].name,
        {column: headers for column, headers in sources.items() if headers},
        values,
        list(dict.fromkeys(header for sheet in sheets for header in sheet.available_headers)),
        list(dict.fromkeys(notes)),
    )
