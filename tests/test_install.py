"""Smoke test of the built wheel outside the checkout."""

import os
import subprocess
import sys
import zipfile

import pandas as pd

from streetsafe import settings
from tests.support.browser import wait_for_map_render
from tests.support.processes import run_server, start_command


def test_wheel_runs_in_ascii_locale_without_modifying_install(sample_photo_directory, tmp_path, page):
    build_command = [sys.executable, "-m", "hatchling", "build", "--target=wheel", f"--directory={tmp_path}"]
    subprocess.run(build_command, cwd=settings.BUNDLE_DIRECTORY, check=True)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(site := tmp_path / "程序 files")
    installed_paths = sorted(site.rglob("*"))
    assert {site / "streetsafe/py.typed", site / "streetsafe/_bundle/.streamlit/config.toml"} <= set(installed_paths)
    environment = os.environ | {"PYTHONPATH": str(site), "STREETSAFE_HOME": str(tmp_path / "家 home"), "LC_ALL": "C"}
    environment |= {"PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0", "PYTHONDONTWRITEBYTECODE": "1"}
    (user_directory := tmp_path / "user").mkdir()
    environment = {name: value for name, value in environment.items() if "TELEMETRY" not in name and "XDG" not in name}
    environment |= {"HOME": str(user_directory)}
    options = {"cwd": tmp_path, "env": environment}
    bundle_name = subprocess.check_output(
        [sys.executable, "-c", "import streetsafe.settings as s; print(s.BUNDLE_DIRECTORY.name)"], **options
    )
    assert bundle_name.strip() == b"_bundle"
    next(sample_photo_directory.iterdir()).rename(sample_photo_directory / "幸福路.jpg")
    assert (
        "Scored 12 of 12"
        in start_command("score", sample_photo_directory, "--out", "评分.csv", **options).communicate()[1]
    )
    assert list(user_directory.iterdir()) == []  # ONNX Runtime's telemetry would keep a device id here.
    assert "幸福路.jpg" in set(pd.read_csv(tmp_path / "评分.csv")["photo"])
    with run_server("app", "--no-browser", **options) as (url, _):
        page.goto(url)
        wait_for_map_render(page)
    assert sorted(site.rglob("*")) == installed_paths
