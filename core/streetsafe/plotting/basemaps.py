"""Basemap tile providers. The selection and its API key are stored per computer, never in a study."""

import json
import re
from dataclasses import dataclass, field
from urllib.parse import quote

from xyzservices import TileProvider, providers

from streetsafe import settings
from streetsafe.errors import InputError
from streetsafe.files import write_atomically
from streetsafe.i18n import Message, gettext_noop

BASEMAP_SOURCES = {
    "osm": "OpenStreetMap",
    "tianditu": gettext_noop("Tianditu"),
    "own": gettext_noop("Custom tile address"),
    "none": gettext_noop("No basemap"),
}
# xyzservices does not list Tianditu.
_TIANDITU = TileProvider(
    name="Tianditu",
    url=(
        "https://t0.tianditu.gov.cn/{variant}_w/wmts?SERVICE=WMTS&REQUEST=GetTile&VERSION=1.0.0&LAYER={variant}"
        "&STYLE=default&TILEMATRIXSET=w&FORMAT=tiles&TILEMATRIX={z}&TILEROW={y}&TILECOL={x}&tk={key}"
    ),
    attribution="© 天地图",
    max_zoom=18,
)


@dataclass(frozen=True)
class Basemap:
    """The user's tile source."""

    source: str = "osm"
    """A key of `BASEMAP_SOURCES`."""
    detail: str = field(default="", repr=False)
    """The Tianditu API key, or a custom URL template, which may also contain a key."""

    def get_tile_providers(self) -> list[TileProvider]:
        """Return the tile layers, bottom first. They may contain an API key and must not be exported."""
        if self.source == "osm":
            return [providers.OpenStreetMap.Mapnik]
        if self.source == "tianditu":
            # Tianditu serves the map ("vec") and its place names ("cva") as separate layers.
            return [_TIANDITU(variant=variant, key=quote(self.detail)) for variant in ("vec", "cva")]
        if self.source == "own":
            # The URL is passed as a value, not as the template, because xyzservices cannot substitute Leaflet's {-y}.
            # "<" is percent-encoded, as in a browser, because xyzservices rejects a value like "<insert your key>".
            url_template = self.detail.replace("<", "%3C")
            return [TileProvider(name="Own", url="{address}", address=url_template, attribution="", max_zoom=19)]
        return []


def _is_valid_tile_url(url_template: str) -> bool:
    """Return whether `url_template` is an HTTP(S) URL with Leaflet's placeholders and no others."""
    fields = set(re.findall(r"\{(.*?)\}", url_template))
    return url_template.startswith(("http://", "https://")) and {"x", "z"} < fields <= {"x", "y", "-y", "z", "s"}


def load_basemap() -> Basemap:
    """Return the saved basemap, or OpenStreetMap by default."""
    path = settings.get_home_directory() / "basemap.json"
    return Basemap(**json.loads(path.read_bytes())) if path.exists() else Basemap()


def save_basemap(basemap: Basemap) -> None:
    """Save `basemap` for all studies. Raise `InputError` if its API key is missing or its URL is invalid."""
    if basemap.source == "tianditu" and not basemap.detail:
        raise InputError(Message("Enter your own browser key to use Tianditu."))
    if basemap.source == "own" and not _is_valid_tile_url(basemap.detail):
        raise InputError(
            Message(
                "The tile address is not valid. It should look like {example}.",
                example="https://example.org/{z}/{x}/{y}.png",
            )
        )
    settings.get_home_directory().mkdir(parents=True, exist_ok=True)
    with write_atomically(settings.get_home_directory() / "basemap.json") as temporary_path:
        temporary_path.write_text(json.dumps(vars(basemap)), encoding="utf-8")
