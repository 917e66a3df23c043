"""Panel of one saved walk: map, score profile and lowest-scoring stretch."""

from functools import partial

import pandas as pd
import shapely
import streamlit as st

from streetsafe.i18n import tr
from streetsafe.learning.verdicts import round_score
from streetsafe.planning.problem_states import select_outstanding_problems
from streetsafe.planning.problem_types import get_problem_title
from streetsafe.planning.walk_profiles import Walk, build_profile_table
from streetsafe.plotting import maps, palette, street_charts
from streetsafe.scoring.lowest_scoring_photos import select_least_safe_photos
from streetsafe.scoring.spatial_unit_scores import format_score_summary
from streetsafe.ui import chart_panel, confirmation, map_panel, session, text
from streetsafe.ui.planning import planning_cache
from streetsafe.ui.results import photo_grid, selection
from streetsafe.workflows.edits import delete_walk, set_walk_weighted
from streetsafe.workflows.planning.walks import load_walks
from streetsafe.workflows.studies import Study

PHOTO_COUNT = 4
PHOTO_COLUMN_COUNT = 2


@st.cache_resource(max_entries=3, show_spinner=False)
def _load_walks(_study: Study, version: object) -> list[Walk]:
    return load_walks(_study, session.get_stretches(_study))


def get_walks(study: Study) -> list[Walk]:
    """Return the study's saved walks, cached across sessions."""
    return _load_walks(study, (session.get_scores_version(study), study.get_revisions("walks")))


def _render_walk_map(study: Study, walk: Walk) -> None:
    scale = palette.build_score_scale()
    shapes = walk.profile["shape"].to_numpy()
    endpoints = pd.DataFrame(shapely.get_coordinates(walk.shape)[[0, -1]], columns=["lon", "lat"])
    map_layers = [
        maps.build_shape_layer(shapes, scale.classify_values(walk.profile["score"]), scale.colours),
        maps.build_marker_layer(endpoints, ["A", "B"], [palette.FOREGROUND] * 2),
    ]
    legend = maps.MapLegend(tr("Score"), scale.build_legend(tr("No photo")))
    map_panel.render_map(study, "walk-map", maps.compute_shape_bounds(shapes), map_layers, height=300, legend=legend)


def _render_weakest_stretch(study: Study, stretch: int) -> None:
    stretches = session.get_stretches(study)
    text.render_bold(tr("Weakest stretch: {title}", title=stretches.format_title(stretch)))
    st.caption(format_score_summary(stretches.table.loc[stretch]))
    problems = select_outstanding_problems(planning_cache.get_problems(study)).query("stretch == @stretch")
    text.render_labels(
        [
            (palette.UNSAFE, tr("{problem}, {metres:,.0f} m", problem=get_problem_title(condition), metres=metres))
            for condition, metres in zip(problems["condition"], problems["metres"], strict=True)
        ]
    )
    photos = select_least_safe_photos(session.get_results(study), stretches.get_photo_ids(stretch), PHOTO_COUNT)
    photo_grid.render_photo_grid(
        study,
        photos,
        [tr("Score {score:.2f}", score=round_score(score)) for score in photos["score"]],
        PHOTO_COLUMN_COUNT,
    )
    if st.button(tr("Show on the map"), "weakest-on-map"):
        selection.open_on_map("stretches", stretch)


def _render_walk_actions(study: Study, walk: Walk) -> None:
    label = tr("Give its stretches priority in the programme")
    is_weighted = st.toggle(label, walk.weighted, key=session.make_key(f"weigh-{walk.name}-{walk.weighted}"))
    if is_weighted != walk.weighted:
        set_walk_weighted(study, walk.name, is_weighted)
        st.rerun()
    question = tr('Delete the walk "{name}"?', name=walk.name)
    confirmation.render_confirm_button(
        tr("Delete the walk"), question, partial(delete_walk, study, walk.name), f"delete-walk-{walk.name}"
    )


def render_walk_panel(study: Study, walks: list[Walk]) -> None:
    walks_by_name = {walk.name: walk for walk in walks}
    key = session.make_choice_key("walk")
    if session.make_key("new-walk") in st.session_state:
        st.session_state[key] = st.session_state.pop(session.make_key("new-walk"))
    with st.container(horizontal=True, vertical_alignment="center"):
        walk = walks_by_name[st.selectbox(tr("Walk"), walks_by_name, key=key, label_visibility="collapsed", width=320)]
        _render_walk_actions(study, walk)
    stretches = session.get_stretches(study)
    st.write(text.escape_markdown(walk.format_summary(stretches)))
    left, right = st.columns([3, 2], gap="medium")
    with left:
        chart_panel.render_chart(street_charts.plot_walk_profile(build_profile_table([walk], stretches)))
        _render_walk_map(study, walk)
    if walk.least_safe_stretch_id is not None:
        with right:
            _render_weakest_stretch(study, walk.least_safe_stretch_id)
