"""Leaflet tile URL and attribution for each basemap source."""

import pytest

from streetsafe.plotting.basemaps import Basemap
from streetsafe.plotting.maps import build_tile_layer


def build_tile_layers(source, detail=""):
    return [build_tile_layer(provider) for provider in Basemap(source, detail).get_tile_providers()]


def test_openstreetmap_layer_has_attribution():
    url = "https://tile.openstreetmap.org/{z}/{x}/{y}.png"
    assert build_tile_layers("osm") == [{"url": url, "attribution": "© OpenStreetMap contributors", "max_zoom": 19}]


def test_tianditu_has_label_overlay():
    base, names = build_tile_layers("tianditu", "abc")
    assert "LAYER=vec&" in base["url"]
    assert "LAYER=cva&" in names["url"]


def test_tianditu_key_is_url_encoded():
    assert build_tile_layers("tianditu", "a&{b}")[0]["url"].endswith(
        "TILEMATRIX={z}&TILEROW={y}&TILECOL={x}&tk=a%26%7Bb%7D"
    )


@pytest.mark.parametrize(
    "url_template", ["https://{s}.example.org/{z}/{x}/{-y}.png", "http://example.org/{z}/{x}/{y}?k=}"]
)
def test_custom_url_template_is_unchanged(url_template):
    assert build_tile_layers("own", url_template)[0]["url"] == url_template


def test_custom_url_with_placeholder_is_tolerated():
    assert len(build_tile_layers("own", "https://example.org/{z}/{x}/{y}?key=<insert your key here>")) == 1


def test_source_none_has_no_layers():
    assert build_tile_layers("none") == []


def test_basemap_repr_omits_key():
    assert "secret" not in repr(Basemap("tianditu", "secret"))
