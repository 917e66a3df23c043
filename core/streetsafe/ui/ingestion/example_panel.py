"""Write guard for example studies, with controls to copy or reset an example."""

from collections.abc import Callable
from functools import partial

import streamlit as st

from streetsafe.errors import ReadOnlyExampleError
from streetsafe.i18n import tr
from streetsafe.study_titles import format_study_title
from streetsafe.ui import confirmation, session, text
from streetsafe.workflows.ingestion import study_creation
from streetsafe.workflows.studies import Study, is_example
from streetsafe.workflows.study_lifecycle import reset_example


def _reset_selected_example(study: Study) -> None:
    session.select_study(reset_example(study))


def render_example_actions(study: Study) -> None:
    """Render the buttons that copy and reset the example `study`."""
    with st.container(horizontal=True), text.catch_input_errors():
        if st.button(tr("Make my own copy"), icon=":material/content_copy:"):
            session.switch_study(study_creation.copy_example_study(study))
        question = tr(
            "Reset the example {name}? Everything that you have added or decided in it moves to the recycle bin.",
            name=format_study_title(study.name),
        )
        reset = partial(_reset_selected_example, study)
        confirmation.render_confirm_button(
            tr("Reset the example"), question, reset, session.make_key("reset"), icon=":material/undo:"
        )


def render_if_editable(render_form: Callable[[Study], None], study: Study) -> None:
    """Call `render_form` for a user study. For an example study, render a notice and the copy and reset buttons."""
    if is_example(study):
        st.info(text.escape_markdown(str(ReadOnlyExampleError(study.name))))
        render_example_actions(study)
    else:
        render_form(study)
