"""The Model tab of the Study page."""

import streamlit as st

from streetsafe.ui import text
from streetsafe.ui.inference import segmenter_panel
from streetsafe.ui.ingestion import example_panel
from streetsafe.ui.training import model_panel
from streetsafe.workflows.studies import Study


def render_model_tab(study: Study) -> None:
    left, right = st.columns([3, 2], border=True)
    with left, text.catch_input_errors():
        model_panel.render_model_panel(study)
    with right:
        example_panel.render_if_editable(segmenter_panel.render_segmenter_panel, study)
