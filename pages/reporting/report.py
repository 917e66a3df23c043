"""Report page: council report, shared map, and data export for GIS tools and spreadsheets."""

import streamlit as st

from streetsafe.i18n import join_sentences, tr
from streetsafe.scoring.study_results import DISCLAIMER
from streetsafe.ui import notices, session, text
from streetsafe.ui.reporting.document_panels import render_report_panel, render_share_panel, select_edition
from streetsafe.ui.reporting.export_panel import render_export_panel
from streetsafe.ui.reporting.progress_panel import render_progress_panel
from streetsafe.ui.reporting.text_editor import render_text_editor

study = session.get_study()
text.render_heading(
    tr("Report"),
    join_sentences(
        tr("Create a report for the council, a map for a colleague, or a file for a GIS or a spreadsheet."),
        tr(DISCLAIMER),
    ),
)
notices.require_scores(session.get_results(study))
render_text_editor(study)
edition = select_edition()
left, right = st.columns(2, border=True)
with left:
    render_report_panel(study, edition)
with right:
    render_share_panel(study, edition)
with st.container(border=True), text.catch_input_errors():
    render_progress_panel(study)
with st.container(border=True):
    render_export_panel(study)
