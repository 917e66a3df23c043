"""The cover, the table of contents and the watermark of a Word document.

python-docx has no API for fields, bookmarks or shapes, so those are written as XML.
"""

from xml.sax.saxutils import quoteattr

from docx.document import Document as WordDocument
from docx.shared import Mm
from docx.text.paragraph import Paragraph as WordParagraph

from streetsafe.i18n import translate_message
from streetsafe.reports.document import CONTENTS_TITLE, MAX_CONTENTS_LEVEL, ReportDocument
from streetsafe.reports.docx_styles import EAST_ASIAN_FONT, parse_element
from streetsafe.reports.xml_text import sanitise_xml_text

_WATERMARK_XML = """<w:pict xmlns:v="urn:schemas-microsoft-com:vml" xmlns:o="urn:schemas-microsoft-com:office:office">
<v:shapetype id="_x0000_t136" coordsize="21600,21600" o:spt="136" adj="10800" path="m0,0l21600,0m0,21600l21600,21600e">
<v:path textpathok="t"/><v:textpath on="t" fitshape="t"/></v:shapetype>
<v:shape id="PowerPlusWaterMarkObject1" type="#_x0000_t136" o:allowincell="f" fillcolor="silver" stroked="f"
 style="position:absolute;margin-left:0;margin-top:0;width:360pt;height:150pt;rotation:315;z-index:-251654144;\
mso-position-horizontal:center;mso-position-horizontal-relative:margin;\
mso-position-vertical:center;mso-position-vertical-relative:margin">
<v:fill opacity=".35"/><v:textpath style='font-family:"{font}";font-size:1pt' string={text}/></v:shape></w:pict>"""
"""Word's "Remove Watermark" command recognises the shape by the prefix of its id."""


def _get_bookmark_name(block_index: int) -> str:
    return f"_Toc{block_index:09}"


def add_bookmark(heading: WordParagraph, block_index: int) -> None:
    """Make `heading`, the block at `block_index` of its document, a target for the table of contents."""
    start_xml = f'<w:bookmarkStart w:id="{block_index}" w:name="{_get_bookmark_name(block_index)}"/>'
    heading._p.insert(1, parse_element(start_xml))
    heading._p.append(parse_element(f'<w:bookmarkEnd w:id="{block_index}"/>'))


def _add_field_character(paragraph: WordParagraph, character_type: str) -> None:
    paragraph.add_run()._r.append(parse_element(f'<w:fldChar w:fldCharType="{character_type}"/>'))


def _begin_field(paragraph: WordParagraph, instruction: str) -> None:
    _add_field_character(paragraph, "begin")
    paragraph.add_run()._r.append(parse_element(f'<w:instrText xml:space="preserve"> {instruction} </w:instrText>'))
    _add_field_character(paragraph, "separate")


def add_cover(word_document: WordDocument, document: ReportDocument) -> None:
    """Add a page with the title, the subtitle and the rows of `document.cover`. It has no footer."""
    word_document.sections[0].different_first_page_header_footer = True
    word_document.add_paragraph(sanitise_xml_text(document.title), "Cover Title")
    subtitle = word_document.add_paragraph(sanitise_xml_text(document.subtitle), "Cover Text")
    subtitle.paragraph_format.space_after = Mm(70)
    for label, value in document.cover.items():
        paragraph = word_document.add_paragraph(style="Cover Row")
        paragraph.add_run(sanitise_xml_text(label)).bold = True
        paragraph.add_run("\t" + sanitise_xml_text(value))


def add_contents(word_document: WordDocument, document: ReportDocument) -> None:
    """Add a page with a TOC field that links to the headings.

    Page numbers depend on the reader's layout engine, so they are empty until the field is updated. Word offers that
    when it opens the file.
    """
    title = word_document.add_paragraph(translate_message(CONTENTS_TITLE, document.language), "TOC Heading")
    title.paragraph_format.page_break_before = True
    entries = document.contents
    for entry_index, (block_index, heading) in enumerate(entries):
        paragraph = word_document.add_paragraph(style=f"toc {heading.level}")
        if entry_index == 0:
            _begin_field(paragraph, rf'TOC \o "1-{MAX_CONTENTS_LEVEL}" \h \z')
        link = parse_element(f'<w:hyperlink w:anchor="{_get_bookmark_name(block_index)}"/>')
        link.append(paragraph.add_run(sanitise_xml_text(heading.text))._r)
        paragraph._p.append(link)
        paragraph.add_run("\t")
        _begin_field(paragraph, rf"PAGEREF {_get_bookmark_name(block_index)} \h")
        _add_field_character(paragraph, "end")
        if entry_index == len(entries) - 1:
            _add_field_character(paragraph, "end")
    # The schema fixes the order of the settings.
    compatibility_settings = word_document.settings.element.xpath("w:compat")[0]
    compatibility_settings.addprevious(parse_element('<w:updateFields w:val="true"/>'))


def add_watermark(word_document: WordDocument, text: str) -> None:
    """Print `text` diagonally behind every page but a cover."""
    xml = _WATERMARK_XML.format(font=EAST_ASIAN_FONT, text=quoteattr(sanitise_xml_text(text)))
    word_document.sections[0].header.paragraphs[0].add_run()._r.append(parse_element(xml))
