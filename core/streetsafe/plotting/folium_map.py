"""The builder of every interactive map: a `folium.Map` with the `PackedLayers` plugin, and no link to a CDN.

folium evaluates its output as a Jinja template, and Leaflet parses strings as HTML. All data therefore reaches the
browser as base64-encoded JSON, and the scripts in `web/` set text through `textContent`.
"""

import base64
import json
from functools import cache
from pathlib import Path
from typing import cast

import folium
from branca.element import Figure, MacroElement
from folium.elements import JSCSSMixin
from jinja2 import Template

from streetsafe.plotting.maps import MapSpec

WEB_DIRECTORY = Path(__file__).with_name("web")
MAX_ZOOM = 19


def encode_json(data: object) -> str:
    """Return a JavaScript expression that evaluates to `data`, and contains none of its text."""
    encoded = base64.b64encode(json.dumps(data, ensure_ascii=False, separators=(",", ":")).encode()).decode()
    return f'decodeJson("{encoded}")'


@cache
def encode_script_url(path: Path) -> str:
    """Return the JavaScript file `path` as a `data:` URL."""
    return f"data:text/javascript;charset=utf-8;base64,{base64.b64encode(path.read_bytes()).decode()}"


def _link_scripts(names: list[str], asset_url: str | None) -> list[tuple[str, str]]:
    return [(name, f"{asset_url}/{name}" if asset_url else encode_script_url(WEB_DIRECTORY / name)) for name in names]


class PackedLayers(JSCSSMixin):
    """A folium plugin that paints the layers of `spec` on canvases, and adds the map's legend, controls and tiles.

    In the browser, it is the `packedLayers` property of the Leaflet map, which `web/map.js` describes.
    """

    # The styles are inline, because the legend must have its final size before the viewport is fitted around it.
    _template = Template("""
        {% macro header(this, kwargs) %}<style>{{ this.style }}</style>{% endmacro %}
        {% macro script(this, kwargs) %}
            addPackedLayers({{ this._parent.get_name() }}).setSpec({{ this.encoded_spec }});
        {% endmacro %}
    """)
    style = "\n".join((WEB_DIRECTORY / name).read_text(encoding="utf-8") for name in ("vendor/leaflet.css", "map.css"))

    def __init__(self, spec: MapSpec | None, asset_url: str | None = None) -> None:
        super().__init__()  # type: ignore[no-untyped-call]
        self._name = "PackedLayers"
        self.encoded_spec = encode_json(spec)
        self.default_js = _link_scripts(["layers.js", "labels.js", "map.js"], asset_url)


class FunctionCall(MacroElement):
    """A call of the JavaScript function `function_name` with the variable of the folium `element`, and with `data`."""

    _template = Template("""
        {% macro script(this, kwargs) %}
            {{ this.function_name }}({{ this.element.get_name() }}, {{ this.encoded_data }});
        {% endmacro %}
    """)

    def __init__(self, function_name: str, element: MacroElement, data: object) -> None:
        super().__init__()  # type: ignore[no-untyped-call]
        self._name = "FunctionCall"
        self.function_name = function_name
        self.element = element
        self.encoded_data = encode_json(data)


def build_map(spec: MapSpec | None, asset_url: str | None = None) -> folium.Map:
    """Return a map of `spec`, from `maps.build_map_spec`. If it is None, the map is empty until a script sets one.

    `asset_url` is the URL at which `WEB_DIRECTORY` is served. If it is None, the map embeds its scripts.
    """
    folium_map = folium.Map(
        tiles=None,
        zoom_control=False,
        keyboard=False,  # The arrow keys step along a street.
        maxZoom=MAX_ZOOM,  # folium's `max_zoom` applies only to its own tiles.
        zoom_snap=0.125,
        wheel_px_per_zoom_level=90,
    )
    folium_map.default_js = _link_scripts(["vendor/leaflet.js"], asset_url)
    folium_map.default_css = []
    folium_map.glyphicons_css = ""
    PackedLayers(spec, asset_url).add_to(folium_map)
    return folium_map


def render_page_parts(folium_map: folium.Map) -> dict[str, str]:
    """Return the `header`, `html` and `script` that `folium_map.save` would write, for a page with other content.

    The map's JavaScript variable is `map_page`. Its id is otherwise random, and would make equal maps differ.
    """
    folium_map._id = "page"
    figure = cast(Figure, folium_map.get_root())
    figure.render()
    return {"header": figure.header.render(), "html": figure.html.render(), "script": figure.script.render()}
