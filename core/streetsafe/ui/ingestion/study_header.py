"""Title of the Study page, with the form that creates a study."""

import streamlit as st

from streetsafe.i18n import tr
from streetsafe.study_titles import format_study_title
from streetsafe.ui import inputs, session, text
from streetsafe.workflows.ingestion import study_creation
from streetsafe.workflows.studies import MAX_NAME_LENGTH, Study


def _render_creation_form() -> None:
    form_key = inputs.get_form_key("new-study")
    with st.popover(tr("New study"), icon=":material/add:", key=f"{form_key}-popover"), text.catch_input_errors():
        with st.form(f"{form_key}-form", border=False, width=340):
            st.caption(
                tr(
                    "A study holds the photos, votes and models for one place. If your photos already have "
                    "positions, you only need to give the study a name."
                )
            )
            study_name = st.text_input(tr("Name of a new study"), max_chars=MAX_NAME_LENGTH, key=form_key)
            is_submitted = st.form_submit_button(tr("Create"), type="primary")
        if is_submitted:
            new_study = study_creation.create_study(study_name)
            inputs.reset_form("new-study")
            session.navigate_to("ingestion/study?tab=photos", new_study)


def render_study_header(study: Study) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        st.title(text.escape_markdown(format_study_title(study.name)), width="stretch")
        _render_creation_form()
