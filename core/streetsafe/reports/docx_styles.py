"""Page setup, styles and footer of the Word report.

python-docx has no API for languages, East Asian fonts, borders or fields, so those are written as XML.
"""

import docx
from docx.document import Document as WordDocument
from docx.enum.style import WD_STYLE_TYPE
from docx.enum.text import WD_ALIGN_PARAGRAPH, WD_TAB_ALIGNMENT, WD_TAB_LEADER
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls, qn
from docx.oxml.xmlchemy import BaseOxmlElement
from docx.shared import Mm, Pt, RGBColor
from docx.styles.style import ParagraphStyle

from streetsafe.reports.document import PAGE_HEIGHT_MM, PAGE_MARGIN_MM, PAGE_WIDTH_MM, TEXT_WIDTH_MM

LATIN_FONT = "Arial"
EAST_ASIAN_FONT = "Microsoft YaHei"
"""Bundled with Windows. Other systems substitute their own Chinese font."""
TEXT_COLOUR, MUTED_COLOUR, ACCENT_COLOUR, BORDER_COLOUR = "1C2733", "586572", "17466E", "CCD3DB"
TABLE_STYLE = "Report Table"


def parse_element(xml: str) -> BaseOxmlElement:
    """Parse `xml`, such as `<w:cantSplit/>`, as an element in the WordprocessingML namespace."""
    return parse_xml(f"<w:parent {nsdecls('w')}>{xml}</w:parent>")[0]


def _define_style(
    word_document: WordDocument,
    name: str,
    font_size: float,
    *,
    space_before: float = 0,
    space_after: float = 0,
    colour: str = TEXT_COLOUR,
    bold: bool = False,
) -> ParagraphStyle:
    """Create the paragraph style `name`, or reset its template formatting, and return it. Sizes are in points."""
    if name not in word_document.styles:
        word_document.styles.add_style(name, WD_STYLE_TYPE.PARAGRAPH).base_style = word_document.styles["Normal"]
    style: ParagraphStyle = word_document.styles[name]
    for template_element in style.element.xpath("w:rPr | w:pPr/w:pBdr | w:pPr/w:contextualSpacing | w:pPr/w:tabs"):
        template_element.getparent().remove(template_element)
    style.font.size = Pt(font_size)
    style.font.bold = bold
    style.font.color.rgb = RGBColor.from_string(colour)
    style.paragraph_format.space_before = Pt(space_before)
    style.paragraph_format.space_after = Pt(space_after)
    # Chinese fonts differ in line height. Fixed line spacing gives the same pagination on every system.
    style.paragraph_format.line_spacing = Pt(round(1.4 * font_size, 1))
    return style


def _set_fonts(word_document: WordDocument) -> None:
    defaults = word_document.styles.element.xpath("w:docDefaults/w:rPrDefault/w:rPr")[0]
    latin_attributes = f'w:ascii="{LATIN_FONT}" w:hAnsi="{LATIN_FONT}" w:cs="{LATIN_FONT}"'
    fonts_xml = f'<w:rFonts {latin_attributes} w:eastAsia="{EAST_ASIAN_FONT}"/>'
    defaults.replace(defaults.find(qn("w:rFonts")), parse_element(fonts_xml))
    defaults.replace(defaults.find(qn("w:lang")), parse_element('<w:lang w:val="en-GB" w:eastAsia="zh-CN"/>'))


def _add_paragraph_styles(word_document: WordDocument) -> None:
    _define_style(word_document, "Normal", 10, space_after=6)
    _define_style(word_document, "Title", 21, space_after=2, colour=ACCENT_COLOUR, bold=True)
    _define_style(word_document, "Subtitle", 10, space_after=8, colour=MUTED_COLOUR)
    _define_style(word_document, "Heading 1", 15, space_before=14, space_after=6, colour=ACCENT_COLOUR, bold=True)
    _define_style(word_document, "Heading 2", 13, space_before=10, space_after=4, colour=ACCENT_COLOUR, bold=True)
    _define_style(word_document, "Heading 3", 10.5, space_before=7, space_after=3, bold=True)
    _define_style(word_document, "List Bullet", 10, space_after=4)
    _define_style(word_document, "Caption", 7.5, space_before=1, space_after=4, colour=MUTED_COLOUR)
    _define_style(word_document, "Note", 8, space_before=4, space_after=4, colour=MUTED_COLOUR)
    _define_style(word_document, "Table Text", 8.5, space_before=2, space_after=2)
    _define_style(word_document, "Large Table Text", 10, space_before=3, space_after=3)
    _define_style(word_document, "Table Heading", 8.5, space_before=2, space_after=2, bold=True)
    _define_style(word_document, "Picture", 1).paragraph_format.line_spacing = 1
    footer = _define_style(word_document, "Footer", 8, colour=MUTED_COLOUR)
    footer.paragraph_format.tab_stops.add_tab_stop(Mm(TEXT_WIDTH_MM), WD_TAB_ALIGNMENT.RIGHT)
    caution = _define_style(word_document, "Caution", 10, space_before=6, space_after=6)
    spacing = caution.element.xpath("w:pPr/w:spacing")[0]
    spacing.addprevious(
        parse_element('<w:pBdr><w:left w:val="single" w:sz="18" w:space="6" w:color="E08214"/></w:pBdr>')
    )
    spacing.addprevious(parse_element('<w:shd w:val="clear" w:color="auto" w:fill="FDF4E3"/>'))
    caution.paragraph_format.left_indent = Mm(3)
    caution.paragraph_format.keep_together = True


