"""The editor of the report's cover and of the planner's own text in each section."""

import streamlit as st

from streetsafe.i18n import tr
from streetsafe.reports.report_texts import (
    COVER_FIELDS,
    MAX_COVER_FIELD_LENGTH,
    MAX_SECTION_TEXT_LENGTH,
    SECTION_TITLES,
)
from streetsafe.ui import session, text
from streetsafe.workflows.reporting.report_texts import set_report_text
from streetsafe.workflows.studies import Study


def _get_widget_key(name: str) -> str:
    return session.make_key(f"report-text-{name}")


def _store_text(study: Study, name: str) -> None:
    session.apply_language()
    with text.catch_input_errors():
        set_report_text(study, name, st.session_state[_get_widget_key(name)])


def render_text_editor(study: Study) -> None:
    """Render an input for each cover field and section. A change is stored when its input loses the focus."""
    texts = study.settings.report_texts
    for name in [*COVER_FIELDS, *SECTION_TITLES]:
        # Assigning an unchanged value would discard what is being typed.
        if st.session_state.get(_get_widget_key(name)) != texts.get(name, ""):
            st.session_state[_get_widget_key(name)] = texts.get(name, "")
    with st.expander(tr("The cover and your own text"), key=session.make_choice_key("report-texts"), on_change="rerun"):
        st.caption(tr("What you write here is kept in the study, and is printed in both editions and both languages."))
        for column, (name, title) in zip(st.columns(len(COVER_FIELDS)), COVER_FIELDS.items(), strict=True):
            column.text_input(
                tr(title),
                key=_get_widget_key(name),
                max_chars=MAX_COVER_FIELD_LENGTH,
                on_change=_store_text,
                args=(study, name),
            )
        columns = st.columns(2)
        for index, (name, title) in enumerate(SECTION_TITLES.items()):
            columns[2 * index // (len(SECTION_TITLES) + 1)].text_area(
                tr(title),
                key=_get_widget_key(name),
                max_chars=MAX_SECTION_TEXT_LENGTH,
                on_change=_store_text,
                args=(study, name),
            )
