"""Local mock servers for external services, with responses that follow the services' documentation."""

import io
import json
import random
import select
import socket
import threading
from collections import Counter
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from socketserver import BaseRequestHandler, ThreadingTCPServer
from urllib.parse import parse_qsl, urlsplit

import pytest
from PIL import Image


@pytest.fixture
def mock_server_factory(monkeypatch):
    """A function that starts a mock HTTP server for the named services and returns its URL.

    Its first argument is `handle_request(path, query, headers) -> (status, JSON or bytes)`.
    """
    servers = []

    def start_server(handle_request, *services):
        class MockServiceHandler(BaseHTTPRequestHandler):
            def do_GET(self):
                url, body = urlsplit(self.path), self.rfile.read(int(self.headers.get("Content-Length", 0))).decode()
                status, content = handle_request(url.path, dict(parse_qsl(url.query or body)), self.headers)
                self.send_response(status)
                self.end_headers()
                self.wfile.write(content if isinstance(content, bytes) else json.dumps(content).encode())

            do_POST = do_GET

            def log_message(self, *_):
                pass

        servers.append(server := ThreadingHTTPServer(("127.0.0.1", 0), MockServiceHandler))
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        for service in services:
            monkeypatch.setenv(f"STREETSAFE_{service}_URL", f"http://127.0.0.1:{server.server_port}")
        return f"http://127.0.0.1:{server.server_port}"

    yield start_server
    for server in servers:
        server.shutdown()
        server.server_close()


@pytest.fixture
def socks_proxy(monkeypatch):
    """A SOCKS 5 proxy that relays to 127.0.0.1 only. Its `asked` attribute lists the requested host names."""

    class SocksHandler(BaseRequestHandler):
        def handle(self):
            client = self.request
            client.recv(257)
            client.sendall(b"\5\0")
            request = client.recv(262)
            server.asked.append(request[5:-2].decode() if request[3] == 3 else socket.inet_ntoa(request[4:8]))
            with socket.create_connection(("127.0.0.1", int.from_bytes(request[-2:]))) as target:
                client.sendall(b"\5\0\0\1" + bytes(6))
                while True:
                    source = select.select([client, target], [], [])[0][0]
                    data = source.recv(65536)
                    if not data:
                        return
                    (target if source is client else client).sendall(data)

    # Set each variable before deleting it, so that monkeypatch also reverts values that the product writes.
    for name in ("http_proxy", "https_proxy", "all_proxy", "no_proxy"):
        monkeypatch.setenv(name, "")
        monkeypatch.delenv(name)
        monkeypatch.delenv(name.upper(), raising=False)
    with ThreadingTCPServer(("127.0.0.1", 0), SocksHandler) as server:
        server.asked = []
        server.daemon_threads = True
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        yield server
        server.shutdown()


def encode_unique_jpeg(photo_path, comment):
    """Return `photo_path` as JPEG bytes with `comment` embedded, so that each comment gives a distinct digest."""
    buffer = io.BytesIO()
    Image.open(photo_path).save(buffer, "JPEG", quality=90, comment=comment)
    return buffer.getvalue()


def create_open_imagery_handler(handle_image_request):
    """Return a mock Mapillary and Panoramax handler with one photo at the centre of every bounding box.

    `handle_image_request(path)` returns the response for that photo's image.
    """

    def handle_request(path, query, headers):
        if path.endswith(".jpg"):
            return handle_image_request(path)
        west, south, east, north = map(float, query["bbox"].split(","))
        location = [round((west + east) / 2, 6), round((south + north) / 2, 6)]
        url = f"http://{headers['Host']}/{location[0]}-{location[1]}.jpg"
        feature = {"geometry": {"coordinates": location}, "thumb_1024_url": url, "assets": {"sd": {"href": url}}}
        feature["properties"] = {"license": "CC-BY-SA-4.0"}
        return 200, {"data" if path == "/images" else "features": [feature]}

    return handle_request


class MockBaiduService:
    """Mock Baidu API: serves real photos, fails at random, has coverage gaps, and enforces a quota."""

    API_KEY = "Secret0Key1ForTests"

    def __init__(self, photo_directory, quota):
        self.photo_paths, self.quota = sorted(photo_directory.glob("*.jpg")), quota
        self.served_counts, self.no_coverage_counts, self.rng, self.lock = (
            Counter(),
            Counter(),
            random.Random(0),
            threading.Lock(),
        )

    def __call__(self, _path, query, _headers):
        if query.get("ak") != self.API_KEY:
            return 200, {"status": 200, "message": "APP不存在，AK有误请检查再重试"}
        assert query["coordtype"] == "wgs84ll"
        assert query["width"] == "1024"
        assert query["height"] == "512"
        lon, lat = map(float, query["location"].split(","))
        assert 103 < lon < 104
        assert 30 < lat < 32
        with self.lock:
            random_value, served_total = self.rng.random(), self.served_counts.total()
            if random_value < 0.04:
                return 502, b"Bad gateway"
            if random_value < 0.08:
                return 200, {"status": 402, "message": "当前并发量已经超过约定并发配额，限制访问"}
            if served_total >= self.quota:
                return 200, {"status": 302, "message": "天配额超限，限制访问"}
            if random.Random(query["location"]).random() < 0.15:
                self.no_coverage_counts[query["location"]] += 1
                return 200, {"status": 402, "message": "请求的坐标周围没有全景图"}
            self.served_counts[query["location"]] += 1
        return 200, encode_unique_jpeg(self.photo_paths[served_total % len(self.photo_paths)], query["location"])


def create_openstreetmap_handler(west, south, grid_size, spacing_degrees):
    """Return a mock Nominatim and Overpass handler for a square area of `grid_size` × `grid_size` junctions."""
    east, north = west + spacing_degrees * grid_size, south + spacing_degrees * grid_size
    nodes = [
        {
            "type": "node",
            "id": 1 + row * grid_size + column,
            "lat": south + spacing_degrees * (row + 0.5),
            "lon": west + spacing_degrees * (column + 0.5),
        }
        for row in range(grid_size)
        for column in range(grid_size)
    ]
    streets = [(f"东{n}路", nodes[n * grid_size : (n + 1) * grid_size]) for n in range(grid_size)] + [
        (f"北{n}街", nodes[n::grid_size]) for n in range(grid_size)
    ]
    ways = [
        {
            "type": "way",
            "id": way_id,
            "nodes": [node["id"] for node in street_nodes],
            "tags": {"highway": "residential", "name": name},
        }
        for way_id, (name, street_nodes) in enumerate(streets, 1)
    ]
    ring = [[west, south], [east, south], [east, north], [west, north], [west, south]]
    geocoding_result = {
        "place_id": 1, "osm_type": "relation", "osm_id": 1, "lat": str(south), "lon": str(west), "importance": 0.5,
        "display_name": "测试市, 四川省", "boundingbox": [str(grid_size) for grid_size in (south, north, west, east)],
        "geojson": {"type": "Polygon", "coordinates": [ring]},
    }  # fmt: skip

    def handle_request(path, query, _headers):
        if path.endswith("/search"):
            return 200, [geocoding_result] if "测试" in query["q"] else []
        return 200, {"version": 0.6, "elements": nodes + ways}

    return handle_request
