"""CLI integration tests against live services. See docs/development.md for how to run them and their cost."""

import pandas as pd
import pytest
import shapely

from streetsafe.settings import API_KEY_ENV_VAR
from streetsafe.spatial import osm
from streetsafe.storage import photos, provider_requests
from streetsafe.workflows.diagnostics.services import TEST_BOUNDING_BOX, TEST_CITY, TEST_LOCATIONS

pytestmark = pytest.mark.usefixtures("live_service")
BAIDU = pytest.param("baidu", marks=pytest.mark.live("BAIDU", "KEY"))
MAPILLARY = pytest.param("mapillary", marks=pytest.mark.live("MAPILLARY", "KEY"))
PANORAMAX = pytest.param("panoramax", marks=pytest.mark.live("PANORAMAX", "URL"))
OPEN_SEA = (20.0, 135.0)


def download_at_location(location, provider, study, cli):
    lat, lon = location
    photos.replace_plan(study, pd.DataFrame({"name": ["point"], "lat": lat, "lon": lon, "heading": 0.0}))
    return cli("download", study.name, "--provider", provider, "--may-store")


@pytest.mark.parametrize("provider", [BAIDU, MAPILLARY, PANORAMAX])
def test_city_centre_returns_photo_with_attribution(provider, study, cli):
    result = download_at_location(TEST_LOCATIONS[provider], provider, study, cli)
    assert result.status == 0, result.err
    photo = photos.read_photo_table(study).dropna(subset="file").iloc[0]
    assert (photo["lat"], photo["lon"]) == pytest.approx(TEST_LOCATIONS[provider], abs=0.004)
    assert photo[["author", "licence"]].notna().all()


@pytest.mark.parametrize("provider", [BAIDU, MAPILLARY, PANORAMAX])
def test_location_without_coverage_is_recorded_as_miss(provider, study, cli):
    result = download_at_location(OPEN_SEA, provider, study, cli)
    assert result.status == 0, result.err
    assert len(provider_requests.read_misses(study, provider)) == 4


@pytest.mark.parametrize("provider", [BAIDU, MAPILLARY])
def test_invalid_key_is_reported(provider, study, cli, monkeypatch):
    monkeypatch.setenv(API_KEY_ENV_VAR, "not-a-key")
    assert "did not accept the key" in download_at_location(TEST_LOCATIONS[provider], provider, study, cli).err
    assert provider_requests.read_misses(study, provider).empty


@pytest.mark.live("NOMINATIM", "URL")
def test_nominatim_returns_dujiangyan_boundary():
    _, boundary = osm.fetch_boundary(TEST_CITY)
    assert boundary.contains(shapely.box(*TEST_BOUNDING_BOX))


@pytest.mark.live("OVERPASS", "URL")
def test_overpass_returns_named_roads():
    roads = osm.fetch_roads(shapely.box(*TEST_BOUNDING_BOX))
    assert len(roads) > 20
    assert roads["name"].notna().any()
