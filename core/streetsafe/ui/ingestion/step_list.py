"""Checklist of a study's workflow steps, each linked to its page."""

import streamlit as st

from streetsafe.i18n import tr
from streetsafe.ui import session
from streetsafe.workflows.planning.checklist import CHECKLIST_STEPS, get_next_step, get_step_completion
from streetsafe.workflows.studies import Study, is_example

_STEP_DESTINATIONS = {
    "photos": "ingestion/study?tab=photos",
    "scores": "ingestion/study?tab=photos",
    "positions": "ingestion/study?tab=review&section=locate",
    "roads": "ingestion/study?tab=layers",
    "problems": "planning/audit",
    "costs": "planning/programme?tab=rules",
    "report": "reporting/report",
}


def render_step_list(study: Study) -> None:
    if is_example(study):
        st.caption(tr("This study is an example. Next: add your own photos, which go into a new study."))
        return
    results = session.get_results(study)
    step_completion = get_step_completion(study, results)
    upcoming_step = get_next_step(step_completion)
    # A night study gets its scores from a survey.
    destinations = _STEP_DESTINATIONS | ({"scores": "survey/residents?tab=survey"} if results.lacks_night_model else {})
    with st.container(horizontal=True, vertical_alignment="center", key="steps"):
        for step, title in CHECKLIST_STEPS.items():
            if step == upcoming_step:
                is_clicked = st.button(tr("Next: {step}", step=tr(title)), f"step-{step}", type="primary")
            else:
                icon = ":material/check_circle:" if step_completion[step] else ":material/radio_button_unchecked:"
                is_clicked = st.button(tr(title), f"step-{step}", type="tertiary", icon=icon)
            if is_clicked:
                session.navigate_to(destinations[step])
