"""Download of the uv executable, and its configuration from the user's pip settings, which uv does not read."""

from __future__ import annotations

import ast
import os
import subprocess
import sys
import zipfile
from collections.abc import Mapping
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory

from launcher import ROOT
from launcher.installer import read_pinned_version, run_installer
from launcher.messages import InstallError, LauncherMessage

UV_FILE_NAME = "uv.exe" if os.name == "nt" else "uv"
_UV_VARIABLE_BY_PIP_OPTION = (
    ("index-url", "UV_DEFAULT_INDEX"),
    ("extra-index-url", "UV_INDEX"),
    ("trusted-host", "UV_INSECURE_HOST"),
    ("cert", "SSL_CERT_FILE"),
    ("client-cert", "SSL_CLIENT_CERT"),
    ("proxy", "HTTP_PROXY"),
    ("proxy", "HTTPS_PROXY"),
)
_UV_DEFAULTS = {
    # Search every index, as pip does. The constraints file pins each version.
    "UV_INDEX_STRATEGY": "unsafe-best-match",
    "UV_SYSTEM_CERTS": "1",
    "UV_HTTP_TIMEOUT": "180",
    # A slow computer can exceed the default of 60 s on one generated module.
    "UV_COMPILE_BYTECODE_TIMEOUT": "600",
}


def download_uv() -> Path:
    """Return the path of the pinned uv executable. On the first call, pip downloads it."""
    version = read_pinned_version("uv")
    uv_path = ROOT / ".uv" / version / UV_FILE_NAME
    if uv_path.exists():
        return uv_path
    if not find_spec("pip"):
        raise InstallError(LauncherMessage.NO_PIP)
    uv_path.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=uv_path.parent) as download_directory:
        options = ["--only-binary=:all:", "--disable-pip-version-check", "--dest", download_directory]
        pip_command = [sys.executable, "-m", "pip", "download", *options, f"uv=={version}"]
        run_installer(pip_command, uv_path.parent, {"PIP_REQUIRE_VIRTUALENV": "0"})
        with zipfile.ZipFile(next(Path(download_directory).glob("*.whl"))) as wheel:
            extracted_path = Path(wheel.extract(f"uv-{version}.data/scripts/{UV_FILE_NAME}", download_directory))
        extracted_path.chmod(0o755)
        extracted_path.replace(uv_path)
    return uv_path


def read_pip_options() -> dict[str, str]:
    """Return the options that `pip install` takes from its configuration files and environment variables."""
    listing = subprocess.run(
        [sys.executable, "-m", "pip", "config", "list"],
        env={**os.environ, "PYTHONIOENCODING": "utf-8"},
        capture_output=True,
        encoding="utf-8",
    ).stdout
    options: dict[str, str] = {}
    for section in ("global.", "install.", ":env:."):
        for line in listing.splitlines():
            key, _, value_literal = line.partition("=")
            if key.startswith(section):
                options[key[len(section) :]] = ast.literal_eval(value_literal)
    return options


def convert_pip_options(pip_options: Mapping[str, str]) -> dict[str, str]:
    """Return the environment variables that give uv the indexes, certificates and proxy of `pip_options`."""
    variables = {variable: pip_options.get(option, "") for option, variable in _UV_VARIABLE_BY_PIP_OPTION}
    # pip skips a missing directory, and uv fails on it.
    locations = pip_options.get("find-links", "").split()
    variables["UV_FIND_LINKS"] = ",".join(path for path in locations if "://" in path or Path(path).exists())
    return {variable: value.strip().replace("\n", " ") for variable, value in variables.items() if value}


def build_uv_variables(pip_options: Mapping[str, str]) -> dict[str, str]:
    """Return the environment variables to add for uv. A `UV_` variable that the user has set takes precedence."""
    variables = {**_UV_DEFAULTS, **convert_pip_options(pip_options)}
    if os.name == "nt":
        # uv's default is in AppData, which the Microsoft Store's Python redirects. get-python.bat uses this path too.
        variables["UV_PYTHON_INSTALL_DIR"] = str(Path.home() / "streetsafe-packages" / "python")
    return {name: value for name, value in variables.items() if not (name.startswith("UV_") and name in os.environ)}
