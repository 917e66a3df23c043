"""Provider failures during a download: cached misses, retries, skipped images and point relocation."""

from collections import Counter

import pandas as pd
import pytest
import shapely

from streetsafe.errors import InputError
from streetsafe.spatial.projections import create_points
from streetsafe.storage import layers, photos, provider_requests, registry
from streetsafe.workflows.ingestion import downloads, sampling_plan
from streetsafe.workflows.ingestion.download_locations import QueryLocationSelector
from streetsafe.workflows.ingestion.downloads import download_photos, format_download_cost
from tests.support.frames import FRAME_PATHS
from tests.support.pages import find_by_label, run_page
from tests.support.services import create_open_imagery_handler, create_openstreetmap_handler, encode_unique_jpeg

REQUESTS_PER_SECOND = 1000
BAD_TOKEN = {"error": {"message": "Invalid OAuth 2.0 Access Token", "type": "MLYApiException", "code": 190}}
NO_PANORAMA = (200, {"status": 402, "message": ""})


def plan_points(study, count):
    points = pd.DataFrame({"lat": [31 + n / 500 for n in range(count)], "lon": 103.6, "heading": 0.0})
    photos.replace_plan(study, points.assign(name=[f"p{n}" for n in range(count)]))


def build_image_response(location):
    return 200, encode_unique_jpeg(FRAME_PATHS[0], location)


def download_from_baidu(study, **options):
    return download_photos(study, "baidu", "key", REQUESTS_PER_SECOND, may_store=True, **options)


@pytest.fixture
def dujiangyan(tmp_path, monkeypatch):
    monkeypatch.setenv("STREETSAFE_HOME", str(tmp_path))
    return registry.open_study("Dujiangyan")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("response", "expected_message"),
    [
        ((200, BAD_TOKEN), "did not accept the key"),
        ((500, BAD_TOKEN), "did not accept the key"),
        ((200, {"error": {"message": "Service temporarily unavailable", "code": 2}, "data": []}), "cannot read"),
        ((200, {}), "cannot read"),
        ((403, b"Blocked"), "HTTP 403"),
    ],
)
def test_failed_search_is_not_cached_as_miss(study, mock_server_factory, response, expected_message):
    plan_points(study, 2)
    mock_server_factory(lambda *_: response, "MAPILLARY")
    assert expected_message in str(download_photos(study, "mapillary", "token", REQUESTS_PER_SECOND).stopped)
    assert provider_requests.read_misses(study, "mapillary").empty


@pytest.mark.slow
@pytest.mark.parametrize("provider", ["mapillary", "panoramax"])
@pytest.mark.parametrize("response", [(403, b""), (404, b""), (503, b""), (200, b"<html>Log in</html>"), (200, b"")])
def test_failed_image_is_retried_on_next_run(study, mock_server_factory, provider, response):
    plan_points(study, 1)
    mock_server_factory(create_open_imagery_handler(lambda _path: response), provider.upper())
    first_outcome = download_photos(study, provider, "token", REQUESTS_PER_SECOND)
    assert first_outcome.no_photo == 0
    assert "127.0.0.1" in str(first_outcome.stopped)
    mock_server_factory(create_open_imagery_handler(build_image_response), provider.upper())
    assert download_photos(study, provider, "token", REQUESTS_PER_SECOND).added == 1
    assert photos.read_photo_table(study)["lat"].tolist() == [31]


@pytest.mark.slow
def test_single_image_failure_does_not_abort_download(study, mock_server_factory):
    plan_points(study, 6)
    mock_server_factory(
        create_open_imagery_handler(
            lambda path: (502, b"") if path == "/103.6-31.0.jpg" else build_image_response(path)
        ),
        "PANORAMAX",
    )
    outcome = download_photos(study, "panoramax", "", REQUESTS_PER_SECOND)
    assert outcome.added == 6
    assert outcome.stopped is None
    assert any("HTTP 502" in str(note) for note in outcome.notes)
    assert provider_requests.read_misses(study, "panoramax").empty


