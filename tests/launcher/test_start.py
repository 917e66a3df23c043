"""`python run.py` with the real uv, installing stub packages from a local index or an offline bundle."""

import io
import os
import shutil
import subprocess
import sys
import zipfile
from importlib import metadata
from pathlib import Path, PureWindowsPath

import pytest
from uv import find_uv_bin

from launcher import offline
from launcher.environment import VirtualEnvironment, get_venv_directory
from launcher.messages import InstallError, LauncherMessage
from launcher.platform_support import REQUIRED_PYTHON_VERSION, detect_platform, has_nvidia_driver
from launcher.start import install_with_mirror_prompt
from tests.support.wheels import write_wheel

PACKAGES = ("streetsafe", "onnxruntime", "torch", "pip")


@pytest.fixture
def online_project(launcher_copy, server_url, tmp_path):
    """A project whose index has version 1 of each package, which is pinned, and a newer onnxruntime."""
    for name in PACKAGES:
        write_wheel(tmp_path / "simple" / name, name, "1")
    write_wheel(tmp_path / "simple/onnxruntime", "onnxruntime", "2")
    write_wheel(tmp_path / "simple/uv", "uv", "1", script_path=Path(find_uv_bin()))
    return launcher_copy


@pytest.fixture
def offline_bundle(launcher_copy, server_url):
    for name in PACKAGES:
        write_wheel(launcher_copy / "offline/packages", name, "1")
    shutil.copyfile(find_uv_bin(), launcher_copy / "offline" / Path(find_uv_bin()).name)
    (launcher_copy / "offline" / offline.PLATFORM_TAG_FILE).write_text(detect_platform().compatibility_tag)
    return launcher_copy


def run_launcher(project_directory, *command):
    # On Windows, a long project path moves the environment under USERPROFILE.
    environment = os.environ | {
        "PYTHONPATH": "",
        "PYTHONIOENCODING": "utf-8",
        "USERPROFILE": str(project_directory.parent),
    }
    return subprocess.run(
        command or [sys.executable, project_directory / "run.py"],
        env=environment,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        encoding="utf-8",
    )


@pytest.mark.slow
def test_pinned_versions_and_cpu_torch_are_installed_from_pip_index(online_project, tmp_path):
    write_wheel(tmp_path / "cpu/torch", "torch", "1+cpu")
    result = run_launcher(online_project)
    expected_torch_version = "1+cpu" if sys.platform == "linux" and not has_nvidia_driver() else "1"
    installed_names = {path.name for path in tmp_path.rglob("*.dist-info")}
    assert result.returncode == 0, result.stderr
    assert installed_names == {
        f"{name}.dist-info" for name in ("streetsafe-1", "onnxruntime-1", "pip-1", f"torch-{expected_torch_version}")
    }
    assert list(tmp_path.rglob("onnxruntime.*.pyc")) != []


@pytest.mark.slow
def test_failed_python_download_is_reported(online_project, server_url, monkeypatch):
    monkeypatch.setenv("UV_MANAGED_PYTHON", "1")
    result = run_launcher(online_project)
    assert f"{server_url}/python/" in result.stderr
    assert result.stderr.strip().endswith(LauncherMessage.PYTHON_DOWNLOAD.format_text(required=REQUIRED_PYTHON_VERSION))


@pytest.mark.slow
def test_offline_bundle_installs_once_and_logs_to_stderr(offline_bundle):
    first_run = run_launcher(offline_bundle)
    assert first_run.returncode == 0, first_run.stderr
    assert LauncherMessage.STEP_CHECK.format_text() in first_run.stderr
    assert first_run.stdout == ""
    shell_script_run = run_launcher(
        offline_bundle, offline_bundle / ("Streetsafe.bat" if os.name == "nt" else "Streetsafe.command")
    )
    assert shell_script_run.returncode == 0
    assert shell_script_run.stderr == ""


@pytest.mark.slow
def test_changed_constraint_triggers_install(offline_bundle):
    assert run_launcher(offline_bundle).returncode == 0
    (offline_bundle / "constraints.txt").write_text("torch==2")
    expected = LauncherMessage.PACKAGE_NOT_FOUND.format_text(package="torch==2")
    assert run_launcher(offline_bundle).stderr.strip().endswith(expected)


@pytest.mark.slow
def test_interrupted_install_is_repeated_in_empty_environment(offline_bundle, tmp_path):
    assert run_launcher(offline_bundle).returncode == 0
    stamp_path = next(tmp_path.rglob("requirements.txt.installed"))
    stamp_path.rename(VirtualEnvironment(stamp_path.parent).incomplete_marker)
    module_path = next(stamp_path.parent.rglob("torch.py"))
    module_path.unlink()
    assert run_launcher(offline_bundle).returncode == 0
    assert module_path.exists()


