"""Excel writer: exports tables as .xlsx. Strings are never interpreted as formulas or URLs."""

import io
from collections.abc import Mapping
from typing import Any
from unicodedata import east_asian_width

import pandas as pd

from streetsafe.errors import InputError
from streetsafe.i18n import Message

MAX_EXCEL_ROWS = 2**20 - 1
MAX_COLUMN_WIDTH = 60
"""In characters."""
NO_FORMATS: Mapping[str, str] = {}


def _estimate_column_width(header: str, cells: pd.Series) -> int:
    """Return the column width in characters, from `header` and the first 200 `cells`. Wide characters count as 2."""
    texts = [header, *(f"{cell:,.2f}" if isinstance(cell, float) else str(cell) for cell in cells.head(200))]
    max_width = max(
        sum(1 + (east_asian_width(character) in "WF") for character in text[:MAX_COLUMN_WIDTH]) for text in texts
    )
    return min(max_width + 2, MAX_COLUMN_WIDTH)


def _write_sheet(excel_workbook: Any, name: str, frame: pd.DataFrame, formats: Mapping[str, str]) -> None:
    from streetsafe.reports.xlsx_worksheet import FrameWorksheet

    sheet = excel_workbook.add_worksheet(name, FrameWorksheet)
    for column, header in enumerate(frame):
        cell_format = excel_workbook.add_format({"num_format": formats[header]}) if header in formats else None
        sheet.set_column(column, column, _estimate_column_width(header, frame[header]), cell_format)
    sheet.write_row(0, 0, list(frame), excel_workbook.add_format({"bold": True}))
    sheet.freeze_panes(1, 0)
    sheet.set_landscape()
    sheet.fit_to_pages(1, 0)
    sheet.write_frame(1, frame, formats)


def encode_workbook(sheets: Mapping[str, pd.DataFrame], note: str, formats: Mapping[str, str] = NO_FORMATS) -> bytes:
    """Return an .xlsx file with `sheets`, and `note` on a sheet "about". `formats` maps headers to number formats."""
    import xlsxwriter

    options = {"strings_to_formulas": False, "strings_to_urls": False, "constant_memory": True}
    max_row_count = max(map(len, sheets.values()))
    if max_row_count > MAX_EXCEL_ROWS:
        raise InputError(
            Message("An Excel sheet cannot hold {most:,} rows. Choose GeoPackage or CSV instead.", most=max_row_count)
        )
    content = io.BytesIO()
    excel_workbook = xlsxwriter.Workbook(content, options)
    for name, frame in sheets.items():
        _write_sheet(excel_workbook, name, frame, formats)
    about_sheet = excel_workbook.add_worksheet("about")
    about_sheet.set_column(0, 0, 80)
    about_sheet.write_string(0, 0, note, excel_workbook.add_format({"text_wrap": True, "valign": "top"}))
    try:
        excel_workbook.close()
    except xlsxwriter.exceptions.FileCreateError as error:
        raise OSError(str(error)) from error
    return content.getvalue()
