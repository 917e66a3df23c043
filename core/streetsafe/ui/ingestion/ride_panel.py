"""Ride planning panel: stretches without recent photos, as a map, a table and a GPX download."""

from datetime import date

import numpy as np
import pandas as pd
import streamlit as st

from streetsafe.i18n import current_language, join_sentences, tr
from streetsafe.planning.coverage_gaps import GAP_REASON_TITLES, NO_ROADS_MESSAGE, CoverageGaps
from streetsafe.plotting import maps, palette
from streetsafe.ui import jobs, map_panel, session
from streetsafe.ui.ingestion import example_panel
from streetsafe.workflows.ingestion import coverage_gaps
from streetsafe.workflows.ingestion.coverage_gaps import export_gaps_gpx
from streetsafe.workflows.queries import count_layer_features
from streetsafe.workflows.studies import Study

REASON_COLOURS = {"no_photo": palette.SERIES_COLOURS[3], "old_photos": palette.SERIES_COLOURS[1]}
COVERED_COLOUR = palette.SERIES_COLOURS[2]


@st.cache_resource(max_entries=3, show_spinner=False)
def _load_coverage(
    _study: Study, max_age_years: float, today: date, version: object
) -> tuple[CoverageGaps, maps.MapLayer, maps.Bounds]:
    coverage = coverage_gaps.find_coverage_gaps(
        _study, session.get_results(_study), session.get_stretches(_study), max_age_years, today
    )
    shapes = np.concatenate([coverage.table["shape"], coverage.covered_shapes])
    classes = np.append(
        pd.Index(REASON_COLOURS).get_indexer(coverage.table["reason"]),
        [len(REASON_COLOURS)] * len(coverage.covered_shapes),
    )
    return (
        coverage,
        maps.build_shape_layer(shapes, classes.astype(int), [*REASON_COLOURS.values(), COVERED_COLOUR]),
        maps.compute_shape_bounds(shapes),
    )


def _render_roads_prompt(study: Study) -> None:
    st.info(join_sentences(tr(NO_ROADS_MESSAGE), tr("You can also ride without this list, and import the video.")))
    with st.container(horizontal=True):
        if st.button(tr("Get the roads from OpenStreetMap"), type="primary", disabled=jobs.is_running(study, "roads")):
            jobs.start_job(study, "roads")
        if st.button(tr("Add a file of roads")):
            session.navigate_to("ingestion/study?tab=layers")
    jobs.render_job_panel(study, "roads", int)


def _render_stretch_table(coverage: CoverageGaps, key: str) -> int | None:
    """Render the stretch table, and return the index of the selected row, or None."""
    table = coverage.table
    display_columns = {
        tr("Stretch"): table["name"],
        tr("Metres"): table["length_m"].round().astype(int),
        tr("Latest photo"): table["latest"].fillna(tr(GAP_REASON_TITLES["no_photo"])),
    }
    rows = st.dataframe(
        pd.DataFrame(display_columns),
        hide_index=True,
        height=330,
        on_select="rerun",
        selection_mode="single-row",
        key=key,
    )["selection"]["rows"]
    return rows[0] if rows and rows[0] < len(table) else None


def _render_filming_help() -> None:
    with st.expander(tr("How to film the streets"), key=session.make_choice_key("how-to-ride")):
        st.write(
            tr(
                "Fix a phone or a camera to your bicycle or car, level and looking straight ahead, and film by "
                "daylight at normal speed. Unless the camera has GPS, record a GPX track with an app on your phone "
                "at the same time. Then import the clips and the track under “My own photos”. The guide's page "
                "“Video” lists suitable apps."
            )
        )


def render_ride_panel(study: Study) -> None:
    if not count_layer_features(study, "roads"):
        example_panel.render_if_editable(_render_roads_prompt, study)
        _render_filming_help()
        return
    left, right = st.columns([3, 2])
    max_age_years = right.number_input(
        tr("A photo is old after (years)"),
        0.0,
        100.0,
        coverage_gaps.DEFAULT_MAX_AGE_YEARS,
        1.0,
        "%g",
        key=session.make_key("old-after"),
    )
    coverage, map_layer, bounds = _load_coverage(
        study, max_age_years, date.today(), (session.get_scores_version(study), current_language.get())
    )
    map_layers = [map_layer]
    with right:
        st.write(str(coverage.format_headline()))
        for note in coverage.notes:
            st.caption(str(note))
        if len(coverage.table):
            st.download_button(
                tr("Download as GPX for a phone"),
                lambda: export_gaps_gpx(coverage),
                f"{study.file_stem}-to-ride.gpx",
                "application/gpx+xml",
                on_click="ignore",
                type="primary",
                icon=":material/download:",
            )
            selected_index = _render_stretch_table(coverage, session.make_key(f"to-ride-{max_age_years}"))
            if selected_index is not None:
                shape = coverage.table["shape"].to_numpy()[[selected_index]]
                map_layers += [
                    maps.build_highlight_layer(shape),
                    maps.build_viewport_request(shape[0].bounds, selected_index + 1),
                ]
    with left:
        reasons = [(colour, tr(GAP_REASON_TITLES[reason])) for reason, colour in REASON_COLOURS.items()]
        legend = [*reasons, (COVERED_COLOUR, tr("Has a recent photo"))]
        map_panel.render_map(
            study, "to-ride-map", bounds, map_layers, legend=maps.MapLegend(tr("Latest photo"), legend)
        )
    _render_filming_help()
