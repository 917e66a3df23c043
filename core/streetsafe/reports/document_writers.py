"""The writer of a `ReportDocument` for each file suffix."""

from streetsafe.reports.docx_writer import render_docx
from streetsafe.reports.html_writer import render_html

DOCUMENT_WRITERS = {".docx": render_docx, ".html": render_html}
