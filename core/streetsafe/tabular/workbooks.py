"""Reads the sheets of an Excel or OpenDocument workbook as rows of strings, with merged cells filled downward."""

import io
import math
import re
import zipfile
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import pairwise
from pathlib import Path

from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from streetsafe.errors import InputError
from streetsafe.i18n import Message
from streetsafe.tabular.sheets import MergedCell, RowIterator, parse_column_letters

MAX_ROW_GAP = 10_000
MAX_COLUMN_GAP = 200
"""A cell beyond this many empty rows or columns is a stray cell, not part of the table."""
MAX_STRAY_CELLS = 100
_DIMENSION_PATTERN = re.compile(rb'dimension ref="[A-Z]+\d+:([A-Z]+)(\d+)"')
_FILLED_CELL_PATTERN = re.compile(
    rb'<(?:\w+:)?c\s[^>]*?\br="([A-Z]+)(\d+)"[^>]*(?<!/)>.*?</(?:\w+:)?c>', flags=re.DOTALL
)
_ODS_NAMESPACE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
type _MergedRange = tuple[tuple[int, int], tuple[int, int]]
"""The zero-based (row, column) of the first and of the last cell."""


def _may_have_stray_cells(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> bool:
    """Return whether the worksheet `member` declares no extent, or one with more cells than its XML has bytes."""
    if not re.fullmatch(r"xl/worksheets/[^/]+\.xml", member.filename):
        return False
    with archive.open(member) as stream:
        dimension = _DIMENSION_PATTERN.search(stream.read(4096))
    return not dimension or (parse_column_letters(dimension[1].decode()) + 1) * int(dimension[2]) > member.file_size


def _find_gap_start(indices: Iterable[int], max_gap: int) -> float:
    """Return the last of the sorted `indices` before a gap of more than `max_gap`, or infinity."""
    return next((low for low, high in pairwise(sorted(indices)) if high - low > max_gap), math.inf)


def _remove_stray_cells(sheet_xml: bytes, name: str) -> bytes:
    """Return `sheet_xml` without its stray cells. Raise `InputError` if there are over `MAX_STRAY_CELLS`."""
    column_letters, row_numbers = set(), set()
    for cell in _FILLED_CELL_PATTERN.finditer(sheet_xml):
        column_letters.add(cell[1])
        row_numbers.add(int(cell[2]))
    column_indices = {letters: parse_column_letters(letters.decode()) for letters in column_letters}
    last_row = _find_gap_start(row_numbers, MAX_ROW_GAP)
    last_column = _find_gap_start(column_indices.values(), MAX_COLUMN_GAP)
    if last_row == last_column == math.inf:
        return sheet_xml
    stray_references = []

    def filter_cell(cell: re.Match[bytes]) -> bytes:
        if int(cell[2]) <= last_row and column_indices[cell[1]] <= last_column:
            return cell[0]
        stray_references.append((cell[1] + cell[2]).decode())
        return b""

    filtered_xml = _FILLED_CELL_PATTERN.sub(filter_cell, sheet_xml)
    if len(stray_references) > MAX_STRAY_CELLS:
        raise InputError(
            Message(
                "{name} has {count:,} cells far from the rest of their sheet, beginning at {cell}. Move them next to "
                "the table, or delete them.",
                name=name,
                count=len(stray_references),
                cell=stray_references[0],
            )
        )
    return filtered_xml


def _open_workbook(path: Path) -> CalamineWorkbook:
    """Open `path` without its stray cells. Calamine allocates the whole rectangle that a sheet's cells span."""
    if not zipfile.is_zipfile(path):
        return CalamineWorkbook.from_path(path)
    with zipfile.ZipFile(path) as archive:
        sparse_members = [member for member in archive.infolist() if _may_have_stray_cells(archive, member)]
        if not sparse_members:
            return CalamineWorkbook.from_path(path)
        buffer = io.BytesIO()
        with zipfile.ZipFile(buffer, "w") as copy:
            for member in archive.infolist():
                content = archive.read(member)
                copy.writestr(
                    member.filename, _remove_stray_cells(content, path.name) if member in sparse_members else content
                )
    buffer.seek(0)
    return CalamineWorkbook.from_filelike(buffer)


def _read_ods_merged_ranges(path: Path) -> dict[str, list[_MergedRange]]:
    """Return the vertically merged ranges of each sheet. Calamine reads them only from Excel files."""
    from xml.etree.ElementTree import iterparse

    ranges_by_sheet: dict[str, list[_MergedRange]] = defaultdict(list)
    sheet_name, row_index = "", 0
    with zipfile.ZipFile(path) as archive, archive.open("content.xml") as stream:
        for event, element in iterparse(stream, ("start", "end")):
            if (event, element.tag) == ("start", f"{_ODS_NAMESPACE}table"):
                sheet_name, row_index = element.get(f"{_ODS_NAMESPACE}name", ""), 0
            elif (event, element.tag) == ("end", f"{_ODS_NAMESPACE}table-row"):
                column_index = 0
                for cell in element:
                    last_row = row_index + int(cell.get(f"{_ODS_NAMESPACE}number-rows-spanned", 1)) - 1
                    if last_row > row_index:
                        ranges_by_sheet[sheet_name].append(((row_index, column_index), (last_row, column_index)))
                    column_index += int(cell.get(f"{_ODS_NAMESPACE}number-columns-repeated", 1))
                row_index += int(element.get(f"{_ODS_NAMESPACE}number-rows-repeated", 1))
                element.clear()
    return ranges_by_sheet


def _format_cell(value: object) -> str:
    if isinstance(value, str):
        return value
    return str(int(value)) if isinstance(value, float) and value.is_integer() else str(value)


def iter_workbook_sheets(path: Path) -> Iterator[tuple[str, RowIterator]]:
    """Yield the name and the rows of each sheet that is not hidden.

    A merged range repeats its value, as a `MergedCell`, down its first column. It is not repeated across columns,
    where it would turn a section title into values.
    """
    is_ods = path.suffix.lower() == ".ods"
    with _open_workbook(path) as workbook:
        ods_ranges = _read_ods_merged_ranges(path) if is_ods else {}
        for metadata in workbook.sheets_metadata:
            if metadata.typ != SheetTypeEnum.WorkSheet or metadata.visible != SheetVisibleEnum.Visible:
                continue
            sheet = workbook.get_sheet_by_name(metadata.name, load_merged_cells=not is_ods)
            rows = sheet.to_python(skip_empty_area=False)
            merged_ranges = ods_ranges.get(metadata.name, []) if is_ods else sheet.merged_cell_ranges
            for (first_row, column), (last_row, _) in merged_ranges:
                for row in rows[first_row + 1 : last_row + 1]:
                    if column < len(row):
                        row[column] = MergedCell(_format_cell(rows[first_row][column]))
            yield metadata.name, ([_format_cell(value) for value in row] for row in rows)
