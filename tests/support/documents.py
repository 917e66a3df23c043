"""Text and data extraction from generated reports and shared maps."""

import io
import json
import re

import docx
import lxml.html


def extract_docx_texts(content):
    """Return the text of every non-empty paragraph of the DOCX file `content`, including those in tables."""
    paragraphs = docx.Document(io.BytesIO(content)).element.xpath("//w:p")
    return [paragraph.text for paragraph in paragraphs if paragraph.text]


def extract_html_texts(content):
    """Return the text of every heading, paragraph, list item, cell and caption of an HTML report."""
    page = lxml.html.fromstring(content)
    elements = page.xpath("//h1 | //h2 | //h3 | //h4 | //p[not(parent::nav)] | //li | //th | //td | //figcaption")
    return [element.text_content() for element in elements if element.text_content()]


def extract_shared_map_data(content):
    """Return the JSON data embedded in the shared map HTML `content`."""
    return json.loads(re.search(rb'<script id="data"[^>]*>(.*?)</script>', content, re.DOTALL)[1])
