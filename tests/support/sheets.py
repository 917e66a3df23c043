"""Writers of small CSV files and Excel workbooks for tests, and a reader of their positions."""

import pandas as pd

from streetsafe.spatial.locations import read_location_table


def read_locations(*arguments, **options):
    return read_location_table(*arguments, **options).locations


def write_csv(directory, *lines):
    path = directory / "table.csv"
    path.write_text("\n".join(lines) + "\n", "utf-8")
    return path


def write_workbook(directory, sheets, hidden_sheets=(), merged_ranges=(), extra_cells=()):
    """Write book.xlsx to `directory`. `sheets` maps each sheet name to its rows, as comma-separated strings.

    Each sheet gets `merged_ranges`, such as "A2:A4", and a value in each of `extra_cells`.
    """
    path = directory / "book.xlsx"
    with pd.ExcelWriter(path, engine="xlsxwriter") as writer:
        for name, lines in sheets.items():
            sheet = writer.book.add_worksheet(name)
            for cell_range in merged_ranges:
                sheet.merge_range(cell_range, "")
            for cell in extra_cells:
                sheet.write(cell, "x")
            for row_index, line in enumerate(lines):
                sheet.write_row(row_index, 0, line.split(","))
        for name in hidden_sheets:
            writer.sheets[name].hide()
    return path
