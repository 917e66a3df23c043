import logging

import pandas as pd
import pytest
from PIL import Image

from streetsafe.imagery.decoding import encode_thumbnail, read_photo
from streetsafe.imagery.providers import mapillary, panoramax
from streetsafe.storage import imports, layers, photos
from streetsafe.workflows.ingestion.downloads import download_photos
from streetsafe.workflows.results.study_scores import compute_study_results
from tests.support.services import MockBaiduService, create_openstreetmap_handler

pytestmark = pytest.mark.slow

REQUESTS_PER_SECOND = 1000


def plan_points(study, count):
    points = pd.DataFrame(
        {"lat": [31 + n / 500 for n in range(count)], "lon": [103.6 + n % 4 / 200 for n in range(count)]}
    )
    photos.replace_plan(study, points.assign(name=[f"p{n}" for n in range(count)]))


def test_undo_download_restores_empty_points(ride_photo_directory, study, mock_server_factory):
    plan_points(study, 3)
    planned_points = photos.read_photo_table(study)
    mock_server_factory(MockBaiduService(ride_photo_directory, quota=99), "BAIDU")
    mock_server_factory(create_openstreetmap_handler(103.6, 31, 12, 0.004), "OVERPASS")
    download_photos(study, "baidu", MockBaiduService.API_KEY, REQUESTS_PER_SECOND, may_store=True)
    latest_import = imports.list_imports(study)[0]
    assert latest_import.content_counts == {"photos": 3}
    imports.undo_import(study, latest_import.id)
    pd.testing.assert_frame_equal(photos.read_photo_table(study), planned_points)


def test_baidu_download_resumes_and_relocates_without_duplicate_requests(
    ride_photo_directory, study, mock_server_factory, caplog
):
    caplog.set_level(logging.DEBUG)
    plan_points(study, 24)
    mock_server_factory(baidu := MockBaiduService(ride_photo_directory, quota=12), "BAIDU")
    mock_server_factory(create_openstreetmap_handler(103.6, 31, 12, 0.004), "OVERPASS")
    first = download_photos(study, "baidu", MockBaiduService.API_KEY, REQUESTS_PER_SECOND, may_store=True)
    assert first.added == 12
    assert first.waiting == 12
    assert "quota" in str(first.stopped)
    baidu.quota = 99
    second = download_photos(study, "baidu", MockBaiduService.API_KEY, REQUESTS_PER_SECOND, may_store=True)
    scored_photos = compute_study_results(study).scored_photos
    assert second.waiting == 0
    assert second.stopped is None
    assert len(scored_photos) == 24
    assert set(baidu.served_counts.values()) == set(baidu.no_coverage_counts.values()) == {1}
    assert {f"{lon:.6f},{lat:.6f}" for lon, lat in zip(scored_photos["lon"], scored_photos["lat"], strict=True)} == set(
        baidu.served_counts
    )
    assert layers.count_layer_features(study, "roads")
    assert (scored_photos["heading"] % 45 == 0).all()
    assert MockBaiduService.API_KEY not in caplog.text
    assert not any(MockBaiduService.API_KEY.encode() in path.read_bytes() for path in study.directory.rglob("*.*"))


def test_auth_and_connection_errors_leave_points_pending(ride_photo_directory, study, mock_server_factory):
    plan_points(study, 5)
    assert "no answer from 127.0.0.1" in str(
        download_photos(study, "baidu", "key", REQUESTS_PER_SECOND, may_store=True).stopped
    )
    mock_server_factory(MockBaiduService(ride_photo_directory, quota=9), "BAIDU")
    outcome = download_photos(study, "baidu", "wrong", REQUESTS_PER_SECOND, may_store=True)
    assert "did not accept the key" in str(outcome.stopped)
    assert outcome.no_photo == 0
    assert outcome.waiting == 5


