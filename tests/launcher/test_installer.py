"""Error diagnosis and configuration, using the real uv and pip against local servers."""

import socket
import sys
from pathlib import Path

import pytest
from uv import find_uv_bin

from launcher.installer import diagnose_failure, run_installer
from launcher.messages import InstallError, LauncherMessage
from launcher.uv_setup import build_uv_variables, convert_pip_options, read_pip_options
from tests.support.wheels import write_wheel


@pytest.fixture
def closed_port_address():
    with socket.socket() as closed_socket:
        closed_socket.bind(("127.0.0.1", 0))
        yield f"127.0.0.1:{closed_socket.getsockname()[1]}"


def capture_uv_error(directory, pip_options):
    command = [
        find_uv_bin(),
        "pip",
        "install",
        "--no-cache",
        "--python",
        sys.executable,
        "--target",
        directory / "site",
    ]
    with pytest.raises(InstallError) as raised:
        run_installer([*command, "example==3"], directory, build_uv_variables(pip_options))
    return raised.value


def test_unreachable_index_reports_network_error(server_url, closed_port_address, tmp_path):
    error = capture_uv_error(tmp_path, {"index-url": f"http://{closed_port_address}"})
    assert error.message == LauncherMessage.NETWORK


def test_unreachable_proxy_reports_proxy_error(server_url, closed_port_address, tmp_path):
    pip_options = {"index-url": server_url.replace("http", "https"), "proxy": f"http://{closed_port_address}"}
    assert capture_uv_error(tmp_path, pip_options).message == LauncherMessage.PROXY


def test_outdated_index_reports_missing_version(server_url, tmp_path):
    write_wheel(tmp_path / "example", "example", "2")
    error = capture_uv_error(tmp_path, {"index-url": server_url})
    assert str(error) == LauncherMessage.PACKAGE_NOT_FOUND.format_text(package="example==3")


def test_truncated_wheel_reports_corrupt_package(server_url, tmp_path):
    wheel_path = write_wheel(tmp_path / "wheels", "example", "3")
    wheel_path.write_bytes(wheel_path.read_bytes()[:100])
    error = capture_uv_error(tmp_path, {"index-url": server_url, "find-links": str(wheel_path.parent)})
    assert error.message == LauncherMessage.CORRUPT_PACKAGE


@pytest.mark.slow
def test_pip_reports_network_error_for_unreachable_index(server_url, closed_port_address, tmp_path):
    command = [sys.executable, "-m", "pip", "download", "--retries=1", "--dest", tmp_path, "uv==1"]
    with pytest.raises(InstallError) as raised:
        run_installer(command, tmp_path, {"PIP_INDEX_URL": f"http://{closed_port_address}"})
    assert raised.value.message == LauncherMessage.NETWORK


@pytest.mark.parametrize(
    ("output", "expected"),
    [
        ("error: Failed to download `torch`\n  cause: 磁盘空间不足。 (os error 112)", LauncherMessage.NO_SPACE),
        ("error: Failed to download `av`\n  cause: Permission denied (os error 13)", LauncherMessage.PERMISSION_DENIED),
        ("error: Failed to fetch\n  cause: invalid peer certificate: UnknownIssuer", LauncherMessage.CERTIFICATE),
        ("error: Failed to download and build `trueskill`\n  cause: The build backend failed", LauncherMessage.UNKNOWN),
    ],
)
def test_failed_download_does_not_mask_root_cause(output, expected):
    assert diagnose_failure(output, Path()).message == expected


@pytest.mark.slow
def test_pip_options_are_converted_in_pip_precedence(server_url, tmp_path, monkeypatch):
    config_path = tmp_path / "pip.conf"
    config_path.write_text(
        "[install]\ntrusted-host = install.example\n"
        "[global]\nindex-url = https://global.example\ntrusted-host = global.example\n"
        "extra-index-url =\n  https://a.example\n  https://b.example\n"
        "find-links = missing-directory https://c.example\n"
    )
    monkeypatch.setenv("PIP_CONFIG_FILE", str(config_path))
    variables = convert_pip_options(read_pip_options())
    assert variables["UV_DEFAULT_INDEX"] == f"{server_url}/simple"
    assert variables["UV_INDEX"] == "https://a.example https://b.example"
    assert variables["UV_INSECURE_HOST"] == "install.example"
    assert variables["UV_FIND_LINKS"].split(",")[-1] == "https://c.example"
    assert "missing-directory" not in variables["UV_FIND_LINKS"]


def test_uv_variable_overrides_pip_option(monkeypatch):
    monkeypatch.setenv("UV_DEFAULT_INDEX", "https://uv.example")
    assert "UV_DEFAULT_INDEX" not in build_uv_variables({"index-url": "https://pip.example"})
