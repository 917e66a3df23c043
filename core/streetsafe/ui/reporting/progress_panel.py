"""The panel that adopts a programme, and shows and reports its progress."""

from datetime import date
from functools import partial

import pandas as pd
import streamlit as st

from streetsafe import i18n
from streetsafe.i18n import gettext_noop, tr
from streetsafe.planning import progress_messages
from streetsafe.planning.baseline import explain_unadoptable
from streetsafe.planning.progress_assessment import ProgressAssessment
from streetsafe.reports.document import TableBlock
from streetsafe.reports.progress import tables
from streetsafe.ui import inputs, session, table_layout, text
from streetsafe.ui.confirmation import render_confirm_button
from streetsafe.ui.planning.programme_cache import get_programme
from streetsafe.ui.reporting import created_files
from streetsafe.ui.reporting.document_panels import select_language
from streetsafe.workflows import edits, queries
from streetsafe.workflows.planning import adoption
from streetsafe.workflows.planning.progress_assessment import assess_progress
from streetsafe.workflows.reporting.progress_report import render_progress_report
from streetsafe.workflows.studies import Study

_FORMATS = {".docx": "Word", ".html": gettext_noop("Web page")}


@st.cache_resource(max_entries=3, show_spinner=False)
def _load_assessment(_study: Study, adopted: date, version: object) -> ProgressAssessment:
    return assess_progress(_study, session.get_results(_study), queries.read_baseline(_study, adopted))


def _get_assessment(study: Study, adopted: date) -> ProgressAssessment:
    revisions = study.get_revisions("baselines", "records", "labels", "settings")
    return _load_assessment(study, adopted, (session.get_problems_version(study), revisions, date.today()))


def _render_table(block: TableBlock) -> None:
    titles = [column.title for column in block.columns]
    table_layout.render_fitted_table(pd.DataFrame(block.rows, columns=titles), height="content")


def _render_adoption_form(study: Study) -> None:
    st.write(
        tr(
            "Once the council has adopted the programme, record it here. Streetsafe keeps today's state as a baseline, "
            "sets targets, and picks untreated streets to compare with."
        )
    )
    if message := explain_unadoptable(get_programme(study)):
        st.info(text.escape_markdown(message))
        session.render_page_link("planning/programme", tr("Programme"))
        return
    with st.container(horizontal=True, vertical_alignment="bottom", width=460):
        adopted = inputs.prompt_date(tr("Date of adoption"), date.today(), session.make_key("adoption-date"))
        is_clicked = st.button(tr("Adopt the programme"), type="primary")
    if is_clicked:
        with st.spinner(tr("Saving the baseline")):
            adoption.adopt_programme(study, session.get_results(study), session.get_stretches(study), adopted)
        st.rerun()


def _render_findings(assessment: ProgressAssessment) -> None:
    st.write(text.escape_markdown(progress_messages.summarise_baseline(assessment.baseline)))
    st.write("\n".join(f"- {text.escape_markdown(item)}" for item in progress_messages.list_findings(assessment)))
    _render_table(tables.build_target_block(assessment))
    if assessment.score_estimate:
        _render_table(tables.build_effect_block(assessment.score_estimate))
    for note in progress_messages.list_progress_notes(assessment):
        st.caption(text.escape_markdown(note))


def _render_file_form(study: Study, assessment: ProgressAssessment) -> None:
    st.write(
        tr(
            "Mark finished work as done on the Audit page. After about a year, photograph all the spots again with "
            "one camera within one month, and add the photos to this study."
        )
    )
    with st.container(horizontal=True, gap="medium"):
        suffix = inputs.select_option(tr("Format"), _FORMATS, key=session.make_choice_key("progress-format"))
        language = select_language("progress")
    panel = f"progress-{assessment.baseline.summary.adopted}"
    with st.container(horizontal=True):
        is_report_requested = st.button(tr("Create the progress report"), type="primary")
        is_route_requested = st.button(tr("List the spots to photograph (GPX)"))
    if is_route_requested:
        with i18n.use_language(language):
            content = adoption.export_spots_gpx(assessment.baseline)
        created_files.store_file(study, panel, f"{study.file_stem}-spots-{language}.gpx", content)
    if is_report_requested:
        with st.spinner(tr("Writing the report")):
            results, stretches = session.get_results(study), session.get_stretches(study)
            content = render_progress_report(study, results, stretches, assessment, suffix, language)
        created_files.store_file(study, panel, f"{study.file_stem}-progress-{language}{suffix}", content)
    created_files.render_files(study, panel)


def render_progress_panel(study: Study) -> None:
    st.subheader(tr("Progress"))
    dates = queries.list_adoption_dates(study)
    if not dates:
        _render_adoption_form(study)
        return
    adopted = dates[-1]
    if len(dates) > 1:
        # The key includes the latest date, so that a new adoption becomes the selected one.
        key = session.make_key(f"adoption-date-{dates[-1]}")
        adopted = st.selectbox(tr("Programme adopted on"), dates[::-1], key=key, width=240)
    assessment = _get_assessment(study, adopted)
    _render_findings(assessment)
    _render_file_form(study, assessment)
    with st.expander(tr("Adopt the next programme, or withdraw this one")):
        render_confirm_button(
            tr("Withdraw the adoption"),
            tr("Delete the baseline of {day} for good? Its progress can no longer be reported.", day=adopted),
            partial(edits.delete_baseline, study, adopted),
            f"withdraw-{adopted}",
        )
        _render_adoption_form(study)
