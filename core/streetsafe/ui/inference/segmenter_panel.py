"""Form that selects a study's segmentation network."""

import streamlit as st

from streetsafe.i18n import tr
from streetsafe.ui import jobs, session
from streetsafe.workflows.inference.analysis import InferenceSummary
from streetsafe.workflows.studies import Study


def render_segmenter_panel(study: Study) -> None:
    st.subheader(tr("Segmenter"))
    help_text = tr(
        "The segmenter is the network that divides a photo into road, greenery, sky and other parts. You can use "
        "any SegFormer trained on Cityscapes or ADE20K, such as "
        "nvidia/segformer-b2-finetuned-cityscapes-1024-1024."
    )
    segmenter_name = st.text_input(
        tr("Hugging Face model name, or a folder"),
        study.settings.segmenter or "",
        placeholder=tr("The bundled segmenter"),
        help=help_text,
        key=session.make_key(f"segmenter-{study.settings.segmenter}"),
    )
    if st.button(tr("Use it and measure again"), disabled=jobs.is_running(study, "analyse")):
        jobs.start_job(study, "analyse", segmenter=segmenter_name.strip().strip('"') or None)
    jobs.render_job_panel(study, "analyse", InferenceSummary)
