"""Panel that sets the study area and plans the photo sampling points."""

import streamlit as st

from streetsafe.i18n import gettext_noop, tr
from streetsafe.plotting import maps, palette
from streetsafe.spatial.gis_files import GIS_SUFFIXES
from streetsafe.ui import inputs, jobs, map_drawing, map_panel, session, text
from streetsafe.workflows.ingestion import downloads, layer_import, sampling_plan
from streetsafe.workflows.queries import count_layer_features, read_layer
from streetsafe.workflows.studies import Study


def _render_area_selector(study: Study, drawing: map_drawing.MapDrawing) -> bool:
    """Render the area controls, and return whether draw mode is active."""
    input_mode = inputs.select_option(
        tr("Step 1: Choose the area"),
        {
            "name": gettext_noop("Place name"),
            "draw": gettext_noop("Draw on the map"),
            "file": gettext_noop("Boundary file"),
        },
        key=session.make_choice_key("area-way"),
    )
    with text.catch_input_errors():
        if input_mode == "name":
            place_name = st.text_input(
                tr("Place"), placeholder=inputs.format_example("都江堰市, 四川"), key=session.make_key("place")
            )
            if st.button(tr("Search")) and place_name.strip():
                with st.spinner(tr("Searching OpenStreetMap")):
                    sampling_plan.set_area_by_name(study, place_name)
        elif input_mode == "draw":
            vertices = drawing.vertices
            st.caption(
                tr("Click each corner of the area on the map. You have placed {count} so far.", count=len(vertices))
            )
            if st.button(tr("Use this area"), disabled=len(vertices) < 3):
                sampling_plan.set_area_by_vertices(study, [(lon, lat) for lat, lon in vertices])
                drawing.clear()
                st.rerun()
        else:
            file = st.file_uploader(tr("Boundary file"), GIS_SUFFIXES, key=session.make_key("boundary"))
            datum = inputs.select_datum("area-datum")
            encoding = inputs.select_encoding(file)
            if st.button(tr("Use this area"), disabled=not file) and file:
                with inputs.save_temporary_copy(file) as path, encoding.prompt_on_error():
                    layer_import.import_layer(study, "area", path, datum, encoding.name)
    return input_mode == "draw"


def _render_plan_form(study: Study) -> None:
    has_roads = bool(count_layer_features(study, "roads"))
    with st.form("plan", border=False):
        st.caption(tr("Step 2: Plan the points"))
        with st.container(horizontal=True):
            spacing_metres = st.number_input(
                tr("Spacing (m)"), 5, 5000, sampling_plan.DEFAULT_SPACING_METRES, 10, key=session.make_key("spacing")
            )
            point_count = st.number_input(
                tr("Number of points"),
                1,
                500_000,
                522,
                help=tr("The points are spread evenly over the area. The paper used 522 of 45,412 possible points."),
                key=session.make_key("points"),
            )
        help_text = tr(
            "If the study has no roads, the points are placed on a grid. You can add your own roads under “Roads, "
            "districts, people”."
        )
        fetch_roads = st.checkbox(
            tr("Get the roads from OpenStreetMap"),
            not has_roads,
            help=help_text,
            key=session.make_key(f"fetch-roads-{has_roads}"),
        )
        if st.form_submit_button(tr("Plan the points"), type="primary", disabled=jobs.is_running(study, "plan")):
            jobs.start_job(study, "plan", spacing=spacing_metres, count=point_count, fetch_roads=fetch_roads)
    plan = jobs.render_job_panel(study, "plan", sampling_plan.SamplingPlanSummary)
    if plan:
        st.success(
            tr(
                "Streetsafe planned {planned:,} of {possible:,} possible points. No photos have been downloaded for "
                "them yet.",
                planned=plan.planned,
                possible=plan.possible,
            )
        )
        st.caption(tr("If you download from Baidu:") + " " + downloads.format_download_cost(study, "baidu"))


def render_area_panel(study: Study) -> None:
    drawing = map_drawing.get_drawing("area", "polygon")
    left, right = st.columns([2, 3], gap="large")
    with left:
        is_draw_mode = _render_area_selector(study, drawing)
        _render_plan_form(study)
    area = read_layer(study, "area")
    points = session.get_results(study).mappable_photos
    map_layers = [maps.build_point_layer(points, points["score"].isna().to_numpy(int), [palette.FOREGROUND])]
    if len(area):
        map_layers.append(maps.build_outline_layer(area["shape"].to_numpy()))
    with right:
        map_panel.render_map(
            study,
            "area-map",
            map_panel.get_study_bounds(study),
            map_layers,
            drawing=drawing if is_draw_mode else None,
        )
        text.render_legend([(palette.NO_DATA, tr("No photo yet")), (palette.FOREGROUND, tr("Photos"))])
        st.caption(text.escape_markdown(", ".join(area["name"].dropna()[:3])))