@pytest.mark.slow
def test_download_falls_back_to_next_nearest_image(study, mock_server_factory):
    plan_points(study, 1)
    requested_paths = []
    failing_server = mock_server_factory(lambda path, *_: requested_paths.append(path) or (404, b""))
    working_server = mock_server_factory(lambda path, *_: build_image_response(path))
    features = [
        {"geometry": {"coordinates": [103.6, 31 + n / 100_000]}, "assets": {"sd": {"href": f"{server}/{n}.jpg"}}}
        for n, server in enumerate([*[failing_server] * 9, working_server])
    ]
    mock_server_factory(lambda *_: (200, {"features": features}), "PANORAMAX")
    download_photos(study, "panoramax", "", REQUESTS_PER_SECOND)
    assert photos.read_photo_table(study)["lat"].tolist() == [31.00009]
    assert len(requested_paths) == 3


@pytest.mark.slow
def test_download_aborts_after_consecutive_failures(study, mock_server_factory):
    plan_points(study, 60)
    mock_server_factory(create_open_imagery_handler(lambda _path: (403, b"")), "MAPILLARY")
    outcome = download_photos(study, "mapillary", "token", REQUESTS_PER_SECOND)
    assert "HTTP 403" in str(outcome.stopped)
    assert outcome.failed < downloads.MAX_CONSECUTIVE_FAILURES + downloads.DOWNLOAD_THREAD_COUNT


@pytest.mark.slow
@pytest.mark.parametrize("status", [401, 508])
@pytest.mark.parametrize(("failure_count", "expected_failed"), [(1, 0), (99, 1)])
def test_failed_baidu_lookup_is_retried_then_skipped(
    study, mock_server_factory, status, failure_count, expected_failed
):
    plan_points(study, 2)
    request_counts = Counter()

    def handle_request(_path, query, _headers):
        location = query["location"]
        request_counts[location] += 1
        should_fail = location == "103.600000,31.000000" and request_counts[location] <= failure_count
        return (200, {"status": status, "message": ""}) if should_fail else build_image_response(location)

    mock_server_factory(handle_request, "BAIDU")
    outcome = download_from_baidu(study)
    assert outcome.added == 2
    assert outcome.failed == expected_failed
    assert provider_requests.read_misses(study, "baidu").empty


@pytest.mark.slow
def test_truncated_baidu_image_is_not_cached_as_miss(study, mock_server_factory):
    plan_points(study, 1)
    mock_server_factory(lambda *_: (200, encode_unique_jpeg(FRAME_PATHS[0], "")[:400]), "BAIDU")
    assert "cannot be used" in str(download_from_baidu(study).stopped)
    assert provider_requests.read_misses(study, "baidu").empty


@pytest.mark.parametrize(("status", "expected_message"), [(210, "IP address"), (211, "SN signature"), (301, "quota")])
def test_baidu_error_reports_cause(study, mock_server_factory, status, expected_message):
    plan_points(study, 1)
    mock_server_factory(lambda *_: (200, {"status": status, "message": ""}), "BAIDU")
    assert expected_message in str(download_from_baidu(study).stopped)


@pytest.mark.slow
def test_cached_misses_can_be_retried(study, mock_server_factory, cli, monkeypatch):
    plan_points(study, 1)
    mock_server_factory(lambda *_: NO_PANORAMA, "BAIDU")
    download_from_baidu(study)
    mock_server_factory(lambda *_: (200, {"status": 200, "message": ""}), "BAIDU")
    download_from_baidu(study, retry_misses=True)
    assert downloads.count_cached_misses(study, "baidu") == 4  # An authentication failure preserves the cached misses.
    mock_server_factory(lambda _path, query, _headers: build_image_response(query["location"]), "BAIDU")
    monkeypatch.setenv("STREETSAFE_KEY", "key")
    assert cli("download", study.name, "--provider", "baidu", "--may-store", "--ask-again").status == 0
    assert photos.select_filled_points(photos.read_photo_table(study))["lat"].tolist() == [31]
    assert downloads.count_cached_misses(study, "baidu") == 0


