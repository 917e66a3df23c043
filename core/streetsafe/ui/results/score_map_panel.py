"""The Scores tab of the Map page: the score map, with a study summary or the selection in a side panel."""

from functools import partial

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from streetsafe.i18n import gettext_noop, join_sentences, tr
from streetsafe.plotting import palette
from streetsafe.plotting.map_filters import MapFilter
from streetsafe.scoring.stretch_scores import RELATIVE_SCORE_NOTE
from streetsafe.scoring.study_findings import format_main_finding
from streetsafe.scoring.study_results import DISCLAIMER
from streetsafe.ui import map_panel, notices, session, text
from streetsafe.ui.results import map_controls, map_layout, map_view, selection_card, selection_overlay, thumbnail_list
from streetsafe.ui.results.map_controls import MapViewOptions
from streetsafe.ui.results.map_view import MapViewData
from streetsafe.ui.results.selection import MAP_PAGE_SELECTION
from streetsafe.workflows.studies import Study

LEAST_SAFE_TITLES = {
    "stretches": gettext_noop("Stretches that feel least safe"),
    "photos": gettext_noop("Photos that feel least safe"),
}
AREA_LIST_TITLE = gettext_noop("Areas that feel least safe")


def _reset_selection_and_filters() -> None:
    MAP_PAGE_SELECTION.clear()
    map_controls.clear_filters()


def _get_stretch_colour(view: MapViewOptions, view_data: MapViewData, stretch: int) -> str | None:
    is_drawn = view.level == "stretches" and stretch in view_data.table.index
    return view_data.colouring.scale.get_colour(view_data.colouring.classes[stretch]) if is_drawn else None


def _render_filter_summary(view_data: MapViewData) -> None:
    heading = map_controls.get_photo_filter_heading()
    if heading:
        st.header(text.escape_markdown(heading), anchor=False)
    with st.container(horizontal=True, vertical_alignment="center"):
        st.write(tr("The map shows {count:,} of {total:,}.", count=len(view_data.table), total=view_data.total_count))
        st.button(tr("Clear the filters"), on_click=map_controls.clear_filters, icon=":material/filter_alt_off:")


def _render_findings(study: Study) -> None:
    results = session.get_results(study)
    if finding := format_main_finding(session.get_stretches(study)):
        st.header(finding, anchor=False)
    scored_count = len(results.scored_photos)
    unlocated_count = int(results.scored_photos["lat"].isna().sum())
    st.caption(tr("Scored photos: {scored:,}", scored=scored_count), help=tr(RELATIVE_SCORE_NOTE))
    text.render_stacked_bar(
        [(palette.VERDICT_COLOURS[name], count) for name, count in results.verdict_counts.items() if count]
    )
    text.render_metrics(results.format_verdict_counts())
    if unlocated_count:
        st.caption(tr("Not on the map, because they have no position: {unlocated:,}.", unlocated=unlocated_count))
    outlier_count = map_panel.count_outliers(study)
    if outlier_count:
        st.caption(tr("Photos that lie far from the rest: {strays:,}. Zoom out to see them.", strays=outlier_count))


def _render_study_summary(study: Study) -> None:
    results = session.get_results(study)
    if not results.scored_photos.empty:
        _render_findings(study)
    notices.render_study_notices(study, results)


def _render_least_safe_list(study: Study, view: MapViewOptions, view_data: MapViewData) -> None:
    st.subheader(tr(LEAST_SAFE_TITLES.get(view.level, AREA_LIST_TITLE)), anchor=False)
    stretches = session.get_stretches(study)
    if view.level == "stretches" and not stretches.can_rank:
        st.caption(stretches.format_rank_note())
    thumbnail_list.render_thumbnail_list(
        study,
        view_data.least_safe_rows,
        partial(MAP_PAGE_SELECTION.select_item, preferred_photo_ids=view_data.matching_photo_ids),
    )
    st.caption(join_sentences(tr(DISCLAIMER), tr(RELATIVE_SCORE_NOTE)))


def render_score_map(study: Study, toolbar: DeltaGenerator) -> None:
    """Render the map and its side panel, and add the map's controls to `toolbar`."""
    with toolbar:
        map_controls.render_street_search(study, partial(MAP_PAGE_SELECTION.select_item, "street"))
        view = map_controls.render_map_controls(study, session.get_results(study))
    view_data = map_view.get_view_data(study, view)
    selected_item = MAP_PAGE_SELECTION.bind_to_address()
    selection_layers = selection_overlay.build_selection_layers(
        study, selected_item, partial(_get_stretch_colour, view, view_data)
    )
    map_pane, side_panel = map_layout.create_panes(selected_item.level if selected_item else "summary")
    with map_pane:
        map_panel.render_map(
            study,
            "map",
            map_panel.get_photo_bounds(study),
            [*view_data.map_layers, *selection_layers],
            partial(
                MAP_PAGE_SELECTION.select_nearest, view.aggregation_level, view_data.table, view_data.matching_photo_ids
            ),
            "stretch",
            legend=view_data.legend,
            on_home=_reset_selection_and_filters,
        )
    with side_panel:
        if selected_item:
            selection_card.render_selection_card(
                study, selected_item, MAP_PAGE_SELECTION, photo_first=view.level == "photos"
            )
        else:
            if view.filter == MapFilter():
                _render_study_summary(study)
            else:
                _render_filter_summary(view_data)
            if view_data.least_safe_rows:
                _render_least_safe_list(study, view, view_data)
