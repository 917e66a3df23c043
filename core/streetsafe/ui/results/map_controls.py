"""Level, colour, filter and street search controls of the Map page. Values persist across languages and pages."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import streamlit as st

from streetsafe.i18n import tr
from streetsafe.learning.verdicts import VERDICTS
from streetsafe.plotting.map_filters import FULL_SCORE_RANGE, MapFilter
from streetsafe.scoring.explanations import get_term_title
from streetsafe.scoring.spatial_unit_scores import AGGREGATION_LEVELS
from streetsafe.scoring.study_results import StudyResults
from streetsafe.ui import address, session
from streetsafe.vision.variables import VARIABLES
from streetsafe.workflows.queries import count_layer_features
from streetsafe.workflows.studies import Study

_FILTER_DEFAULTS: dict[str, object] = {
    "map-verdicts": [],
    "map-scores": FULL_SCORE_RANGE,
    "map-condition": None,
    "map-only": None,
}


@dataclass(frozen=True)
class MapViewOptions:
    level: str
    colour: str
    filter: MapFilter

    @property
    def aggregation_level(self) -> str:
        return "hexagons" if self.level == "clusters" else self.level


def clear_filters() -> None:
    for name, value in _FILTER_DEFAULTS.items():
        st.session_state[session.make_key(name)] = value


def set_level(level: str) -> None:
    st.session_state[session.make_key("map-level")] = level


def set_photo_filter(photo_ids: Iterable[int], heading: str) -> None:
    """Clear the other filters and restrict the map to `photo_ids`, under `heading`."""
    clear_filters()
    set_level("photos")
    st.session_state[session.make_key("map-only")] = (tuple(map(int, photo_ids)), heading)


def get_photo_filter_heading() -> str | None:
    """Return the heading passed to `set_photo_filter`, or None if that filter is inactive."""
    photo_filter = st.session_state.get(session.make_key("map-only"))
    return photo_filter[1] if photo_filter else None


def _render_selectbox(label: str, name: str, titles: dict[str, str], default: str | None, **options: Any) -> Any:
    key = session.make_choice_key(f"map-{name}")
    address.bind_choice(name, key, titles, default)
    return st.selectbox(
        label,
        titles,
        format_func=titles.__getitem__,
        index=0 if default else None,
        key=key,
        label_visibility="collapsed",
        persist_state="session",
        **options,
    )


def render_street_search(study: Study, on_find: Callable[[str], None]) -> None:
    """Render a street name search box if any stretch has a name. `on_find` receives the selected name."""
    table = session.get_stretches(study).table
    names = sorted({*table["name"].dropna(), *table["own_name"].dropna()})
    key = session.make_key("map-street")

    def handle_selection() -> None:
        # Clear the widget, so that selecting the same street again fires the callback.
        name, st.session_state[key] = st.session_state[key], None
        if name:
            on_find(name)

    if names:
        label = tr("Find a street")
        options: dict[str, Any] = {"placeholder": label, "icon": ":material/search:", "label_visibility": "collapsed"}
        st.selectbox(
            label, names, None, key=key, on_change=handle_selection, filter_mode="contains", width=160, **options
        )


def get_level_titles(study: Study) -> dict[str, str]:
    if session.get_stretches(study).unit_by_photo.empty:
        return {"photos": tr("Photos")}
    areas = ["hexagons", "districts"] if count_layer_features(study, "districts") else ["hexagons"]
    return {
        "stretches": tr(AGGREGATION_LEVELS["stretches"]),
        "photos": tr("Photos"),
        **{level: tr(AGGREGATION_LEVELS[level]) for level in areas},
        "clusters": tr("Hot spots"),
    }


def _parse_verdicts(parameter: str) -> list[str]:
    return [name for name in VERDICTS if name in parameter.split(",")]


def _parse_score_range(parameter: str) -> tuple[float, float]:
    min_score, max_score = map(float, parameter.split("-"))
    return (min_score, max_score) if 0 <= min_score <= max_score <= 1 else FULL_SCORE_RANGE


def _format_score_range(score_range: tuple[float, float]) -> str:
    return "-".join(f"{score:g}" for score in score_range)


def _render_filters(results: StudyResults) -> MapFilter:
    for name, value in _FILTER_DEFAULTS.items():
        st.session_state.setdefault(session.make_key(name), value)
    condition_titles = {
        name: get_term_title(name, results.model)
        for name in results.diagnosis.condition_names
        if results.diagnosis.detected[name].any()
    }
    condition = None
    if condition_titles:
        label = tr("Filter by condition")
        condition = _render_selectbox(label, "condition", condition_titles, None, placeholder=label, width=170)
    verdicts_key, scores_key = session.make_choice_key("map-verdicts"), session.make_key("map-scores")
    address.bind_value("verdicts", verdicts_key, list[str](), _parse_verdicts, ",".join)
    address.bind_value("scores", scores_key, FULL_SCORE_RANGE, _parse_score_range, _format_score_range)
    is_active = bool(st.session_state[verdicts_key]) or tuple(st.session_state[scores_key]) != FULL_SCORE_RANGE
    if is_active:
        # A change of the popover's `type` would change its identity, and close it.
        st.html(Path(__file__).with_name("active_filter.css"))
    popover = st.popover(tr("Verdict"), key="map-more", on_change="rerun")
    # The browser does not update a widget inside a closed popover, and would send its stale value on the next click.
    if popover.open:
        titles = {name: tr(message_id) for name, message_id in VERDICTS.items()}
        popover.pills(
            tr("Show only"),
            titles,
            selection_mode="multi",
            format_func=titles.__getitem__,
            key=verdicts_key,
            persist_state="session",
        )
        popover.slider(tr("Score"), *FULL_SCORE_RANGE, step=0.05, key=scores_key, persist_state="session")
    verdicts = st.session_state[verdicts_key]
    min_score, max_score = st.session_state[scores_key]
    photo_filter = st.session_state[session.make_key("map-only")]
    return MapFilter(tuple(verdicts), (min_score, max_score), condition, photo_filter[0] if photo_filter else None)


def render_map_controls(study: Study, results: StudyResults) -> MapViewOptions:
    """Render the controls, and return their values."""
    levels = get_level_titles(study)
    level = _render_selectbox(tr("Show"), "level", levels, next(iter(levels)), icon=":material/layers:", width=140)
    colours = {"score": tr("Score"), "rank": tr("Rank")}
    colours |= {name: get_term_title(name, results.model) for name in [*results.diagnosis.condition_names, *VARIABLES]}
    widget_options: dict[str, Any] = {"icon": ":material/palette:", "disabled": level == "clusters", "width": 140}
    colour = _render_selectbox(tr("Colour by"), "colour", colours, "score", **widget_options)
    return MapViewOptions(level, colour, _render_filters(results))
