"""`FrameWorksheet` must write the same XML as XlsxWriter's own worksheet."""

import io
import zipfile

import numpy as np
import pandas as pd
import xlsxwriter

from streetsafe.reports.xlsx_worksheet import FrameWorksheet

FRAME = pd.DataFrame(
    {
        "score": [0.1234, np.nan, -1e-9],
        "count": [1, 2, 2**40],
        "rank": pd.array([None, 1, 2], "Int64"),
        "name": ["{=A1}", None, "<街道> & \x01"],
        "share": np.float32([0.1, 0.2, np.nan]),
        "cost": [1200.5, np.nan, 0],
        "ratio": [np.inf, 1, 2],
        "chosen": [True, False, True],
        "tier": pd.Categorical(["low", None, "high"]),
        "mixed": [1, "007", None],
        **{f"column {number}": np.arange(3) / 7 + number for number in range(30)},
    },
    index=[7, 3, 5],
)


def render_sheet_xml(write_cells):
    content = io.BytesIO()
    with xlsxwriter.Workbook(content, {"constant_memory": True}) as workbook:
        sheet = workbook.add_worksheet("table", FrameWorksheet)
        cost_column = FRAME.columns.get_loc("cost")
        sheet.set_column(cost_column, cost_column, 10, workbook.add_format({"num_format": "#,##0.00"}))
        sheet.write_row(0, 0, list(FRAME))
        write_cells(sheet)
    return zipfile.ZipFile(content).read("xl/worksheets/sheet1.xml").decode()


def write_each_cell(sheet):
    for row, values in enumerate(FRAME.astype(object).to_numpy().tolist(), 1):
        for column, value in enumerate(values):
            if not pd.isna(value):
                (sheet.write_string if isinstance(value, str) else sheet.write)(row, column, value)


def test_frame_gives_same_xml_as_single_cells():
    expected_xml = render_sheet_xml(write_each_cell)
    assert '<c r="AN4">' in expected_xml
    assert render_sheet_xml(lambda sheet: sheet.write_frame(1, FRAME, ["cost"])) == expected_xml
