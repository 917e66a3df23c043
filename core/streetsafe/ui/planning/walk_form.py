"""Form that creates a walk, either drawn on the map or imported from a track or GIS file."""

import streamlit as st

from streetsafe.errors import Answers
from streetsafe.i18n import gettext_noop, tr
from streetsafe.plotting import maps, palette
from streetsafe.spatial.walk_routes import MAX_WALK_NAME_LENGTH, WALK_FILE_SUFFIXES, build_route, compute_route_length
from streetsafe.ui import inputs, map_drawing, map_panel, questions, session, text
from streetsafe.ui.map_drawing import MapDrawing
from streetsafe.ui.planning import stretch_base_layer
from streetsafe.workflows.ingestion import walk_import
from streetsafe.workflows.studies import Study


def _finish_save(name: str, drawing: MapDrawing) -> None:
    drawing.clear()
    st.session_state[session.make_key("new-walk")] = name
    st.rerun()


def _render_draw_controls(study: Study, name: str, drawing: MapDrawing) -> None:
    st.caption(
        tr("Click the map at the start, at each turn and at the end. The walk runs straight between your clicks.")
    )
    vertices = drawing.vertices
    if len(vertices) > 1:
        st.text(tr("Length: {metres:,.0f} m", metres=compute_route_length(build_route(vertices))))
    if st.button(tr("Save the walk"), "save-walk", type="primary", disabled=len(vertices) < 2):
        _finish_save(walk_import.save_drawn_walk(study, name, vertices), drawing)


def _render_file_import(study: Study, name: str, drawing: MapDrawing) -> None:
    file = st.file_uploader(
        tr("A track (GPX, TCX, FIT or KML), or a GIS file of lines"), WALK_FILE_SUFFIXES, key="walk-file"
    )
    datum = inputs.select_datum("walk-datum")
    encoding = inputs.select_encoding(file)
    is_submitted = st.button(tr("Import the walk"), "import-walk", type="primary", disabled=not file)
    if file:

        def run_import(answers: Answers) -> list[str] | None:
            with inputs.save_temporary_copy(file) as path, encoding.prompt_on_error():
                return walk_import.import_walks(study, path, datum, encoding.name, name.strip(), answers)

        names = questions.run_with_prompts(study, f"{file.file_id}-{datum}", run_import, start=is_submitted)
        if names:
            _finish_save(names[0], drawing)


def render_walk_form(study: Study) -> None:
    drawing = map_drawing.get_drawing("walk", "polyline")
    left, right = st.columns([2, 3], gap="large")
    with left, text.catch_input_errors():
        input_modes = {"draw": gettext_noop("Draw on the map"), "file": gettext_noop("Import a file")}
        is_draw_mode = (
            inputs.select_option(
                tr("How to add a walk"),
                input_modes,
                key=session.make_choice_key("walk-way"),
                label_visibility="collapsed",
            )
            == "draw"
        )
        name = st.text_input(tr("Name of the walk"), max_chars=MAX_WALK_NAME_LENGTH, key=session.make_key("walk-name"))
        (_render_draw_controls if is_draw_mode else _render_file_import)(study, name, drawing)
    with right:
        map_panel.render_map(
            study,
            "new-walk-map",
            map_panel.get_photo_bounds(study),
            [stretch_base_layer.get_base_layer(study)],
            drawing=drawing if is_draw_mode else None,
            height=480,
            legend=maps.MapLegend(tr("Legend"), [(palette.PHOTOGRAPHED, tr("Stretches with photos"))]),
        )
