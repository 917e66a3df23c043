"""Prompts for import decisions that need user input, with a map of the affected locations."""

from collections.abc import Callable

import numpy as np
import pandas as pd
import streamlit as st

from streetsafe.errors import NO_ANSWERS, AnswerRequiredError, Answers, UserQuestion
from streetsafe.i18n import join_sentences, tr
from streetsafe.plotting import maps, palette
from streetsafe.ui import map_panel, session, text
from streetsafe.workflows.studies import Study


def _render_location_map(study: Study, points: pd.DataFrame, key: str) -> None:
    existing_points = session.get_results(study).mappable_photos
    bounding_boxes = np.array([maps.compute_point_bounds(points), map_panel.get_study_bounds(study)])
    west, south = bounding_boxes[:, :2].min(axis=0).tolist()
    east, north = bounding_boxes[:, 2:].max(axis=0).tolist()
    map_layers = [
        maps.build_point_layer(existing_points, np.zeros(len(existing_points), int), [palette.FOREGROUND]),
        maps.build_point_layer(points, np.zeros(len(points), int), [palette.UNSAFE]),
        maps.build_ring_layer(*points.iloc[0]),
    ]
    map_panel.render_map(study, f"question-{key}", (west, south, east, north), map_layers, height=300)
    text.render_legend([(palette.FOREGROUND, tr("Already in the study")), (palette.UNSAFE, tr("New positions"))])


def render_question(
    study: Study | None, question: UserQuestion, key: str, on_cancel: Callable[[], None] | None
) -> str | None:
    """Render `question`, and return the option clicked in this run, or None. `on_cancel` adds a button."""
    st.warning(text.escape_markdown(join_sentences(question.text, tr("Nothing has been changed yet."))))
    if study and question.points:
        _render_location_map(study, pd.DataFrame(question.points, columns=["lat", "lon"]), key)
    with st.container(horizontal=True):
        options = question.options.items()
        clicked_options = [
            option for option, label in options if st.button(text.escape_markdown(label), f"answer-{key}-{option}")
        ]
        if on_cancel:
            st.button(tr("Cancel"), f"no-answer-{key}", on_click=on_cancel, type="primary")
    return clicked_options[0] if clicked_options else None


def run_with_prompts[T](study: Study, key: str, operation: Callable[[Answers], T], *, start: bool) -> T | None:
    """Run the short `operation` when `start` is true, and again after each answer. Return its result, or None.

    Call this on every rerun. `key` must change with the input of `operation`, so that stale answers are not reused.
    """
    pending_key = session.make_key(f"asked-{key}")
    answers = NO_ANSWERS
    if not start:
        if pending_key not in st.session_state:
            return None
        question, previous_answers = st.session_state[pending_key]
        placeholder = st.empty()
        with placeholder.container():
            option = render_question(study, question, key, lambda: st.session_state.pop(pending_key, None))
        if option is None:
            return None
        placeholder.empty()
        answers = {**previous_answers, question.topic: option}
    st.session_state.pop(pending_key, None)
    try:
        return operation(answers)
    except AnswerRequiredError as error:
        st.session_state[pending_key] = (error.question, answers)
        st.rerun()
