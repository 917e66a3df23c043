import io

import docx
import pytest

from streetsafe.reports.document import BulletListBlock, HeadingBlock, ReportDocument, TableBlock, TableColumn
from streetsafe.reports.docx_writer import render_docx


@pytest.fixture(scope="module")
def word_document():
    blocks = [
        HeadingBlock("Findings"),
        BulletListBlock(["幸福路\x00\x0b<b>"]),
        HeadingBlock("Site", 2),
        TableBlock([TableColumn("Cost")], [["1"]]),
    ]
    return docx.Document(io.BytesIO(render_docx(ReportDocument("Title " * 60, "Date", "Footer", "zh", blocks))))


@pytest.mark.slow
def test_page_size_is_a4(word_document):
    section = word_document.sections[0]
    assert [round(section.page_width.mm), round(section.page_height.mm)] == [210, 297]


def test_headings_and_lists_use_builtin_styles(word_document):
    styles = [paragraph.style.name for paragraph in word_document.paragraphs if paragraph.text]
    assert styles == ["Title", "Subtitle", "Heading 1", "List Bullet", "Heading 2"]


def test_footer_has_page_number_field(word_document):
    assert word_document.sections[0].footer._element.xpath(".//w:fldSimple/@w:instr") == ["PAGE"]


def test_table_header_row_repeats(word_document):
    assert [bool(row._tr.xpath("w:trPr/w:tblHeader")) for row in word_document.tables[0].rows] == [True, False]


def test_east_asian_font_is_default_and_not_overridden(word_document):
    assert word_document.styles.element.xpath("w:docDefaults//w:rFonts/@w:eastAsia") == ["Microsoft YaHei"]
    assert not [paragraph for paragraph in word_document.paragraphs if paragraph.style.element.xpath("w:rPr/w:rFonts")]


def test_control_characters_are_replaced(word_document):
    assert word_document.paragraphs[3].text == "幸福路  <b>"


@pytest.mark.slow
def test_contents_field_links_to_bookmarked_headings():
    blocks = [HeadingBlock("A"), HeadingBlock("B", 2), HeadingBlock("C", 3)]
    document = ReportDocument("Title", "Draft", "Footer", "en", blocks, {"Date": "Today"}, watermark='<"Draft">')
    word_document = docx.Document(io.BytesIO(render_docx(document)))
    body = word_document.element
    assert body.xpath("//w:instrText/text()")[0].split()[0] == "TOC"
    assert body.xpath("//w:hyperlink/@w:anchor") == body.xpath("//w:bookmarkStart/@w:name")[:2]
    field_characters = body.xpath("//w:fldChar/@w:fldCharType")
    assert field_characters.count("begin") == field_characters.count("end")
    assert word_document.sections[0].header._element.xpath(".//@string") == ['<"Draft">']
