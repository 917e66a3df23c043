import zipfile

import pytest

from streetsafe.errors import InputError
from streetsafe.tabular.workbooks import MAX_STRAY_CELLS, iter_workbook_sheets
from tests.support.sheets import write_workbook

ODS_CONTENT = """<?xml version="1.0"?>
<office:document-content xmlns:office="urn:oasis:names:tc:opendocument:xmlns:office:1.0"
 xmlns:table="urn:oasis:names:tc:opendocument:xmlns:table:1.0"
 xmlns:text="urn:oasis:names:tc:opendocument:xmlns:text:1.0">
<office:body><office:spreadsheet><table:table table:name="A">\
<table:table-row table:number-rows-repeated="2"><table:table-cell/></table:table-row>\
<table:table-row><table:table-cell table:number-columns-repeated="2"/>\
<table:table-cell table:number-rows-spanned="2" office:value-type="string"><text:p>lamp</text:p></table:table-cell>\
</table:table-row><table:table-row><table:table-cell office:value-type="float" office:value="7"/><table:table-cell/>\
<table:covered-table-cell/></table:table-row></table:table></office:spreadsheet></office:body></office:document-content>"""


def read_rows(path):
    return [row for _, rows in iter_workbook_sheets(path) for row in rows]


@pytest.mark.slow
@pytest.mark.parametrize("cell", ["Z1048576", "XFD1048576", "A900000"])
def test_stray_cell_does_not_extend_sheet(tmp_path, cell):
    assert read_rows(write_workbook(tmp_path, {"A": ["a,b", "1,2"]}, extra_cells=[cell])) == [["a", "b"], ["1", "2"]]


@pytest.mark.slow
def test_distant_block_of_cells_is_not_dropped(tmp_path):
    cells = [f"A{900_000 + offset}" for offset in range(MAX_STRAY_CELLS + 1)]
    with pytest.raises(InputError, match="beginning at A900000"):
        read_rows(write_workbook(tmp_path, {"A": ["a,b", "1,2"]}, extra_cells=cells))


def test_merged_cells_are_read_from_opendocument(tmp_path):
    with zipfile.ZipFile(tmp_path / "book.ods", "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest/>")
        archive.writestr("content.xml", ODS_CONTENT)
    assert read_rows(tmp_path / "book.ods")[2:] == [["", "", "lamp"], ["7", "", "lamp"]]
