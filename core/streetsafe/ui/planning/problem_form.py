"""Forms that add a planner's own problem: on a photo, at a map point or along a drawn line."""

from collections.abc import Callable
from functools import partial

import pandas as pd
import streamlit as st

from streetsafe.i18n import tr
from streetsafe.planning.problem_changes import MAX_PROBLEM_METRES, MAX_QUANTITY, ProblemChanges
from streetsafe.planning.problem_locations import compute_midpoints
from streetsafe.planning.problem_states import select_outstanding_problems
from streetsafe.planning.problem_types import AUDIT_ITEMS, SEVERITIES, get_problem_title
from streetsafe.plotting import maps, palette
from streetsafe.ui import inputs, map_drawing, map_panel, session, text
from streetsafe.ui.planning import planning_cache, stretch_base_layer
from streetsafe.workflows.planning import problem_edits
from streetsafe.workflows.planning.planning_tables import format_header
from streetsafe.workflows.planning.problem_list import get_problem_types
from streetsafe.workflows.studies import Study


def render_measurement_fields(key: str, severity: int | None, metres: float | None, quantity: float | None) -> None:
    """Render inputs with these initial values. Their widget keys are `key` followed by "-" and the field name."""
    severity_column, metres_column, quantity_column = st.columns(3)
    titles = {value: tr(title) for value, title in SEVERITIES.items()}
    index = list(titles).index(severity) if severity else None
    severity_key = session.make_choice_key(f"{key}-severity")
    severity_column.selectbox(
        format_header("severity"), titles, index, titles.__getitem__, key=severity_key, placeholder=""
    )
    for column, field, label, value, limit in (
        (metres_column, "metres", format_header("metres"), metres, MAX_PROBLEM_METRES),
        (quantity_column, "quantity", format_header("measured_quantity"), quantity, MAX_QUANTITY),
    ):
        # A number passed as the widget's default value cannot be cleared, so it is set through session state.
        st.session_state.setdefault(session.make_key(f"{key}-{field}"), value)
        column.number_input(label, 0.0, float(limit), None, 1.0, "%g", key=session.make_key(f"{key}-{field}"))


def _render_problem_form(study: Study, name: str, add: Callable[[str, ProblemChanges], object] | None) -> bool:
    """Render the form, call `add` with its condition and fields on submission, and return whether that succeeded."""
    count_key = session.make_key("added-problem-count")
    key = f"{name}-{st.session_state.get(count_key, 0)}"  # A new key empties the form.
    titles = {condition: get_problem_title(condition) for condition in get_problem_types(study)}
    with st.form(session.make_key(key), border=False, enter_to_submit=False), text.catch_input_errors():
        condition_key = session.make_choice_key(f"{name}-condition")
        condition = st.selectbox(format_header("condition"), titles, format_func=titles.__getitem__, key=condition_key)
        render_measurement_fields(key, None, None, None)
        st.caption(tr("These three are optional. Give a quantity in the unit of the problem's measure."))
        st.text_area(format_header("note"), key=session.make_key(f"{key}-note"), height=68)
        if st.form_submit_button(tr("Add the problem"), type="primary", disabled=add is None) and add:
            fields = ("severity", "metres", "quantity", "note")
            add(condition, {field: st.session_state[session.make_key(f"{key}-{field}")] for field in fields})
            st.session_state[count_key] = st.session_state.get(count_key, 0) + 1
            st.toast(tr("The problem was added."), icon=":material/check:")
            return True
    return False


def render_photo_problem_button(study: Study, photo_id: int) -> None:
    """Render a button that opens the form for a problem on the photo `photo_id`."""

    def add_problem(condition: str, changes: ProblemChanges) -> None:
        results, stretches = session.get_results(study), session.get_stretches(study)
        problem_edits.add_photo_problem(study, results, stretches, condition, photo_id, changes)

    key = session.make_key(f"photo-problem-{photo_id}")
    popover = st.popover(tr("Add a problem"), type="tertiary", icon=":material/add:", key=key, on_change="rerun")
    if popover.open:
        with popover, st.container(width=420):
            if _render_problem_form(study, "photo-problem", add_problem):
                st.rerun()


def _render_type_form(study: Study) -> None:
    titles = {item: tr(title) for item, title in AUDIT_ITEMS.items()}
    with st.form(session.make_key("problem-type"), border=False), text.catch_input_errors():
        title = st.text_input(
            tr("Name of the problem type"),
            max_chars=problem_edits.MAX_TITLE_LENGTH,
            key=inputs.get_form_key("problem-type-title"),
        )
        item_key = session.make_choice_key("problem-type-item")
        item = st.selectbox(tr("Item of the audit"), titles, format_func=titles.__getitem__, key=item_key)
        if st.form_submit_button(tr("Save")):
            problem_edits.define_problem_type(study, title, item)
            inputs.reset_form("problem-type-title")
            st.rerun()


def _build_added_problem_layer(study: Study) -> maps.MapLayer:
    problems = planning_cache.get_problems(study)
    added = select_outstanding_problems(problems[problems["source"] == "planner"])
    return maps.build_point_layer(
        compute_midpoints(added["shape"]), pd.Series(0, added.index).to_numpy(), [palette.UNSAFE]
    )


def render_map_problem_form(study: Study) -> None:
    drawing = map_drawing.get_drawing("problem", "polyline")
    vertices = drawing.vertices
    results, stretches = session.get_results(study), session.get_stretches(study)
    add_problem = partial(problem_edits.add_problem, study, results, stretches)
    left, right = st.columns([2, 3], gap="large")
    with left:
        st.caption(
            tr(
                "Click the map once for a point, or several times for a length. To add a problem on a photo, open the "
                "photo on the Map page."
            )
        )
        add_at_vertices = (lambda condition, changes: add_problem(condition, vertices, changes)) if vertices else None
        if _render_problem_form(study, "map-problem", add_at_vertices):
            drawing.clear()
            st.rerun()
        with st.expander(tr("Define a type of your own"), key=session.make_choice_key("define-problem-type")):
            _render_type_form(study)
    legend_entries = [(palette.PHOTOGRAPHED, tr("Stretches with photos")), (palette.UNSAFE, tr("Your problems"))]
    map_layers = [stretch_base_layer.get_base_layer(study), _build_added_problem_layer(study)]
    with right:
        map_panel.render_map(
            study,
            "new-problem-map",
            map_panel.get_photo_bounds(study),
            map_layers,
            drawing=drawing,
            height=480,
            legend=maps.MapLegend(tr("Legend"), legend_entries),
        )
