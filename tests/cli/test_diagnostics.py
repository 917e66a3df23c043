import hashlib
import shutil

import pytest

from streetsafe import settings
from streetsafe.plotting import basemaps
from streetsafe.storage import models
from streetsafe.vision.network_download import DINO_FILES, ExpectedFile, get_network_directory
from streetsafe.workflows.diagnostics import installation
from tests.support.frames import FRAME_PATHS
from tests.support.services import create_open_imagery_handler, create_openstreetmap_handler, encode_unique_jpeg

KEY = "Secret0Key1ForTests"
SERVICES = ("BAIDU", "MAPILLARY", "PANORAMAX", "NOMINATIM", "OVERPASS")
PHOTO_RESPONSE = (200, encode_unique_jpeg(FRAME_PATHS[0], ""))


@pytest.fixture
def requested_paths(mock_server_factory, monkeypatch):
    """Mock all services in `SERVICES` and return the list of requested URL paths."""
    paths = []
    osm_handler = create_openstreetmap_handler(103.6, 30.98, 6, 0.004)

    def handle_request(path, query, headers):
        paths.append(path)
        if path in ("/search", "/interpreter"):
            return osm_handler(path, {"q": "测试"}, headers)
        return (
            create_open_imagery_handler(lambda _path: PHOTO_RESPONSE)(path, query, headers)
            if "bbox" in query
            else PHOTO_RESPONSE
        )

    mock_server_factory(handle_request, *SERVICES)
    monkeypatch.setenv("STREETSAFE_KEY", KEY)
    return paths


@pytest.fixture
def services_only(monkeypatch):
    monkeypatch.setattr(installation, "build_installation_checks", list)


@pytest.mark.slow
def test_doctor_without_services_checks_models_offline(cli, requested_paths):
    result = cli("doctor")
    assert result.status == 0
    assert "OK      Model paper: It loads" in result.out
    assert "ABSENT  Model detailed" in result.out
    assert requested_paths == []


def test_doctor_runs_detailed_model(cli, installed_detailed_network):
    assert "OK      Model detailed: It loads" in cli("doctor").out


@pytest.mark.slow
def test_doctor_names_corrupt_detailed_model_file(cli):
    get_network_directory().mkdir(parents=True, exist_ok=True)
    for name in DINO_FILES:
        (get_network_directory() / name).write_bytes(b"{}")
    result = cli("doctor")
    shutil.rmtree(get_network_directory())
    assert "FAILED  Model detailed: These files are damaged: config.json" in result.out


def test_doctor_reports_missing_package_and_corrupt_model(cli, tmp_path, monkeypatch):
    monkeypatch.setattr(
        installation.metadata, "requires", lambda _name: ["numpy<1", "not-installed", "x; extra == 'dev'"]
    )
    shutil.copytree(settings.BUNDLE_DIRECTORY / "models" / "paper", tmp_path / "models" / "paper")
    (tmp_path / "models" / "paper" / "weights.safetensors").write_bytes(b"cut")
    monkeypatch.setattr(settings, "BUNDLE_DIRECTORY", tmp_path)
    monkeypatch.setattr(models, "load_bundled_model", models.load_bundled_model.__wrapped__)
    result = cli("doctor")
    assert result.status == 1
    assert "wrong version: numpy<1, not-installed." in result.out
    assert "FAILED  Model paper" in result.out


@pytest.mark.usefixtures("services_only")
class TestServices:
    @pytest.mark.parametrize(
        ("service", "path"),
        [
            ("mapillary", "/images"),
            ("panoramax", "/api/search"),
            ("nominatim", "/search"),
            ("overpass", "/interpreter"),
        ],
    )
    def test_only_named_service_is_requested(self, cli, requested_paths, service, path):
        assert cli("doctor", service).out.startswith(f"OK      {service}: ")
        assert [other for other in requested_paths if not other.endswith(".jpg")] == [path]

    def test_baidu_requires_may_pay(self, cli, requested_paths):
        result = cli("doctor", "baidu")
        assert result.status == 1
        assert "--may-pay" in result.out
        assert requested_paths == []

    def test_baidu_warns_before_request_and_never_retries(self, cli, mock_server_factory, capsys, monkeypatch):
        stderr_at_request = []
        mock_server_factory(lambda *_: stderr_at_request.append(capsys.readouterr().err) or (502, b""), "BAIDU")
        monkeypatch.setenv("STREETSAFE_KEY", KEY)
        assert cli("doctor", "baidu", "baidu", "--may-pay").status == 1
        assert stderr_at_request == ["Streetsafe now sends one paid request to Baidu. The picture is not stored.\n"]

    def test_key_is_not_sent_to_two_providers(self, cli, requested_paths):
        assert cli("doctor", "baidu", "mapillary", "--may-pay").status == 2
        assert requested_paths == []

    @pytest.mark.parametrize("service", ["baidu", "mapillary"])
    def test_echoed_key_is_redacted(self, cli, mock_server_factory, monkeypatch, service):
        mock_server_factory(
            lambda *_: (200, {"status": 200, "message": KEY, "error": {"code": 190, "message": KEY}}), *SERVICES
        )
        monkeypatch.setenv("STREETSAFE_KEY", KEY)
        result = cli("doctor", service, "--may-pay")
        assert "did not accept the key" in result.out
        assert KEY not in result.out + result.err

    @pytest.mark.parametrize(("response", "expected_message"), [(PHOTO_RESPONSE, "map tile"), ((403, b""), "HTTP 403")])
    def test_basemap_check_requests_tile(
        self, cli, mock_server_factory, tmp_path, monkeypatch, response, expected_message
    ):
        monkeypatch.setenv("STREETSAFE_HOME", str(tmp_path))
        url = mock_server_factory(lambda path, *_: response if path == "/4/12/9.png" else (404, b""))
        basemaps.save_basemap(basemaps.Basemap("own", url + "/{z}/{x}/{-y}.png?key=" + KEY))
        result = cli("doctor", "basemap")
        assert expected_message in result.out
        assert KEY not in result.out + result.err

    @pytest.mark.parametrize(("content", "status"), [(b"{}", 0), (b"<html>Log in</html>", 1)])
    def test_mirror_check_verifies_file_content(self, cli, mock_server_factory, monkeypatch, content, status):
        monkeypatch.setitem(DINO_FILES, "config.json", ExpectedFile(2, hashlib.sha256(b"{}").hexdigest()))
        monkeypatch.setenv("HF_ENDPOINT", mock_server_factory(lambda *_: (200, content)))
        assert cli("doctor", "huggingface").status == status
