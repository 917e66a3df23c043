"""Training form (model type, variables, agent, hyperparameters) and live training curves."""

from typing import cast

import pandas as pd
import streamlit as st

from streetsafe.errors import InputError
from streetsafe.evaluation.label_requirements import select_usable_labels
from streetsafe.i18n import gettext_noop, join_sentences, tr
from streetsafe.jobs.queue import JobStatus
from streetsafe.learning.training_config import AGENTS, TrainingConfig
from streetsafe.plotting import charts
from streetsafe.survey.groups import build_group_label
from streetsafe.ui import chart_panel, inputs, jobs, session, text
from streetsafe.workflows.queries import read_processed_locations
from streetsafe.workflows.studies import Study
from streetsafe.workflows.survey import progress
from streetsafe.workflows.training import recipes
from streetsafe.workflows.training.model_files import BUNDLED_MODEL_TITLES

_CURVE_AXES: dict[str, tuple[str, str, charts.AxisScale]] = {
    "Recovering the reward": (gettext_noop("Steps"), gettext_noop("Log-likelihood of the labels"), "linear"),
    "Learning the policy": (
        gettext_noop("Episodes (logarithmic scale)"),
        gettext_noop("Share of the best possible reward"),
        "log",
    ),
}


def render_training_curves(status: JobStatus) -> None:
    for column, (stage, (x_title, y_title, scale)) in zip(st.columns(2, gap="large"), _CURVE_AXES.items(), strict=True):
        points = status.curves.get(stage)
        if points:
            frame = pd.DataFrame(points, columns=["x", "value"]).assign(series=stage)
            with column:
                chart_panel.render_chart(
                    charts.plot_curves(frame, tr(x_title), tr(y_title), scale=scale, title=tr(stage), height=240)
                )


def _render_settings_form(study: Study) -> None:
    with st.container(border=True):
        help_text = tr(
            "The detailed and the quick model use the exact value of each variable, and the conditions that they see. "
            "The paper's model uses only one bit for each variable: whether it is above or below the threshold."
        )
        kind = inputs.select_option(
            tr("Model type"),
            BUNDLED_MODEL_TITLES,
            default=recipes.get_default_model_kind(study),
            help=help_text,
            key=session.make_choice_key("model-type"),
        )
        variable_names = inputs.select_variables()
        with st.expander(tr("More settings")):
            agent = inputs.select_option(
                tr("Agent"),
                dict(AGENTS.items()),
                help=tr("The algorithm that learns the policy, which chooses the action safe or unsafe."),
                key=session.make_choice_key("agent"),
            )
            from_bundled = st.toggle(
                tr("Start from the bundled model"),
                True,
                help=tr("If you have few labels, this gives much better results than training from scratch."),
                key=session.make_key("from-bundled"),
            )
            groups = progress.list_trainable_groups(study)
            group = st.selectbox(
                tr("Voters"),
                groups,
                None,
                format_func={group: str(build_group_label(group)) for group in groups}.__getitem__,
                placeholder=tr("Everyone"),
                help=tr("Train on the votes of one group only, to learn where that group feels unsafe."),
                key=session.make_choice_key("voters"),
            )
            backbone = inputs.prompt_backbone()
            with st.container(horizontal=True):
                steps = st.number_input(
                    tr("Steps"),
                    10,
                    5000,
                    TrainingConfig.steps,
                    help=tr("The number of gradient steps used to train the reward network."),
                    key=session.make_key("steps"),
                )
                seed = st.number_input(
                    tr("Seed"),
                    0,
                    10**6,
                    0,
                    help=tr(
                        "The seed controls the random choices in training. With the same seed, settings and labels, "
                        "you get the same model."
                    ),
                    key=session.make_key("seed"),
                )
                model_name = st.text_input(tr("Name"), max_chars=80, key=session.make_key("model-name"))
        if st.button(tr("Train a model"), type="primary", disabled=jobs.is_running(study, "train")):
            recipe = TrainingConfig(variable_names, "refined", agent, backbone, from_bundled, group, steps, seed)  # type: ignore[arg-type]
            jobs.start_job(
                study,
                "train",
                recipe=recipes.resolve_recipe(study, recipe, cast(recipes.ModelKind, kind)),
                name=model_name,
            )


def render_train_form(study: Study) -> None:
    """Render the training form or, if the study has too few usable labels, the reason."""
    safe_probabilities = session.get_labels(study)
    try:
        training_labels = select_usable_labels(safe_probabilities, read_processed_locations(study))
    except InputError as error:
        st.info(
            join_sentences(
                text.escape_markdown(str(error)), tr("To try training, choose the Place Pulse study in the sidebar.")
            )
        )
        session.render_page_link("survey/residents?tab=survey", tr("Collect labels"))
    else:
        st.write(
            tr(
                "This study has {count:,} labelled photos, including {safe:,} labelled safe.",
                count=len(training_labels),
                safe=(training_labels > 0.5).sum(),
            )
        )
        _render_settings_form(study)