@pytest.mark.parametrize(("provider", "key"), [("mapillary", "a1" * 16), ("baidu", "MLY|1|abc")])
def test_key_is_not_sent_to_wrong_provider(study, provider, key):
    plan_points(study, 1)
    with pytest.raises(InputError, match="was not sent"):
        download_photos(study, provider, key, REQUESTS_PER_SECOND, may_store=True)


@pytest.mark.slow
def test_provider_change_clears_key_field(study):
    plan_points(study, 1)
    app = run_page(study, "ingestion/study")
    find_by_label(app.text_input, "Your key").set_value("for Baidu")
    find_by_label(app.button, "Download and score").click().run()
    find_by_label(app.segmented_control, "Photo provider").set_value("mapillary").run()
    assert find_by_label(app.text_input, "Your key").value == ""


@pytest.mark.slow
def test_rejected_key_does_not_relocate_points(dujiangyan, mock_server_factory):
    initial_photos = photos.read_photo_table(dujiangyan)
    mock_server_factory(create_openstreetmap_handler(103.4, 30.7, 20, 0.035), "OVERPASS")
    mock_server_factory(lambda *_: (200, {"status": 200, "message": ""}), "BAIDU")
    assert "did not accept the key" in str(download_from_baidu(dujiangyan).stopped)
    assert layers.count_layer_features(dujiangyan, "roads")
    pd.testing.assert_frame_equal(photos.read_photo_table(dujiangyan), initial_photos)


@pytest.mark.slow
@pytest.mark.parametrize("has_roads", [False, True])
def test_dujiangyan_requests_stay_within_boundary(dujiangyan, mock_server_factory, has_roads):
    if has_roads:
        mock_server_factory(create_openstreetmap_handler(103.4, 30.7, 20, 0.035), "OVERPASS")
        sampling_plan.import_osm_roads(dujiangyan)
    # Version 0.5.0 could store a point at this location, outside the city boundary.
    photos.set_locations(dujiangyan, pd.DataFrame({"lat": 31.3, "lon": 103.45, "heading": 90.0}, [1]))
    point_sampler = QueryLocationSelector(dujiangyan)
    first_round = point_sampler.select_next_batch(provider_requests.read_misses(dujiangyan, "baidu"))
    replacements = point_sampler.select_next_batch(first_round[["lat", "lon"]])
    assert len(replacements) == 522 - len(point_sampler.off_road_ids) > 200
    assert shapely.contains(
        sampling_plan.get_study_boundary(dujiangyan), create_points(pd.concat([first_round, replacements]))
    ).all()


@pytest.mark.slow
def test_point_is_not_snapped_to_road_outside_area(study, mock_server_factory):
    sampling_plan.set_area_by_vertices(study, [(103.6, 31), (103.61, 31), (103.61, 31.01), (103.6, 31.01)])
    photos.replace_plan(study, pd.DataFrame({"name": ["p"], "lat": 31.005, "lon": 103.601}))
    roads = [shapely.LineString([(lon, 30.9), (lon, 31.1)]) for lon in (103.5995, 103.605)]
    layers.store_layer(study, "roads", pd.DataFrame({"shape": roads}))
    mock_server_factory(lambda _path, query, _headers: build_image_response(query["location"]), "BAIDU")
    download_from_baidu(study)
    assert photos.read_photo_table(study)["lon"].tolist() == [103.605]


@pytest.mark.slow
def test_point_far_from_roads_is_reported_and_not_queried(study, mock_server_factory):
    photos.replace_plan(study, pd.DataFrame({"name": ["near", "far"], "lat": 31.005, "lon": [103.601, 103.7]}))
    layers.store_layer(study, "roads", pd.DataFrame({"shape": [shapely.LineString([(103.6, 30.9), (103.6, 31.1)])]}))
    cost_text = format_download_cost(study, "baidu")
    assert "paid requests will be 1." in cost_text
    assert "left without a photo: 1." in cost_text
    mock_server_factory(lambda _path, query, _headers: build_image_response(query["location"]), "BAIDU")
    summary = download_from_baidu(study)
    assert (summary.added, summary.waiting) == (1, 1)
    assert "more than 500 m from every road" in str(summary.notes[0])
    assert photos.read_photo_table(study)["lon"].tolist() == [103.6, 103.7]
