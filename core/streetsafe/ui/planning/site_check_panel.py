"""The list to check on site, with its downloads and the upload of a filled checklist."""

from functools import partial

import pandas as pd
import streamlit as st

from streetsafe import settings
from streetsafe.i18n import gettext_noop, tr
from streetsafe.planning.evidence import select_site_checks
from streetsafe.tabular import tables
from streetsafe.ui import inputs, session, text
from streetsafe.ui.planning import planning_cache, problem_table
from streetsafe.workflows.planning import site_checks
from streetsafe.workflows.planning.planning_tables import format_header, translate_codes
from streetsafe.workflows.studies import Study

_DOWNLOAD_LABELS = {
    ".xlsx": gettext_noop("Checklist (Excel)"),
    ".docx": gettext_noop("Sheets to print (Word)"),
    ".gpx": gettext_noop("Route (GPX)"),
}


def _render_visits(study: Study, problems: pd.DataFrame) -> None:
    with st.container(horizontal=True, vertical_alignment="bottom"):
        count = st.number_input(
            tr("Problems to visit"),
            1,
            settings.MAX_SITE_VISITS,
            settings.DEFAULT_SITE_VISITS,
            10,
            key=session.make_key("site-visit-count"),
            width=150,
        )
        visits = site_checks.list_site_visits(study, problems, session.get_stretches(study), count)
        for suffix, label in _DOWNLOAD_LABELS.items():
            render_file = partial(site_checks.render_site_check_file, study, session.get_results(study), visits, suffix)
            problem_table.render_download(study, tr(label), f"site-check{suffix}", render_file)
    table = translate_codes(visits[["number", "title", "condition", "metres", "site_check"]])
    st.dataframe(table.rename(columns=format_header), hide_index=True)


def _render_checklist_upload(study: Study) -> None:
    message_key = session.make_key("checklist-imported")
    if message := st.session_state.pop(message_key, None):
        st.success(str(message))
    with text.catch_input_errors():
        file = st.file_uploader(tr("The filled checklist"), tables.TABLE_SUFFIXES, key=session.make_key("checklist"))
        encoding = inputs.select_encoding(file)
        if st.button(tr("Import the findings"), type="primary", disabled=not file) and file:
            results, stretches = session.get_results(study), session.get_stretches(study)
            with inputs.save_temporary_copy(file) as path, encoding.prompt_on_error():
                summary = site_checks.import_checklist(study, results, stretches, path, encoding.name)
                st.session_state[message_key] = summary.format_message()
                st.rerun()


def render_site_check_panel(study: Study) -> None:
    problems = select_site_checks(planning_cache.get_problems(study))
    left, right = st.columns([5, 2], gap="medium")
    with left:
        if problems.empty:
            st.success(tr("No problem needs a check on site."))
        else:
            st.caption(
                tr(
                    "Problems that are not priced until you confirm them: {count:,}. The most urgent are listed, in "
                    "the order of a route.",
                    count=len(problems),
                )
            )
            _render_visits(study, problems)
    with right:
        _render_checklist_upload(study)
