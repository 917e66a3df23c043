"""Panel that switches a study between the bundled models and downloads the detailed model's network."""

import streamlit as st

from streetsafe.i18n import Message, gettext_noop, join_sentences, tr
from streetsafe.jobs import queue
from streetsafe.learning.model import SafetyModel
from streetsafe.settings import DETAILED_MODEL, QUICK_MODEL
from streetsafe.ui import jobs, session, text
from streetsafe.ui.inference import network_panel
from streetsafe.vision.network_download import DINO
from streetsafe.workflows.edits import store_model
from streetsafe.workflows.queries import load_active_model, load_bundled_model, matches_time_of_day
from streetsafe.workflows.studies import Study
from streetsafe.workflows.training import activation
from streetsafe.workflows.training.model_files import format_model_title

BUTTON_LABELS = {
    DETAILED_MODEL: gettext_noop("Use the detailed model"),
    QUICK_MODEL: gettext_noop("Use the quick model"),
    "paper": gettext_noop("Use the paper's model"),
}


def activate_model(study: Study, model: SafetyModel) -> None:
    """Activate `model`: immediately if the stored features are compatible, otherwise through a background job."""
    activation.require_compatible_model(study, model)
    if activation.needs_inference(study, model):
        queue.start_job(study, "adopt", model=store_model(study, model))
    else:
        activation.activate_model(study, model)


def revert_model(study: Study, from_key: str) -> None:
    """Revert from the model `from_key` to the previous model, immediately or as a job like `activate_model`."""
    previous_model = activation.load_previous_model(study)
    if previous_model and activation.needs_inference(study, previous_model):
        queue.start_job(study, "go_back", from_key=from_key)
    else:
        activation.revert_model(study, from_key)


def render_switch_progress(study: Study) -> None:
    """Render the status of a running or failed model switch job."""
    jobs.render_job_panel(study, "adopt", type(None))
    jobs.render_job_panel(study, "go_back", type(None))


def render_fallback_notice(notes: list[Message]) -> None:
    """Render `notes`, which explain why the quick model is used as a fallback for the detailed model."""
    if notes:
        st.info(text.escape_markdown(join_sentences(*notes)))
        if not jobs.is_running(None, "get_model") and st.button(tr("Get the detailed model"), type="tertiary"):
            session.navigate_to("ingestion/study?tab=model")


def render_model_panel(study: Study) -> None:
    st.subheader(tr("Model"))
    active_model = load_active_model(study)
    st.write(text.escape_markdown(tr("This study uses: {model}", model=format_model_title(active_model))))
    st.caption(
        tr(
            "The detailed model agrees better with people. The quick model is faster and "
            "needs no download. Changing the model changes all scores of the study together, and you can go back."
        )
    )
    render_switch_progress(study)
    with st.container(horizontal=True):
        for name, label in BUTTON_LABELS.items():
            model = load_bundled_model(name)
            is_offered = model.card != active_model.card and matches_time_of_day(study, model)
            if is_offered and st.button(tr(label), disabled=jobs.is_running(study, "adopt")):
                activate_model(study, model)
                st.rerun()
    notice = join_sentences(
        tr("The detailed model is not on this computer yet."), tr("It is a download of 88 MB, made once.")
    )
    network_panel.render_download_prompt(DINO, "get_model", notice, tr("Get the detailed model"))
