"""Splits the first rows of a sheet into a header of one or more rows, and describes the columns below it."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

from streetsafe.tabular.headers import fold_text, normalise_header
from streetsafe.tabular.sheets import MergedCell, format_column_letters

HEADER_SEARCH_ROWS = 50
"""The number of leading rows that are searched for the header."""
MAX_HEADER_ROWS = 4
SAMPLE_ROWS = 200
"""The number of data rows whose values help to identify a column."""
_SUM_HEADERS = {"合计", "小计", "总计", "合計", "total", "sum", "allin"}
_NUMBER_PATTERN = re.compile(r"[-+(]?\d[\d\s.,:/)-]*")
_UNIT_CAPTION_PATTERN = re.compile(r"\(.*\)|[百千万亿]*元(?:/.+)?")


@dataclass(frozen=True)
class SourceColumn:
    """One column of a user's table."""

    index: int
    label: str
    """The header text, unique within the sheet. A blank or repeated header has the column's letter appended."""
    parts: tuple[str, ...]
    """The header cells from top to bottom, such as ("金额（元）", "综合单价")."""
    values: tuple[str, ...]
    """The stripped cells of the first `SAMPLE_ROWS` data rows."""

    @cached_property
    def keys(self) -> list[str]:
        """The normalised headers by which an alias can match. A sum of sub-columns takes its parent's header."""
        parts = [key for key in map(normalise_header, self.parts) if key]
        if len(parts) > 1 and parts[-1] in _SUM_HEADERS:
            parts.pop()
        return ["".join(parts), "".join(reversed(parts)), parts[-1]] if parts else []

    def has_mostly(self, pattern: str) -> bool:
        """Return whether `pattern` is found in more than half of the non-empty, case-folded `values`."""
        matches = [bool(re.search(pattern, fold_text(value))) for value in self.values if value]
        return 2 * sum(matches) > len(matches)


@dataclass(frozen=True)
class HeaderBlock:
    start: int
    stop: int
    """The header is `rows[start:stop]`."""
    columns: list[SourceColumn]


def _is_own_text(cell: str) -> bool:
    return bool(cell.strip()) and not isinstance(cell, MergedCell)


def _has_number(row: Sequence[str]) -> bool:
    return any(_NUMBER_PATTERN.fullmatch(cell.strip()) for cell in row)


def _is_subheader(upper: Sequence[str], lower: Sequence[str]) -> bool:
    """Return whether the row `lower` continues the header row `upper`. Both have the same length."""
    if any(isinstance(cell, MergedCell) and cell.strip() for cell in lower):
        return True
    filled_indices = [index for index, cell in enumerate(lower) if cell.strip()]
    if not filled_indices or _has_number(lower):
        return False
    if all(_UNIT_CAPTION_PATTERN.fullmatch(fold_text(lower[index]).strip()) for index in filled_indices):
        return True
    # Without merged ranges, as in CSV, a header that spans columns is followed by blank cells.
    is_blank = [not cell.strip() for cell in upper] + [False]
    single_indices = {index for index in range(len(upper)) if not is_blank[index] and not is_blank[index + 1]}
    has_spanned_cell = any(is_blank[index] for index in filled_indices)
    return has_spanned_cell and bool(single_indices) and single_indices.isdisjoint(filled_indices)


def _collect_header_parts(header_rows: Sequence[Sequence[str]]) -> list[tuple[str, ...]]:
    """Return each column's header cells from top to bottom. Blank cells above a sub-header inherit from the left."""
    all_parts = []
    previous_cells = [""] * len(header_rows)
    for column_cells in zip(*header_rows, strict=True):
        cells = [" ".join(cell.split()) if _is_own_text(cell) else "" for cell in column_cells]
        first_level = next((level for level, cell in enumerate(cells) if cell), 0)
        has_left_sibling = any(previous_cells[first_level:])
        previous_cells = previous_cells[:first_level] + cells[first_level:] if has_left_sibling else cells
        all_parts.append(tuple(filter(None, previous_cells)))
    return all_parts


def build_header_block(rows: Sequence[list[str]], start: int) -> HeaderBlock:
    """Return the header that begins at `rows[start]`, including the sub-header rows below it."""
    width = len(rows[start])
    padded_rows = [
        (row + [""] * width)[:width] if len(row) != width else row
        for row in rows[start : start + MAX_HEADER_ROWS + SAMPLE_ROWS]
    ]
    height = 1
    while height < min(MAX_HEADER_ROWS, len(padded_rows)) and _is_subheader(*padded_rows[height - 1 : height + 1]):
        height += 1
    all_parts = _collect_header_parts(padded_rows[:height])
    part_counts = Counter(all_parts)
    columns = []
    for index, parts in enumerate(all_parts):
        suffix = [] if parts and part_counts[parts] == 1 else [f"[{format_column_letters(index)}]"]
        values = tuple(row[index].strip() for row in padded_rows[height:])
        columns.append(SourceColumn(index, " ".join([*parts, *suffix]), parts, values))
    return HeaderBlock(start, start + height, columns)


def find_header_block(
    rows: Sequence[list[str]], known_keys: set[str], is_match: Callable[[HeaderBlock], bool]
) -> HeaderBlock | None:
    """Return the first header in `rows` that `is_match` accepts, or None.

    Only rows that have one of the normalised headers `known_keys`, or are directly above one that has, are tried.
    """
    has_key = [not known_keys.isdisjoint(map(normalise_header, row)) for row in rows[: HEADER_SEARCH_ROWS + 1]]
    starts = (start for start in range(len(rows[:HEADER_SEARCH_ROWS])) if any(has_key[start : start + 2]))
    return next(filter(is_match, (build_header_block(rows, start) for start in starts)), None)


def guess_header_block(rows: Sequence[list[str]]) -> HeaderBlock | None:
    """Return the most likely header if no header is recognised: the first wide row of text. None if there is none."""
    cell_counts = [sum(map(_is_own_text, row)) for row in rows[:HEADER_SEARCH_ROWS]]
    for start, cell_count in enumerate(cell_counts):
        if cell_count and 2 * cell_count > max(cell_counts):
            return None if _has_number(rows[start]) else build_header_block(rows, start)
    return None
