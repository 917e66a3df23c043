"""Sections of the Gallery page: photos by score, by condition and by text search."""

from collections.abc import Callable
from functools import partial
from typing import Any

import pandas as pd
import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from streetsafe.i18n import gettext_noop, tr
from streetsafe.plotting import maps, palette
from streetsafe.scoring import photo_search
from streetsafe.scoring.explanations import get_term_title
from streetsafe.scoring.study_results import StudyResults
from streetsafe.spatial import spatial_units
from streetsafe.ui import address, inputs, map_panel, session, tabs, text
from streetsafe.ui.inference import inspection_panel, network_panel
from streetsafe.ui.results import contact_sheet, selection, teaching_panel
from streetsafe.vision.network_download import SIGLIP, has_network
from streetsafe.workflows.queries import has_photo_files
from streetsafe.workflows.studies import Study


def _render_sheet(
    study: Study, photo_ids: pd.Index, name: str, probabilities: pd.Series | None = None, **options: Any
) -> None:
    render_control = teaching_panel.create_marking_control(study)
    contact_sheet.render_contact_sheet(study, photo_ids, name, probabilities, render_control=render_control, **options)


def _render_matches(
    study: Study, photo_ids: pd.Index, heading: str, name: str, probabilities: pd.Series | None = None
) -> None:
    results = session.get_results(study)
    located_photos = results.mappable_photos.loc[
        results.mappable_photos.index.intersection(photo_ids), ["lat", "lon", "score"]
    ]
    if located_photos.empty:
        _render_sheet(study, photo_ids, name, probabilities)
        return
    left, right = st.columns([2, 1])
    with right:
        scale = palette.build_score_scale()
        map_panel.render_map(
            study,
            "gallery-map",
            map_panel.get_photo_bounds(study),
            [maps.build_point_layer(located_photos, scale.classify_values(located_photos["score"]), scale.colours)],
            lambda lat, lon: st.session_state.update(
                clicked_match=spatial_units.find_nearest_row(located_photos, lat, lon)
            ),
            height=400,
        )
        if "clicked_match" in st.session_state:
            selection.open_on_map("photos", st.session_state.pop("clicked_match"))
        if st.button(tr("Open these on the Map page"), icon=":material/map:", width="stretch"):
            selection.open_photos_on_map(located_photos.index, heading)
        text.render_legend(scale.build_legend())
    with left:
        _render_sheet(study, photo_ids, name, probabilities, column_count=4)


def _render_score_section(controls: DeltaGenerator, study: Study) -> None:
    results = session.get_results(study)
    orders = {"worst": gettext_noop("Least safe first"), "best": gettext_noop("Safest first")}
    key = session.make_choice_key("gallery-order")
    address.bind_choice("order", key, orders, "worst")
    with controls:
        order = inputs.select_option(tr("Order"), orders, default=None, key=key, persist_state="session")
    matches = photo_search.sort_by_score(results, safest_first=order == "best")
    _render_sheet(study, matches.index, order)


def _render_condition_matches(study: Study, condition: str) -> None:
    results = session.get_results(study)
    matches = photo_search.search_by_condition(results, condition)
    if matches.empty:
        st.info(tr("The model sees this condition in none of the photos."))
        return
    _render_matches(study, matches.index, get_term_title(condition, results.model), condition, matches)


def _render_condition_section(controls: DeltaGenerator, study: Study) -> None:
    results = session.get_results(study)
    counts = results.diagnosis.detected.sum().sort_values(ascending=False, kind="stable")
    titles = {name: f"{get_term_title(name, results.model)} ({photo_count:,})" for name, photo_count in counts.items()}
    key = session.make_choice_key("gallery-condition")
    address.bind_choice("condition", key, titles, next(iter(titles)))
    inspection_panel.render_inspection_notice(study, all_photos=True)
    _render_condition_matches(
        study,
        controls.selectbox(tr("Condition"), titles, 0, titles.__getitem__, key=key, width=330, persist_state="session"),
    )


@st.cache_resource(max_entries=20, show_spinner=False)
def _search_photos(_results: StudyResults, query: str, version: object) -> pd.Series:
    return photo_search.search_by_text(_results, query)


def _render_search_section(controls: DeltaGenerator, study: Study) -> None:
    results = session.get_results(study)
    if not photo_search.supports_text_search(results):
        text.stop_page(
            tr(photo_search.DETAILED_MODEL_REQUIRED_MESSAGE), "ingestion/study?tab=model", tr("Choose the model")
        )
    notice = tr(
        "To search for anything, such as “billboards” or “market stalls”, you need the search model. It is a download "
        "of {size:.1f} GB, made once, and it reads only English. You can choose a condition without it.",
        size=SIGLIP.megabytes / 1000,
    )
    network_panel.render_download_prompt(SIGLIP, "get_search", notice, tr("Get the search model"))
    if not has_network(SIGLIP):
        return
    address.bind_value("words", session.make_key("gallery-words"), "", str)
    with controls:
        query = st.text_input(
            tr("English words, or the name of a condition"),
            placeholder=inputs.format_example("market stalls"),
            key=session.make_key("gallery-words"),
            width=300,
            persist_state="session",
        ).strip()
        key = session.make_key("gallery-count")
        photo_count = st.number_input(
            tr("Photos"), 1, 5000, photo_search.DEFAULT_MATCH_COUNT, 12, key=key, width=130, persist_state="session"
        )
    condition = photo_search.match_condition(results, query)
    if condition:
        _render_condition_matches(study, condition)
        return
    if not query:
        st.caption(tr("The search reads only English. In Chinese, you can write or choose the name of a condition."))
    with st.spinner(tr("Loading the search model")):
        photo_search.load_text_encoder()
    if query:
        matches = _search_photos(results, query, session.get_scores_version(study)).head(photo_count)
        st.caption(tr(photo_search.APPROXIMATE_MATCH_NOTE))
        _render_matches(study, matches.index, query, f"words-{query}")


def render_gallery(study: Study) -> None:
    results = session.get_results(study)
    controls = st.container(horizontal=True, vertical_alignment="bottom", gap="medium")
    if not has_photo_files(study):
        st.caption(tr("This study has no photo files, so sketches are shown instead."))
    panels: dict[str, tuple[str, Callable[[Study], None]]] = {
        "score": (gettext_noop("By score"), partial(_render_score_section, controls)),
        "condition": (gettext_noop("By condition"), partial(_render_condition_section, controls)),
        "words": (gettext_noop("Search by words"), partial(_render_search_section, controls)),
        "teach": (gettext_noop("Teach a condition"), teaching_panel.render_teaching_section),
    }
    if not results.diagnosis.condition_names:
        del panels["condition"]
    if not has_photo_files(study) or len(results.variables_only_ids):
        del panels["teach"]
    with controls:
        section = tabs.select_section("gallery", tabs.get_titles(panels), label_visibility="visible")
    with text.catch_input_errors():
        panels[section][1](study)
