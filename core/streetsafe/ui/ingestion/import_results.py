"""Result summaries of import and download jobs."""

from collections.abc import Collection

import pandas as pd
import streamlit as st

from streetsafe.i18n import Message, join_sentences, tr
from streetsafe.ui import jobs, session, table_layout, table_preview, text
from streetsafe.workflows.ingestion import downloads
from streetsafe.workflows.ingestion.import_summary import ImportSummary
from streetsafe.workflows.studies import Study


def render_import_summary(summary: ImportSummary, excluded_notes: Collection[Message] = ()) -> None:
    """Render the headline, notes and rejected files of `summary`, omitting the notes in `excluded_notes`."""
    st.success(summary.format_headline())
    for note in summary.notes:
        if note not in excluded_notes:
            st.caption(text.escape_markdown(note))
    for preview in summary.previews:
        with st.expander(text.escape_markdown(tr("How {name} was read", name=preview.name))):
            table_preview.render_preview(preview)
    rows = [(name, tr("Set aside"), tr(reason)) for name, reason in summary.set_aside.items()]
    rows += [(name, tr("Not imported"), reason) for name, reason in summary.format_refusals().items()]
    if rows:
        table_layout.render_fitted_table(
            pd.DataFrame(rows, columns=[tr("Name"), tr("Result"), tr("Reason")]),
            height=text.compute_table_height(len(rows)),
        )


def render_job_results(study: Study) -> None:
    import_result = jobs.render_job_panel(study, "import", ImportSummary)
    download_result = jobs.render_job_panel(study, "download", downloads.DownloadSummary)
    if import_result:
        render_import_summary(import_result, session.get_results(study).get_camera_advice())
    if download_result:
        (st.warning if download_result.waiting else st.success)(download_result.format_headline())
        if download_result.stopped:
            resume_hint = tr(
                "Start the download again to continue. Photos that you already have will not be requested again."
            )
            st.error(join_sentences(text.escape_markdown(download_result.stopped), resume_hint))
        for note in download_result.notes:
            st.caption(text.escape_markdown(note))
    if import_result or download_result:
        with st.container(horizontal=True, vertical_alignment="center"):
            session.render_page_link("results/map", tr("See the map"))
            session.render_page_link("reporting/report", tr("Create the report"))
            if st.button(tr("Dismiss"), type="tertiary"):
                jobs.clear_job(study, "import" if import_result else "download")
                st.rerun()
