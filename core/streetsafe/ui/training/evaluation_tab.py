"""The Evaluation tab: runs the paper's experiments on the study and displays the model's metrics."""

import streamlit as st

from streetsafe import settings
from streetsafe.i18n import tr
from streetsafe.learning.training_config import TrainingConfig
from streetsafe.ui import inputs, jobs, session, text
from streetsafe.ui.training import evaluation_panel
from streetsafe.workflows.queries import load_active_model
from streetsafe.workflows.studies import Study
from streetsafe.workflows.training import recipes
from streetsafe.workflows.training.model_files import format_model_card


def _render_evaluation_form(study: Study) -> None:
    with (
        st.expander(tr("Run the evaluation"), expanded=not study.settings.evaluation),
        st.form("evaluate", border=False),
    ):
        recipe = recipes.resolve_recipe(
            study, TrainingConfig(inputs.select_variables(), backbone=inputs.prompt_backbone())
        )
        help_text = tr(
            "Enter one Hugging Face model name or folder per line. These models must be downloaded, need the photo "
            "files, and take about one second per photo."
        )
        image_model_lines = st.text_area(
            tr("Image models to compare with"),
            "\n".join(settings.IMAGE_BASELINES),
            help=help_text,
            key=session.make_key("image-models"),
        )
        if st.form_submit_button(tr("Evaluate"), type="primary", disabled=jobs.is_running(study, "evaluate")):
            jobs.start_job(
                study,
                "evaluate",
                recipe=recipe,
                image_models=[name.strip() for name in image_model_lines.splitlines() if name.strip()],
            )


def render_evaluation_tab(study: Study) -> None:
    st.caption(
        tr(
            "Every method is trained and tested on the same groups (folds) of this study's labelled photos. The "
            "numbers in brackets are 95% intervals, which allow for differences between places and between random "
            "seeds."
        )
    )
    with st.expander(tr("About the model in use")):
        text.render_key_value_table(format_model_card(load_active_model(study)))
    evaluation = study.settings.evaluation
    if not evaluation and session.get_labels(study).empty:
        text.stop_page(
            tr(
                "This study has no labels, so the methods cannot be tested. Collect some labels, or choose the Place "
                "Pulse study in the sidebar."
            ),
            "survey/residents?tab=survey",
            tr("Collect labels"),
        )

    _render_evaluation_form(study)
    jobs.render_job_panel(study, "evaluate", type(None))
    if evaluation:
        evaluation_panel.render_evaluation_panel(study, evaluation)
