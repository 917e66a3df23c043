"""Interactive maps, shown with streamlit-folium, and map bounds of a study."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, Literal
from uuid import uuid4

import folium
import streamlit as st

from streetsafe.i18n import tr
from streetsafe.plotting import basemaps, maps
from streetsafe.plotting.draw_control import add_draw_control
from streetsafe.plotting.folium_map import WEB_DIRECTORY, FunctionCall, build_map, encode_script_url
from streetsafe.ui import session
from streetsafe.ui.map_drawing import MapDrawing
from streetsafe.workflows.queries import count_layer_features, read_layer
from streetsafe.workflows.studies import Study

DEFAULT_HEIGHT_PIXELS = 520


@st.cache_resource(max_entries=3, show_spinner=False)
def _load_road_layers(_study: Study, version: object) -> list[maps.MapLayer]:
    roads = read_layer(_study, "roads")
    return [maps.build_road_layer(roads)] if len(roads) else []


def _deduplicate_layers(map_layers: list[maps.MapLayer], key: str) -> list[maps.MapLayer]:
    """Return `map_layers`, reducing each one sent in the previous run to its id. A layer can be megabytes."""
    sent_ids = st.session_state.get(key, set())
    st.session_state[key] = {map_layer["id"] for map_layer in map_layers}
    return [{"id": map_layer["id"]} if map_layer["id"] in sent_ids else map_layer for map_layer in map_layers]


def reset_view(name: str) -> None:
    """Reset the viewport of the map `name` to its bounds at the next render."""
    key = session.make_key(f"{name}-resets")
    st.session_state[key] = st.session_state.get(key, 0) + 1


def _render_folium_map(
    key: str, update: dict[str, Any], drawing: MapDrawing | None, on_event: Callable[[dict[str, Any]], None]
) -> None:
    """Render a map that passes `update` to `updateMap` in map_panel.js, and its events to `on_event`."""
    # Streamlit serves a component only if it is declared during a script run, and this import declares one.
    from streamlit_folium import st_folium

    asset_url = "../" + st.components.v1.declare_component("assets", path=WEB_DIRECTORY).name
    # Any change to the map's own script reloads its iframe, so the content is sent as a feature group.
    folium_map = build_map(None, asset_url)
    folium_map.add_js_link("map_panel.js", encode_script_url(Path(__file__).with_suffix(".js")))
    if drawing:
        add_draw_control(folium_map, drawing.shape, asset_url)
    content = folium.FeatureGroup()
    FunctionCall("updateMap", folium_map, update).add_to(content)

    def handle_change() -> None:
        event = st.session_state[key]
        # The browser can send its last value again after a run that did not render the map.
        if event and event["id"] != st.session_state.get(f"{key}-event-id"):
            st.session_state[f"{key}-event-id"] = event["id"]
            session.apply_language()
            on_event(event)

    st_folium(
        folium_map,
        key=key,
        height=DEFAULT_HEIGHT_PIXELS if update["height"] == "stretch" else update["height"],
        use_container_width=True,
        returned_objects=[],
        feature_group_to_add=content,
        render=False,
        on_change=handle_change,
    )


def render_map(
    study: Study,
    name: str,
    bounds: maps.Bounds,
    map_layers: list[maps.MapLayer],
    on_click: Callable[[float, float], None] | None = None,
    height: int | Literal["stretch"] = DEFAULT_HEIGHT_PIXELS,
    *,
    legend: maps.MapLegend | None = None,
    on_home: Callable[[], None] | None = None,
    drawing: MapDrawing | None = None,
) -> None:
    """Render `map_layers` over the study's roads. The viewport persists until `bounds` changes.

    `on_click` receives the latitude and longitude of each click. If `on_home` is given, the button that resets the
    viewport to `bounds` is labelled "Whole study" and also calls `on_home`. With `drawing`, the map has tools that
    edit its vertices. If `height` is "stretch", the page's CSS sets the height of the map's iframe.
    """
    key = session.make_key(name)
    sent_key = f"{key}-sent"
    road_layers = _load_road_layers(study, (str(study.directory), study.get_revisions("layers")))
    spec = maps.build_map_spec(
        bounds,
        _deduplicate_layers([*road_layers, *map_layers], sent_key),
        legend=legend,
        tiles=basemaps.load_basemap().get_tile_providers(),
        attribution=(road_layers and study.settings.roads_credit) or "",
        home_label=tr("Whole study") if on_home else "",
    )

    def handle_event(event: dict[str, Any]) -> None:
        match event["type"]:
            case "click" if on_click:
                on_click(event["lat"], event["lon"])
            case "home" if on_home:
                on_home()
            case "draw" if drawing and event["revision"] == drawing.revision:
                drawing.vertices = [(lat, lon) for lat, lon in event["vertices"]]
            case "missing":
                st.session_state.pop(sent_key, None)

    update = {
        "name": key,
        "spec": spec,
        "height": height,
        "session_id": st.session_state.setdefault("map-session-id", uuid4().hex),
        "reset_count": st.session_state.get(session.make_key(f"{name}-resets"), 0),
        "reports_clicks": bool(on_click),
        "reports_home": bool(on_home),
        "drawing": drawing and {"revision": drawing.revision, "vertices": drawing.vertices},
    }
    _render_folium_map(key, update, drawing, handle_event)


@st.cache_resource(max_entries=3, show_spinner=False)
def _load_photo_bounds(_study: Study, version: object) -> maps.Bounds:
    return maps.compute_point_bounds(session.get_results(_study).mappable_photos)


def get_photo_bounds(study: Study) -> maps.Bounds:
    """Return the bounding box of the study's located photos, in degrees."""
    return _load_photo_bounds(study, session.get_scores_version(study))


@st.cache_resource(max_entries=3, show_spinner=False)
def _load_outlier_count(_study: Study, version: object) -> int:
    points = session.get_results(_study).mappable_photos[["lon", "lat"]]
    return len(points) - len(maps.select_initial_view_points(points))


def count_outliers(study: Study) -> int:
    """Return the number of located photos outside `get_photo_bounds`."""
    return _load_outlier_count(study, session.get_scores_version(study))


def get_study_bounds(study: Study) -> maps.Bounds:
    """Return the bounding box of the study's area, falling back to its points, then its roads, then China."""
    if len(session.get_results(study).mappable_photos) and not count_layer_features(study, "area"):
        return get_photo_bounds(study)
    shapes = read_layer(study, "area" if count_layer_features(study, "area") else "roads")["shape"].to_numpy()
    return maps.compute_shape_bounds(shapes) if len(shapes) else (80, 20, 130, 48)
