"""The folium map that `api.get_map` returns."""

import base64
import json
import re

import folium
import pytest
from playwright.sync_api import expect

from streetsafe import api
from streetsafe.plotting import basemaps
from streetsafe.storage.stretches import rename_stretch
from tests.support.browser import wait_for_map_render
from tests.support.synthetic_streets import add_photos_at

STRETCH_NAME = "{{7*7}}{{x.y}}</script><img src=x onerror=hit=1>路"


def extract_spec(folium_map):
    return json.loads(base64.b64decode(re.search(r'decodeJson\("(.*?)"\)', folium_map.get_root().render())[1]))


def test_saved_map_works_offline_with_own_layers_and_literal_names(study, page, tmp_path):
    add_photos_at(study, range(0, 100, 20), 0)
    rename_stretch(study, 1, STRETCH_NAME)
    folium_map = api.get_map(study.name, language="zh")
    photo = api.read_study(study.name).geometry.iloc[2]
    folium.CircleMarker([photo.y, photo.x], tooltip="School", fill=True).add_to(folium_map)
    folium_map.save(tmp_path / "map.html")
    page.goto((tmp_path / "map.html").as_uri())
    wait_for_map_render(page).locator("path.leaflet-interactive").hover()
    expect(page.get_by_text("School")).to_be_visible()
    expect(page.locator(".streetsafe-tooltip")).to_contain_text(STRETCH_NAME)
    expect(page.get_by_role("button", name="放大")).to_be_visible()
    assert page.evaluate("window.hit") is None


def test_map_omits_basemap_with_api_key(study, monkeypatch):
    add_photos_at(study, [0, 20], 0)
    monkeypatch.setattr(basemaps, "load_basemap", lambda: basemaps.Basemap("tianditu", "secret"))
    assert extract_spec(api.get_map(study.name))["tiles"] == []


def test_study_without_scores_is_mapped_as_points():
    points = extract_spec(api.get_map("Dujiangyan"))["layers"][-1]
    assert (points["kind"], len(base64.b64decode(points["classes"]))) == ("points", 522)


def test_study_without_positions_is_refused(study):
    with pytest.raises(api.InputError, match="has a position"):
        api.get_map(study.name)
