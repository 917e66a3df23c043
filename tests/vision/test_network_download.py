"""Model weight download, tested with small synthetic files on a local mirror."""

import hashlib
import itertools
import socket
import threading
import time
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace
from unittest.mock import patch

import numpy as np
import pytest

from streetsafe.http_client import RetryPolicy
from streetsafe.vision import file_download
from streetsafe.vision.network_download import (
    DINO,
    ExpectedFile,
    NetworkUnavailableError,
    fetch_network,
    get_network_directory,
    has_network,
)

FILE_NAME = "model.safetensors"
CONTENT = np.random.default_rng(0).bytes(3_000_000)


class MockMirrorHandler(BaseHTTPRequestHandler):
    def do_HEAD(self):
        self.send_response(self.server.status)
        self.end_headers()

    def do_GET(self):
        mirror = self.server
        offset = int(self.headers["Range"].removeprefix("bytes=").rstrip("-"))
        mirror.asked.append(offset)
        body = mirror.content[offset if mirror.status == 206 else 0 :]
        self.send_response(mirror.status)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        with suppress(ConnectionError):
            self.wfile.write(body[: mirror.cut_after])
            for byte in body[mirror.cut_after :] if mirror.trickles else b"":
                self.wfile.write(bytes([byte]))
                time.sleep(0.01)

    def log_message(self, *_):
        pass


@pytest.fixture(autouse=True)
def small_network(monkeypatch, tmp_path):
    monkeypatch.setattr(file_download, "RETRY_POLICY", RetryPolicy(max_attempts=3, backoff_seconds=0))
    monkeypatch.setenv("STREETSAFE_HOME", str(tmp_path / "home"))
    with patch.dict(
        DINO.files, {FILE_NAME: ExpectedFile(len(CONTENT), hashlib.sha256(CONTENT).hexdigest())}, clear=True
    ):
        yield


@pytest.fixture
def mirror(monkeypatch):
    server = ThreadingHTTPServer(("127.0.0.1", 0), MockMirrorHandler)
    server.content = CONTENT
    server.status = 206
    server.cut_after = None
    server.trickles = False
    server.asked = []
    threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
    monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{server.server_port}")
    yield server
    server.shutdown()
    server.server_close()


def test_download_is_cached_and_reports_progress(mirror):
    updates = []
    fetch_network(progress=updates.append)
    fetch_network()
    assert (get_network_directory() / FILE_NAME).read_bytes() == CONTENT
    assert mirror.asked == [0]
    assert updates[-1].done == 3


def test_download_uses_socks_proxy(mirror, socks_proxy, monkeypatch):
    monkeypatch.setenv("ALL_PROXY", f"socks://127.0.0.1:{socks_proxy.server_address[1]}")
    assert (fetch_network() / FILE_NAME).read_bytes() == CONTENT
    assert socks_proxy.asked == ["127.0.0.1"] * 2


def test_interrupted_download_resumes_from_offset(mirror):
    mirror.cut_after = 500_000
    with pytest.raises(NetworkUnavailableError, match="interrupted"):
        fetch_network()
    assert not has_network()
    mirror.cut_after = None
    fetch_network()
    assert mirror.asked == [0, 500_000, 1_000_000, 1_500_000]
    assert (get_network_directory() / FILE_NAME).read_bytes() == CONTENT


@pytest.mark.slow
@pytest.mark.parametrize("unthrottled_bytes", [0, 500_000])
def test_download_below_minimum_rate_is_aborted(mirror, monkeypatch, unthrottled_bytes):
    monkeypatch.setattr(file_download, "READ_TIMEOUT_SECONDS", 0.3)
    mirror.cut_after = unthrottled_bytes
    mirror.trickles = True
    with pytest.raises(NetworkUnavailableError, match="too slow"):
        fetch_network()


def test_download_above_minimum_rate_continues(monkeypatch):
    seconds = itertools.count()
    monkeypatch.setattr(file_download, "time", SimpleNamespace(monotonic=lambda: next(seconds)))
    chunks = [bytes(2 * file_download.MIN_BYTES_PER_SECOND)] * 100
    assert list(file_download._enforce_min_throughput(chunks)) == chunks


def test_download_succeeds_without_range_support(mirror):
    mirror.status = 200
    mirror.cut_after = 500_000
    with pytest.raises(NetworkUnavailableError):
        fetch_network()
    mirror.cut_after = None
    assert (fetch_network() / FILE_NAME).read_bytes() == CONTENT


@pytest.mark.parametrize("content", [b"<html>Sign in to this Wi-Fi</html>", CONTENT[::-1]], ids=["page", "same size"])
def test_invalid_download_is_deleted(mirror, content):
    mirror.content = content
    with pytest.raises(NetworkUnavailableError, match="wrong or damaged"):
        fetch_network()
    assert not list(get_network_directory().iterdir())


def test_http_error_reports_status(mirror):
    mirror.status = 403
    with pytest.raises(NetworkUnavailableError, match="HTTP 403"):
        fetch_network()


@pytest.mark.parametrize(("status", "request_count"), [(404, 1), (408, 3), (429, 3), (503, 3)])
def test_only_transient_statuses_are_retried(mirror, status, request_count):
    mirror.status = status
    with pytest.raises(NetworkUnavailableError, match=f"HTTP {status}"):
        fetch_network()
    assert len(mirror.asked) == request_count


def test_timeout_error_omits_password(monkeypatch):
    monkeypatch.setattr(file_download, "PROBE_TIMEOUT_SECONDS", 0.2)
    with (
        socket.create_server(("127.0.0.1", 0)) as unresponsive_socket,
        pytest.raises(NetworkUnavailableError) as exception_info,
    ):
        fetch_network(f"http://me:secret@127.0.0.1:{unresponsive_socket.getsockname()[1]}")
    assert "does not answer" in str(exception_info.value)
    assert "secret" not in str(exception_info.value)


def test_corrupt_cached_file_is_downloaded_again(mirror):
    (fetch_network() / FILE_NAME).write_bytes(CONTENT[::-1])
    assert (fetch_network() / FILE_NAME).read_bytes() == CONTENT


def test_local_source_is_verified(tmp_path):
    (tmp_path / FILE_NAME).write_bytes(CONTENT[:100])
    with pytest.raises(NetworkUnavailableError, match=FILE_NAME):
        fetch_network(str(tmp_path))
    (tmp_path / FILE_NAME).write_bytes(CONTENT)
    assert (fetch_network(str(tmp_path)) / FILE_NAME).read_bytes() == CONTENT


def test_offline_bundle_skips_download(mirror, tmp_path, monkeypatch):
    monkeypatch.setattr("streetsafe.settings.OFFLINE_NETWORKS_DIRECTORY", tmp_path)
    (tmp_path / get_network_directory().name).mkdir()
    (tmp_path / get_network_directory().name / FILE_NAME).write_bytes(CONTENT)
    fetch_network()
    assert has_network()
    assert mirror.asked == []
