from dataclasses import replace

import pytest
import shapely

from streetsafe.errors import InputError
from streetsafe.http_client import HttpClient, ServiceError
from streetsafe.spatial import osm
from streetsafe.spatial.road_segments import build_road_segments
from tests.support.services import create_openstreetmap_handler

SQUARE = shapely.box(103.6, 31.0, 103.624, 31.024)
GRID_HANDLER = create_openstreetmap_handler(103.6, 31, 6, 0.004)
REQUESTS = {"OVERPASS": lambda: osm.fetch_roads(SQUARE), "NOMINATIM": lambda: osm.fetch_boundary("测试市")}


SHIPPED_ROADS_RETRY_POLICY = osm.ROADS_RETRY_POLICY


@pytest.fixture(autouse=True)
def _no_retry_delay(monkeypatch):
    monkeypatch.setattr(osm, "ROADS_RETRY_POLICY", replace(osm.ROADS_RETRY_POLICY, backoff_seconds=0))
    monkeypatch.setattr(osm, "SEARCH_RETRY_POLICY", replace(osm.SEARCH_RETRY_POLICY, backoff_seconds=0))
    monkeypatch.setattr(osm, "HttpClient", lambda _rate, patience: HttpClient(1000, patience))


def test_timed_out_response_is_rejected_and_not_cached(mock_server_factory):
    remark = {"remark": 'runtime error: Query timed out in "query" at line 1 after 91 seconds.'}
    mock_server_factory(lambda *request: (200, GRID_HANDLER(*request)[1] | remark), "OVERPASS")
    with pytest.raises(ServiceError, match="before it had sent all the roads"):
        osm.fetch_roads(SQUARE)
    mock_server_factory(GRID_HANDLER, "OVERPASS")
    # The grid has 60 edges. At each of the four corners, two edges merge into one segment.
    assert len(osm.fetch_roads(SQUARE)) == 56


@pytest.mark.parametrize("service", REQUESTS)
@pytest.mark.parametrize("body", [b"<html>Error</html>", [], {"elements": []}])
@pytest.mark.parametrize("status", [403, 429, 500, 502, 504])
def test_http_error_is_reported_after_retries(mock_server_factory, service, status, body):
    requested_paths = []
    mock_server_factory(lambda path, *_: requested_paths.append(path) or (status, body), service)
    with pytest.raises(ServiceError, match=f"HTTP {status}"):
        REQUESTS[service]()
    assert len(requested_paths) == (1 if status == 403 else {"OVERPASS": 3, "NOMINATIM": 2}[service])


@pytest.mark.parametrize("service", REQUESTS)
@pytest.mark.parametrize("body", [b"<html>Log in</html>", {"error": "down"}])
def test_malformed_response_is_not_treated_as_empty(mock_server_factory, service, body):
    mock_server_factory(lambda *_: (200, body), service)
    with pytest.raises(ServiceError, match="cannot read"):
        REQUESTS[service]()


def test_transient_errors_are_retried(mock_server_factory):
    failures = [(429, b""), (504, b"")]
    mock_server_factory(lambda *request: failures.pop() if failures else GRID_HANDLER(*request), "OVERPASS")
    assert len(osm.fetch_roads(SQUARE)) == 56


def test_area_without_roads_raises_input_error(mock_server_factory):
    mock_server_factory(lambda *_: (200, {"elements": []}), "OVERPASS")
    with pytest.raises(InputError, match="no roads"):
        osm.fetch_roads(SQUARE)


@pytest.mark.parametrize("service", REQUESTS)
def test_requests_send_user_agent(mock_server_factory, service):
    user_agents = []
    mock_server_factory(
        lambda path, query, headers: user_agents.append(headers["User-Agent"]) or GRID_HANDLER(path, query, headers),
        service,
    )
    REQUESTS[service]()
    assert [agent.split("/")[0] for agent in user_agents] == ["Streetsafe"]


def test_large_area_is_split_into_covering_tiles(mock_server_factory):
    tiles = []

    def handle_request(path, query, headers):
        coordinates = list(map(float, query["data"].split('poly:"')[1].split('"')[0].split()))
        tiles.append(shapely.Polygon(zip(coordinates[1::2], coordinates[::2], strict=True)))
        return GRID_HANDLER(path, query, headers)

    mock_server_factory(handle_request, "OVERPASS")
    area = shapely.Point(103.6, 31).buffer(0.4)
    assert len(osm.fetch_roads(area)) == 56
    assert len(tiles) == 4
    assert shapely.union_all(tiles).contains(area)


def test_ways_are_merged_and_split_at_junctions():
    node_locations = {1: (0, 0), 2: (1, 0), 3: (2, 0), 4: (3, 0), 5: (2, 1), 6: (0.5, -1), 7: (0.5, 1)}
    nodes = [{"type": "node", "id": node, "lon": x, "lat": y} for node, (x, y) in node_locations.items()]
    way_nodes = {"B": [1, 2], "A": [4, 3, 2], None: [3, 5], "Bridge": [6, 7]}
    ways = [
        {"type": "way", "nodes": node_ids, "tags": {"name": name} if name else {}}
        for name, node_ids in way_nodes.items()
    ]
    roads = build_road_segments(ways + nodes, shapely.box(-5, -5, 5, 5))
    segments = sorted(zip(roads["name"].fillna(""), shapely.length(roads["shape"]), strict=True))
    assert segments == [("", 1), ("A", 1), ("A", 2), ("Bridge", 2)]


def test_overpass_retry_waits_30_seconds_after_429(mock_server_factory, monkeypatch):
    delays = []
    monkeypatch.setattr(osm, "ROADS_RETRY_POLICY", SHIPPED_ROADS_RETRY_POLICY)
    monkeypatch.setattr("time.sleep", delays.append)
    mock_server_factory(lambda *_: (429, b""), "OVERPASS")
    with pytest.raises(InputError, match="HTTP 429"):
        osm.fetch_roads(shapely.box(103.6, 31, 103.61, 31.01))
    assert sum(delay >= 30 for delay in delays) == SHIPPED_ROADS_RETRY_POLICY.max_attempts - 1
