"""folium's Draw plugin, set up for one translated line or polygon, and served without a CDN."""

from typing import Literal

import folium
from folium.plugins import Draw

from streetsafe.i18n import tr
from streetsafe.plotting import palette
from streetsafe.plotting.folium_map import FunctionCall

DrawnShape = Literal["polyline", "polygon"]
_DRAW_TOOLS = ("polyline", "polygon", "rectangle", "circle", "marker", "circlemarker")


def _build_labels(shape: DrawnShape) -> dict[str, object]:
    """Return the entries of Leaflet.draw's `L.drawLocal` that the tool `shape` shows."""

    def build_button(label: str) -> dict[str, str]:
        return {"title": label, "text": label}

    next_hint = tr("Click to add a point.")
    end_hint = tr("Click the last point to finish.") if shape == "polyline" else tr("Click the first point to finish.")
    edit_label = tr("Move the points")
    return {
        "draw": {
            "toolbar": {
                "actions": build_button(tr("Start again")),
                "finish": build_button(tr("Finish")),
                "undo": build_button(tr("Undo the last click")),
                "buttons": {shape: tr("Draw on the map")},
            },
            "handlers": {shape: {"tooltip": {"start": next_hint, "cont": next_hint, "end": end_hint}}},
        },
        "edit": {
            "toolbar": {
                "actions": {"save": build_button(tr("Finish")), "cancel": build_button(tr("Cancel"))},
                "buttons": {"edit": edit_label, "editDisabled": edit_label},
            },
            "handlers": {"edit": {"tooltip": {"text": tr("Drag a point to move it."), "subtext": ""}}},
        },
    }


def add_draw_control(folium_map: folium.Map, shape: DrawnShape, asset_url: str) -> None:
    """Add the tools that draw and edit one `shape`. `asset_url` is as in `folium_map.build_map`.

    In the browser, the shape is the `drawing` property of the Leaflet map, which `web/drawing.js` describes.
    """
    tool_options = {"shapeOptions": {"color": palette.HIGHLIGHT, "opacity": 1, "weight": 5}, "showLength": False}
    control = Draw(
        show_geometry_on_click=False,
        draw_options={**dict.fromkeys(_DRAW_TOOLS, False), shape: tool_options},
        edit_options={"remove": False},
    )
    control.default_js = [
        ("leaflet.draw.js", f"{asset_url}/vendor/leaflet-draw/leaflet.draw.js"),
        ("drawing.js", f"{asset_url}/drawing.js"),
    ]
    control.default_css = [("leaflet.draw.css", f"{asset_url}/vendor/leaflet-draw/leaflet.draw.css")]
    FunctionCall("setDrawLabels", folium_map, _build_labels(shape)).add_to(folium_map)
    control.add_to(folium_map)
    FunctionCall("addDrawing", control, shape).add_to(folium_map)