def _add_front_matter_styles(word_document: WordDocument) -> None:
    title = _define_style(
        word_document, "Cover Title", 26, space_before=150, space_after=14, colour=ACCENT_COLOUR, bold=True
    )
    subtitle = _define_style(word_document, "Cover Text", 14, colour=MUTED_COLOUR)
    title.paragraph_format.alignment = subtitle.paragraph_format.alignment = WD_ALIGN_PARAGRAPH.CENTER
    row_format = _define_style(word_document, "Cover Row", 11, space_after=8).paragraph_format
    row_format.left_indent, row_format.first_line_indent, row_format.right_indent = Mm(60), Mm(-42), Mm(18)
    _define_style(word_document, "TOC Heading", 15, space_after=8, colour=ACCENT_COLOUR, bold=True)
    for level in (1, 2):
        entry_format = _define_style(word_document, f"toc {level}", 10, space_after=3, bold=level == 1).paragraph_format
        entry_format.left_indent = Mm(6 * (level - 1))
        entry_format.tab_stops.add_tab_stop(Mm(TEXT_WIDTH_MM), WD_TAB_ALIGNMENT.RIGHT, WD_TAB_LEADER.DOTS)


def _add_table_style(word_document: WordDocument) -> None:
    style = word_document.styles.add_style(TABLE_STYLE, WD_STYLE_TYPE.TABLE)
    style.base_style = word_document.styles["Normal Table"]
    borders = "".join(
        f'<w:{side} w:val="single" w:sz="4" w:color="{BORDER_COLOUR}"/>' for side in ("top", "bottom", "insideH")
    )
    margins = "".join(f'<w:{side} w:w="70" w:type="dxa"/>' for side in ("left", "right"))
    style.element.append(
        parse_element(
            f"<w:tblPr><w:tblBorders>{borders}</w:tblBorders><w:tblCellMar>{margins}</w:tblCellMar></w:tblPr>"
        )
    )
    shading = '<w:tcPr><w:shd w:val="clear" w:color="auto" w:fill="EAF0F6"/></w:tcPr>'
    style.element.append(parse_element(f'<w:tblStylePr w:type="firstRow">{shading}</w:tblStylePr>'))


def _configure_page(word_document: WordDocument, footer: str) -> None:
    section = word_document.sections[0]
    section.page_width = Mm(PAGE_WIDTH_MM)
    section.page_height = Mm(PAGE_HEIGHT_MM)
    section.left_margin = section.right_margin = section.top_margin = section.bottom_margin = Mm(PAGE_MARGIN_MM)
    section.footer_distance = Mm(10)
    paragraph = section.footer.paragraphs[0]
    paragraph.text = f"{footer}\t"
    paragraph._p.append(parse_element('<w:fldSimple w:instr="PAGE"><w:r><w:t>1</w:t></w:r></w:fldSimple>'))


def _disable_compatibility_mode(word_document: WordDocument) -> None:
    """The template is from Word 2010, so later versions would open it in Compatibility Mode."""
    for setting in word_document.settings.element.xpath("w:compat/w:compatSetting[@w:name='compatibilityMode']"):
        setting.set(qn("w:val"), "15")


def create_blank_document(footer: str) -> WordDocument:
    """Return an empty A4 document, which has `footer` and the page number at the foot of each page."""
    word_document = docx.Document()
    _set_fonts(word_document)
    _add_paragraph_styles(word_document)
    _add_front_matter_styles(word_document)
    _add_table_style(word_document)
    _configure_page(word_document, footer)
    _disable_compatibility_mode(word_document)
    return word_document