@pytest.mark.slow
def test_prepared_wheels_are_pinned_and_missing_python_is_reported(online_project, tmp_path):
    for name in offline.BUILD_TOOLS:
        write_wheel(tmp_path / "simple" / name, name.replace("-", "_"), "1")
    write_wheel(tmp_path / "simple/torch", "torch", "1+cpu")
    script = (
        "import sys; from pathlib import Path; sys.path.insert(0, sys.argv[1]); "
        "from launcher import offline, platform_support; "
        "offline._collect_installers(Path(sys.executable), Path(sys.argv[2]), platform_support.detect_platform())"
    )
    (directory := tmp_path / "bundle").mkdir()
    result = run_launcher(online_project, sys.executable, "-c", script, online_project, directory)
    assert result.returncode == 0, result.stderr
    assert {"onnxruntime-1", "torch-1+cpu", "hatchling-1"} <= {
        path.name.partition("-py3")[0] for path in (directory / "packages").iterdir()
    }
    assert (directory / Path(find_uv_bin()).name).exists()
    assert LauncherMessage.PYTHON_NOT_BUNDLED.format_text(required=REQUIRED_PYTHON_VERSION) in result.stderr


def test_bundle_for_other_platform_is_rejected_before_install(offline_bundle):
    (offline_bundle / "offline" / offline.PLATFORM_TAG_FILE).write_text("Windows (x86)")
    expected = LauncherMessage.PLATFORM_MISMATCH.format_text(
        expected="Windows (x86)", actual=detect_platform().compatibility_tag
    )
    assert run_launcher(offline_bundle).stderr.strip() == expected
    assert not (offline_bundle / ".venv").exists()


@pytest.mark.parametrize(
    ("message", "variable"),
    [(LauncherMessage.NETWORK, "UV_DEFAULT_INDEX"), (LauncherMessage.PYTHON_DOWNLOAD, "UV_PYTHON_INSTALL_MIRROR")],
)
def test_pasted_mirror_is_used_for_failed_download(message, variable, tmp_path, monkeypatch):
    def install_requirements(_requirements_files):
        if variable not in os.environ:
            raise InstallError(message, required=REQUIRED_PYTHON_VERSION)

    environment = VirtualEnvironment(tmp_path)
    monkeypatch.setattr(environment, "install_requirements", install_requirements)
    with monkeypatch.context() as patch:
        patch.setattr(os, "environ", {})
        patch.setattr(os, "isatty", lambda _descriptor: True)
        patch.setattr(sys, "stdin", io.StringIO(" https://mirror.example \n"))
        install_with_mirror_prompt(environment, ["requirements.txt"])
        assert os.environ[variable] == "https://mirror.example"


def test_environment_without_interpreter_is_not_installed(tmp_path, monkeypatch):
    environment = VirtualEnvironment(tmp_path / ".venv")
    environment.directory.mkdir()
    environment.python = Path(sys.executable)
    monkeypatch.setattr(environment, "_install_with_uv", lambda *_: None)
    monkeypatch.setattr(subprocess, "call", lambda *_: 0)
    environment.install_requirements(["requirements.txt"])
    assert environment.is_installed("requirements.txt")
    environment.python = tmp_path / "gone"
    assert not environment.is_installed("requirements.txt")


def test_concurrent_install_is_rejected(tmp_path, monkeypatch):
    environment = VirtualEnvironment(tmp_path / ".venv")
    monkeypatch.setattr(environment, "_install_with_uv", environment.install_requirements)
    with pytest.raises(InstallError) as raised:
        environment.install_requirements(["requirements.txt"])
    assert raised.value.message == LauncherMessage.INSTALL_IN_PROGRESS


@pytest.mark.parametrize("length", [20, 63, 64, 120])
def test_torch_paths_fit_windows_max_path(length, monkeypatch):
    monkeypatch.setattr(Path, "home", lambda: PureWindowsPath("C:/Users/Administrator.DESKTOP-1A2B3C4"))
    site = get_venv_directory(PureWindowsPath("D:/" + "x" * (length - 3)), on_windows=True) / "Lib/site-packages"
    installed = [file for file in metadata.files("torch") if file.suffix != ".pyc"]
    assert len(str(site / max(installed, key=lambda file: len(str(file))))) < 260


def test_prepare_rejects_non_empty_directory(tmp_path):
    (tmp_path / "README.md").touch()
    with pytest.raises(InstallError, match=tmp_path.name):
        offline.validate_target_directory(tmp_path)


def test_prepare_copies_all_install_dependencies(tmp_path, monkeypatch):
    monkeypatch.setattr(offline, "_copy_networks", lambda *_: None)
    monkeypatch.setattr(offline, "_collect_installers", lambda *_: None)
    directory = tmp_path / "U盘 copy"
    offline.create_offline_bundle(directory, Path(sys.executable), detect_platform())
    build_script = f"from launcher.backend import build_editable; build_editable({str(tmp_path)!a})"
    subprocess.run([sys.executable, "-c", build_script], cwd=directory, check=True)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(tmp_path / "site")
    # A .pth file would be decoded incorrectly for a Chinese path, and ignored in iCloud.
    assert list((tmp_path / "site").glob("*.pth")) == []
    script = "from streetsafe.settings import BUNDLE_DIRECTORY; print(ascii(str(BUNDLE_DIRECTORY)))"
    output = subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path / "site", text=True)
    assert output.strip() == ascii(str(directory))
