"""A local package index, and a copy of the launcher that installs stub packages from it."""

import os
import shutil
import sys
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from threading import Thread

import pytest

from launcher import ROOT


@pytest.fixture
def server_url(tmp_path, monkeypatch):
    """Serve `tmp_path` and return its URL. All downloads go there, and the user's pip and uv settings are ignored."""
    for name in list(os.environ):
        if name.startswith(("PIP_", "UV_")) or name.lower().endswith("_proxy"):
            monkeypatch.delenv(name)
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)) as http_server:
        Thread(target=http_server.serve_forever, args=[0.01]).start()
        base_url = f"http://127.0.0.1:{http_server.server_port}"
        variables = {
            "PIP_CONFIG_FILE": os.devnull,
            "PIP_NO_CACHE_DIR": "1",
            "PIP_INDEX_URL": f"{base_url}/simple",
            "STREETSAFE_TORCH_INDEX_URL": f"{base_url}/cpu",
            "UV_HTTP_RETRIES": "0",
            "UV_NO_CONFIG": "1",
            "UV_PYTHON_INSTALL_DIR": str(tmp_path / "pythons"),
            "UV_PYTHON_INSTALL_MIRROR": f"{base_url}/python",
            "PATH": f"{Path(sys._base_executable).parent}{os.pathsep}{os.environ['PATH']}",
        }
        for name, value in variables.items():
            monkeypatch.setenv(name, value)
        yield base_url
        http_server.shutdown()


@pytest.fixture
def launcher_copy(tmp_path):
    directory = tmp_path / "规划院 (new), 2"
    shutil.copytree(ROOT / "launcher", directory / "launcher")
    for name in ("run.py", "pyproject.toml", "Streetsafe.bat", "Streetsafe.command"):
        shutil.copy(ROOT / name, directory)
    (directory / "requirements.txt").write_text("streetsafe\nonnxruntime\ntorch\n")
    (directory / "constraints.txt").write_text("onnxruntime==1\ntorch==1\nuv==1\n")
    return directory