def test_requests_stop_at_limit_without_coverage(study, mock_server_factory):
    plan_points(study, 6)
    requested_locations = []
    mock_server_factory(
        lambda _path, query, _headers: (
            requested_locations.append(query["location"]) or (200, {"status": 402, "message": ""})
        ),
        "BAIDU",
    )
    assert (
        download_photos(study, "baidu", "key", REQUESTS_PER_SECOND, may_store=True).no_photo
        == len(set(requested_locations))
        == len(requested_locations)
        == 24
    )


def build_mapillary_image(lon, lat, url, is_panorama):
    geometry = {"type": "Point", "coordinates": [lon, lat]}
    properties = {
        "compass_angle": 12.5,
        "captured_at": 1714550400000,
        "creator": {"username": "ana"},
        "is_pano": is_panorama,
    }
    return {"id": "1", "geometry": geometry, "thumb_1024_url": url, **properties}


def build_panoramax_item(lon, lat, url, is_panorama):
    properties = {
        "license": "CC-BY-SA-4.0",
        "geovisio:producer": "ana",
        "datetime": "2024-05-01T08:00:00+00:00",
        "view:azimuth": 12.5,
    }
    properties["pers:interior_orientation"] = {"field_of_view": 360 if is_panorama else 90}
    return {
        "geometry": {"type": "Point", "coordinates": [lon, lat]},
        "properties": properties,
        "assets": {"sd": {"href": url}},
    }


@pytest.mark.parametrize("is_panorama", [False, True])
@pytest.mark.parametrize("provider", ["mapillary", "panoramax"])
def test_open_imagery_splits_full_page_and_stores_attribution(
    edge_case_photo_directory, study, mock_server_factory, provider, is_panorama
):
    plan_points(study, 1)
    build_item, key, limit = {
        "mapillary": (build_mapillary_image, "data", mapillary.PAGE_SIZE),
        "panoramax": (build_panoramax_item, "features", panoramax.PAGE_SIZE),
    }[provider]
    # The expected photo is last, after a full page of results at the edge of the bounding box.
    image_locations = [*[(103.6004, 31.0001, "/far.jpg")] * limit, (103.59995, 30.99995, "/near.jpg")]

    def handle_request(path, query, headers):
        if path == "/near.jpg":
            assert "Authorization" not in headers
            return 200, (
                edge_case_photo_directory / "UPPER.JPG"
            ).read_bytes() if not is_panorama else encode_untagged_panorama(edge_case_photo_directory)
        assert provider == "panoramax" or headers["Authorization"] == "OAuth MLY|token"
        west, south, east, north = map(float, query["bbox"].split(","))
        assert max(east - west, north - south) < 0.01
        items_in_bbox = [
            build_item(lon, lat, url + name, is_panorama)
            for lon, lat, name in image_locations
            if west <= lon <= east and south <= lat <= north
        ]
        return 200, {key: [*items_in_bbox[: int(query["limit"])], {"id": "bare"}, build_item(0, 0, "outside", False)]}

    url = mock_server_factory(handle_request, provider.upper())
    assert download_photos(study, provider, "MLY|token", REQUESTS_PER_SECOND).added == 1
    photo = photos.read_photo_table(study).iloc[0]
    assert photo["lat"] == 30.99995
    assert photo["heading"] == 12.5
    assert photo["taken"] == "2024-05-01"
    assert "ana" in photo["author"]
    assert "BY-SA" in photo["licence"]
    assert len(read_photo(photos.get_photo_path(study, photo["file"]), 128).views) == (4 if is_panorama else 1)


def encode_untagged_panorama(awkward_photos):
    return encode_thumbnail(Image.open(awkward_photos / "panorama.jpg"))


@pytest.mark.parametrize(
    ("status", "message", "expected_message"),
    [
        (400, "Invalid token", "did not accept the key"),
        (403, "Application request limit reached", "limit on requests"),
        (429, "", "busy"),
    ],
)
def test_mapillary_errors_are_distinguished(study, mock_server_factory, status, message, expected_message):
    plan_points(study, 1)
    mock_server_factory(lambda *_: (status, {"error": {"type": "OAuthException", "message": message}}), "MAPILLARY")
    assert expected_message in str(download_photos(study, "mapillary", "token", REQUESTS_PER_SECOND).stopped)
