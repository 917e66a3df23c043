"""Word writer: renders a document as .docx, with native headings, lists, tables and page numbers."""

import io
from datetime import UTC, datetime
from typing import assert_never

from docx.document import Document as WordDocument
from docx.enum.text import WD_ALIGN_PARAGRAPH
from docx.oxml.ns import qn
from docx.shared import Mm, RGBColor
from docx.table import Table as WordTable
from docx.text.paragraph import Paragraph as WordParagraph

from streetsafe.reports import docx_front_matter
from streetsafe.reports.document import (
    IMAGE_GAP_MM,
    BulletListBlock,
    DocumentBlock,
    HeadingBlock,
    ImageRowBlock,
    LegendBlock,
    ParagraphBlock,
    ReportDocument,
    TableBlock,
)
from streetsafe.reports.docx_styles import TABLE_STYLE, create_blank_document, parse_element
from streetsafe.reports.xml_text import sanitise_xml_text

_PARAGRAPH_STYLES = {"body": "Normal", "note": "Note", "caution": "Caution"}
_MAX_PROPERTY_LENGTH = 255
"""Word's limit for the characters of a file's title."""
_MAX_UNBROKEN_ROWS = 14
"""A table of up to this many rows stays on one page."""


def _add_empty_table(word_document: WordDocument, widths: list[float], style: str | None) -> WordTable:
    """Add and return a table with no rows and fixed column `widths` in millimetres."""
    table = word_document.add_table(0, len(widths), style)
    table.autofit = False
    for column, width in zip(table.columns, widths, strict=True):
        column.width = Mm(width)
    return table


def _add_row(table: WordTable, *, is_header: bool = False) -> list[WordParagraph]:
    """Return the paragraphs of a new row. No page break splits it, and a header is repeated on every page."""
    row = table.add_row()  # type: ignore[no-untyped-call]
    properties = row._tr.get_or_add_trPr()
    properties.append(parse_element("<w:cantSplit/>"))
    if is_header:
        properties.append(parse_element("<w:tblHeader/>"))
    return [cell.paragraphs[0] for cell in row.cells]


def _add_table(word_document: WordDocument, block: TableBlock) -> None:
    table = _add_empty_table(word_document, block.widths, TABLE_STYLE)
    rows = block.rows
    if block.has_header:
        rows = [[column.title for column in block.columns], *rows]
    else:
        table_look = table._tbl.tblPr.find(qn("w:tblLook"))
        table_look.getparent().replace(table_look, parse_element('<w:tblLook w:val="0000" w:firstRow="0"/>'))
    body_style_id = word_document.styles["Large Table Text" if block.is_large else "Table Text"].style_id
    heading_style_id = word_document.styles["Table Heading"].style_id
    for row_index, texts in enumerate(rows):
        is_header = block.has_header and row_index == 0
        is_last = row_index == len(rows) - 1
        cells = _add_row(table, is_header=is_header)
        for cell, text, column in zip(cells, texts, block.columns, strict=True):
            # Setting a style by its name would search all styles again for every cell.
            cell._p.style = heading_style_id if is_header or (is_last and block.has_total) else body_style_id
            cell.add_run(sanitise_xml_text(text))
            if column.numeric:
                cell.alignment = WD_ALIGN_PARAGRAPH.RIGHT
            if is_header or (len(rows) <= _MAX_UNBROKEN_ROWS and not is_last):
                cell.paragraph_format.keep_with_next = True


def _add_images(word_document: WordDocument, block: ImageRowBlock) -> None:
    widths = [width + IMAGE_GAP_MM for width in block.widths]
    widths[-1] -= IMAGE_GAP_MM
    table = _add_empty_table(word_document, widths, None)
    zero_margins_xml = '<w:tblCellMar><w:left w:w="0" w:type="dxa"/><w:right w:w="0" w:type="dxa"/></w:tblCellMar>'
    table._tbl.tblPr.find(qn("w:tblLook")).addprevious(parse_element(zero_margins_xml))
    _add_row(table)
    for cell, image in zip(table.rows[0].cells, block.images, strict=True):
        paragraph = cell.paragraphs[0]
        paragraph.style = "Picture"
        drawing = paragraph.add_run().add_picture(io.BytesIO(image.content), Mm(image.width), Mm(image.height))
        # Without these attributes, LibreOffice adds a margin beside the image.
        drawing._inline.attrib.update(dict.fromkeys(["distT", "distB", "distL", "distR"], "0"))
        drawing._inline.docPr.set("descr", sanitise_xml_text(image.description))
        if image.caption:
            cell.add_paragraph(sanitise_xml_text(image.caption), "Caption").paragraph_format.right_indent = Mm(
                IMAGE_GAP_MM
            )


def _add_legend(word_document: WordDocument, block: LegendBlock) -> None:
    paragraph = word_document.add_paragraph(style="Note")
    for colour, label in block.entries:
        paragraph.add_run("■").font.color.rgb = RGBColor.from_string(colour.removeprefix("#"))
        paragraph.add_run(sanitise_xml_text(f" {label}").replace(" ", "\N{NO-BREAK SPACE}") + "    ")


def _add_block(word_document: WordDocument, block: DocumentBlock, block_index: int) -> None:
    match block:
        case HeadingBlock():
            heading = word_document.add_heading(sanitise_xml_text(block.text), block.level)
            heading.paragraph_format.page_break_before = block.new_page
            docx_front_matter.add_bookmark(heading, block_index)
        case ParagraphBlock():
            word_document.add_paragraph(sanitise_xml_text(block.text), _PARAGRAPH_STYLES[block.style])
        case BulletListBlock():
            for item in block.items:
                word_document.add_paragraph(sanitise_xml_text(item), "List Bullet")
        case TableBlock():
            _add_table(word_document, block)
        case ImageRowBlock():
            _add_images(word_document, block)
        case LegendBlock():
            _add_legend(word_document, block)
        case _:
            assert_never(block)
    if isinstance(block, TableBlock | ImageRowBlock):
        # Word joins two tables that have no paragraph between them, and a table has no space of its own below it.
        word_document.add_paragraph(style="Picture").paragraph_format.space_after = Mm(1)


def render_docx(document: ReportDocument) -> bytes:
    """Return the document as a .docx file."""
    word_document = create_blank_document(sanitise_xml_text(document.footer))
    properties = word_document.core_properties
    properties.title = sanitise_xml_text(document.title)[:_MAX_PROPERTY_LENGTH]
    properties.language = document.language
    properties.author = "Streetsafe"
    properties.comments = ""
    properties.created = properties.modified = datetime.now(UTC)
    if document.cover:
        docx_front_matter.add_cover(word_document, document)
        docx_front_matter.add_contents(word_document, document)
    else:
        word_document.add_heading(sanitise_xml_text(document.title), 0)
        word_document.add_paragraph(sanitise_xml_text(document.subtitle), "Subtitle")
    if document.watermark:
        docx_front_matter.add_watermark(word_document, document.watermark)
    for block_index, block in enumerate(document.blocks):
        _add_block(word_document, block, block_index)
    buffer = io.BytesIO()
    word_document.save(buffer)
    return buffer.getvalue()
