"""Survey results: photo ratings and preferences by voter group."""

import numpy as np
import streamlit as st

from streetsafe.i18n import tr
from streetsafe.jobs import queue
from streetsafe.learning.training_config import TrainingConfig
from streetsafe.plotting import charts
from streetsafe.scoring import explanations
from streetsafe.survey.groups import GROUPING_LABELS, MIN_GROUP_VOTERS, build_trait_label
from streetsafe.survey.overview import SurveyOverview
from streetsafe.survey.ratings import RATING_METHOD_LABELS
from streetsafe.survey.vote_ranking import format_disconnected_warnings
from streetsafe.ui import chart_panel, inputs, session, text
from streetsafe.ui.results import photo_grid
from streetsafe.vision.variables import PAPER_VARIABLES
from streetsafe.workflows.edits import set_rating_method
from streetsafe.workflows.studies import Study
from streetsafe.workflows.survey import progress
from streetsafe.workflows.training import recipes


@st.cache_resource(max_entries=3, show_spinner=False)
def _load_overview(_study: Study, version: object) -> SurveyOverview:
    return progress.compute_survey_overview(_study)


def get_overview(study: Study) -> SurveyOverview:
    """Return the survey overview, cached across sessions."""
    return _load_overview(study, session.get_labels_version(study))


def start_training(study: Study, group: str | None) -> None:
    """Start a training job and navigate to the Train page. `group` is "trait=value", or None for all voters."""
    with text.catch_input_errors():
        queue.start_job(
            study,
            "train",
            recipe=recipes.resolve_recipe(study, TrainingConfig(list(PAPER_VARIABLES), group=group)),
            name=None,
        )
        session.navigate_to("training/train?tab=train")


def render_ratings(study: Study) -> None:
    rating_table = get_overview(study).ratings
    if rating_table.empty:
        st.info(tr("There are no votes yet. Start the voting site, or import a table of votes."))
        return
    help_text = tr(
        "The labels are calculated with the method that you choose here. TrueSkill is the method used in the paper, "
        "and is for non-commercial use only."
    )
    method_key = session.make_choice_key("method")
    # The stored method wins over the widget's state, which is outdated if another browser tab changed the method.
    st.session_state[method_key] = study.settings.rating_method
    inputs.select_option(
        tr("Method"),
        RATING_METHOD_LABELS,
        default=None,
        help=help_text,
        key=method_key,
        on_change=lambda: set_rating_method(study, st.session_state[method_key]),
    )
    for warning in format_disconnected_warnings(rating_table):
        st.warning(warning)
    group_sizes = rating_table["group"].value_counts().sort_index()
    group = (
        st.selectbox(
            tr("Group"),
            group_sizes.index[:100],
            format_func=lambda group_id: f"{group_id} ({group_sizes[group_id]})",
            width=200,
            key=session.make_choice_key("connected-group"),
        )
        if len(group_sizes) > 1
        else 1
    )
    rating_table = rating_table[rating_table["group"] == group]
    left, right = st.columns(2, gap="large")
    with left:
        chart_panel.render_chart(charts.plot_histogram(rating_table["rating"], tr("Rating")))
    columns = {
        "name": tr("Name"),
        "rating": tr("Rating"),
        "uncertainty": tr("Uncertainty"),
        "comparisons": tr("Comparisons"),
    }
    right.dataframe(rating_table[list(columns)].round(2), column_config=columns, hide_index=True, height=230)
    st.subheader(tr("From the safest to the least safe"))
    sample_rows = rating_table.iloc[np.unique(np.linspace(0, len(rating_table) - 1, 12).round().astype(int))]
    photo_grid.render_photo_grid(
        study, sample_rows, [f"{row.rating:.2f} ± {row.uncertainty:.2f}" for row in sample_rows.itertuples()], 6
    )


def render_group_preferences(study: Study) -> None:
    trait = inputs.select_option(tr("Group voters by"), GROUPING_LABELS, key=session.make_choice_key("trait"))
    table = progress.compute_group_preferences(study, trait)
    st.caption(
        tr(
            "Groups with fewer than {min_voters} voters are not shown. The lines are 95% intervals, based on the "
            "differences between voters.",
            min_voters=MIN_GROUP_VOTERS,
        )
    )
    if table.empty:
        st.info(tr("No group has enough voters yet. Only votes on measured photos are counted."))
        return
    titles = {value: str(build_trait_label(trait, value)) for value in table["group"]}
    group_sizes = table.groupby("group")["voters"].max()
    frame = table.assign(
        name=table["variable"].map(explanations.get_term_title),
        series=[f"{titles[group_value]} ({group_sizes[group_value]})" for group_value in table["group"]],
    )
    chart_panel.render_chart(
        charts.plot_intervals(frame, tr("How often voters chose the photo with more of this variable as the safer one"))
    )
    with st.container(horizontal=True, vertical_alignment="bottom"):
        value = st.selectbox(
            tr("Choose a group to see where it feels unsafe"),
            titles,
            format_func=titles.__getitem__,
            width=280,
            key=session.make_choice_key(f"group-{trait}"),
        )
        if st.button(tr("Train on this group's votes")):
            start_training(study, f"{trait}={value}")
