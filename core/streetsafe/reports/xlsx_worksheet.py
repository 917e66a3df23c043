"""An XlsxWriter worksheet that writes the adjacent numbers of a row together. Most exported cells are numbers."""

from collections.abc import Collection, Iterator
from functools import cache
from itertools import groupby
from math import isnan
from typing import Any

import numpy as np
import pandas as pd
from xlsxwriter.utility import xl_col_to_name
from xlsxwriter.worksheet import Worksheet

from streetsafe.arrays import FloatArray


@cache
def _list_column_names(first_column: int, column_count: int) -> list[str]:
    return [xl_col_to_name(column) for column in range(first_column, first_column + column_count)]


def _has_plain_numbers(cells: pd.Series) -> bool:
    return cells.dtype.kind in "iuf" and not np.isinf(cells.to_numpy(float, na_value=np.nan)).any()


def _iter_column_groups(frame: pd.DataFrame, formatted_headers: Collection[str]) -> Iterator[tuple[int, Any]]:
    """Yield each group's first column and its value by row: an array for adjacent plain numbers, otherwise a cell."""
    is_plain = [header not in formatted_headers and _has_plain_numbers(cells) for header, cells in frame.items()]
    for is_plain_group, group in groupby(range(len(is_plain)), is_plain.__getitem__):
        columns = list(group)
        if is_plain_group:
            yield columns[0], frame.iloc[:, columns].to_numpy(float, na_value=np.nan)
        else:
            yield from ((column, frame.iloc[:, column].to_numpy(object, na_value=None)) for column in columns)


class FrameWorksheet(Worksheet):  # type: ignore[misc]
    """Writes the same XML as its base class, which spends a dozen Python calls on each number."""

    def write_frame(self, first_row: int, frame: pd.DataFrame, formatted_headers: Collection[str]) -> None:
        """Write the values of `frame` from `first_row` on. `formatted_headers` are the columns that have a format."""
        column_groups = list(_iter_column_groups(frame, formatted_headers))
        for row_index in range(len(frame)):
            row = first_row + row_index
            for column, values in column_groups:
                value = values[row_index]
                if isinstance(value, str):
                    # `write` treats "{=…}" as an array formula regardless of the workbook options.
                    self.write_string(row, column, value)
                elif isinstance(value, np.ndarray):
                    self._write_numbers(row, column, value)
                elif value is not None:
                    self.write(row, column, value)

    def _write_numbers(self, row: int, first_column: int, numbers: FloatArray) -> None:
        # The placeholder makes the base class extend the sheet's dimensions and flush the previous row.
        self.write_number(row, first_column, 0)
        self.table[row][first_column] = numbers

    def _write_cell(self, row: int, col: int, cell: Any) -> None:
        if not isinstance(cell, np.ndarray):
            super()._write_cell(row, col, cell)
            return
        row_name = str(row + 1)
        elements = [
            f'<c r="{column_name}{row_name}"><v>{number:.16G}</v></c>'
            for column_name, number in zip(_list_column_names(col, len(cell)), cell.tolist(), strict=True)
            if not isnan(number)
        ]
        self.fh.write("".join(elements))
