"""Offline bundle: a copy of Streetsafe with uv, Python, wheels and models, for installation without internet."""

from __future__ import annotations

import shutil
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from launcher import ROOT
from launcher.installer import CONSTRAINTS_FILE, fetch_cpu_torch, run_installer
from launcher.messages import InstallError, LauncherMessage, print_message
from launcher.platform_support import REQUIRED_PYTHON_VERSION, PlatformInfo
from launcher.uv_setup import UV_FILE_NAME, build_uv_variables, download_uv, read_pip_options

OFFLINE_DIRECTORY = "offline"
"""The subdirectory that only an offline bundle has. `streetsafe.settings` uses the same name."""
PLATFORM_TAG_FILE = "prepared-for.txt"
"""It is written last, so it also marks the bundle as complete."""
UV_VARIABLES = {
    # Relative to the project root, because uv splits this value at commas.
    "UV_FIND_LINKS": f"{OFFLINE_DIRECTORY}/packages",
    "UV_PYTHON_CACHE_DIR": str(ROOT / OFFLINE_DIRECTORY / "python"),
    # If the archive is missing, fail without a network request. UV_OFFLINE would also ignore a cached archive.
    "UV_PYTHON_INSTALL_MIRROR": (ROOT / OFFLINE_DIRECTORY).as_uri(),
}
"""The environment variables that make uv install from this bundle."""
BUILD_TOOLS = ("pip", "hatchling", "hatch-requirements-txt")
INCLUDED_PATHS = (
    "core",
    "data",
    "docs",
    "launcher",
    "models",
    "pages",
    ".streamlit",
    "app.py",
    "run.py",
    "pyproject.toml",
    CONSTRAINTS_FILE,
)
INCLUDED_PATTERNS = ("*.md", "LICENSE", "requirements*.txt", "Streetsafe.*")
"""With `INCLUDED_PATHS`, an allowlist that keeps the user's photos and results out of the bundle."""


def is_offline_bundle() -> bool:
    """Return whether the project root is a complete offline bundle."""
    return (ROOT / OFFLINE_DIRECTORY / PLATFORM_TAG_FILE).exists()


def get_bundled_uv() -> Path:
    """Return the path of this bundle's uv, after restoring the execute permission, which a FAT drive drops."""
    uv_path = ROOT / OFFLINE_DIRECTORY / UV_FILE_NAME
    uv_path.chmod(0o755)
    return uv_path


def require_matching_platform(platform_info: PlatformInfo) -> None:
    """Raise `InstallError` if this offline bundle's wheels are for a platform other than `platform_info`."""
    if is_offline_bundle():
        expected_tag = (ROOT / OFFLINE_DIRECTORY / PLATFORM_TAG_FILE).read_text(encoding="utf-8").strip()
        if expected_tag != platform_info.compatibility_tag:
            raise InstallError(
                LauncherMessage.PLATFORM_MISMATCH, expected=expected_tag, actual=platform_info.compatibility_tag
            )


def validate_target_directory(target_directory: Path) -> None:
    """Raise `InstallError` if `target_directory` contains unrelated files or is inside the project directory."""
    has_unrelated_files = (
        target_directory.exists()
        and any(target_directory.iterdir())
        and not (target_directory / OFFLINE_DIRECTORY / "packages").is_dir()
    )
    if has_unrelated_files or ROOT.resolve() in (target_directory.resolve(), *target_directory.resolve().parents):
        raise InstallError(LauncherMessage.NOT_EMPTY, directory=target_directory)


def _copy_project_files(target_directory: Path) -> None:
    source_paths = [ROOT / name for name in INCLUDED_PATHS] + [
        path for pattern in INCLUDED_PATTERNS for path in ROOT.glob(pattern)
    ]
    for source in source_paths:
        if source.is_dir():
            shutil.rmtree(target_directory / source.name, ignore_errors=True)
            shutil.copytree(source, target_directory / source.name, ignore=shutil.ignore_patterns("__pycache__"))
        else:
            shutil.copy(source, target_directory)


def _copy_networks(python: Path, target_directory: Path) -> None:
    """Download the detailed model, and copy it and any installed optional model to `target_directory`."""
    if subprocess.call([python, "-P", "-m", "streetsafe", "get-model"]):
        raise InstallError(LauncherMessage.NO_MODEL)
    script = "from streetsafe.settings import get_home_directory; print(get_home_directory())"
    home_directory = subprocess.check_output([python, "-I", "-X", "utf8", "-c", script], encoding="utf-8").strip()
    ignore_partial_files = shutil.ignore_patterns("*.part", "*.lock")
    shutil.copytree(Path(home_directory, "networks"), target_directory, ignore=ignore_partial_files, dirs_exist_ok=True)


def _download_python(uv_path: Path, archive_directory: Path, platform_info: PlatformInfo) -> None:
    """Store uv's Python archive in `archive_directory`. Print a warning if it cannot be downloaded."""
    variables = {**build_uv_variables(read_pip_options()), "UV_PYTHON_CACHE_DIR": str(archive_directory)}
    with TemporaryDirectory() as install_directory:
        options = ["--no-bin", "--no-registry", "--install-dir", install_directory, platform_info.python_request]
        try:
            run_installer([uv_path, "python", "install", *options], archive_directory, variables)
        except InstallError:
            print_message(LauncherMessage.PYTHON_NOT_BUNDLED.format_text(required=REQUIRED_PYTHON_VERSION))


def _build_wheels(python: Path, wheel_directory: Path) -> None:
    # uv cannot write wheels. `pip download` would leave one source distribution, whose build needs an index.
    command = [str(python), "-m", "pip", "wheel", "--prefer-binary", "--disable-pip-version-check"]
    command += ["--wheel-dir", str(wheel_directory), "--find-links", wheel_directory.as_uri()]
    if sys.platform == "linux":
        fetch_cpu_torch(command, wheel_directory, {})
    lines = (ROOT / "requirements.txt").read_text(encoding="utf-8").splitlines()
    requirements = [line for line in lines if line and not line.startswith(("#", "-"))]
    run_installer([*command, "--constraint", CONSTRAINTS_FILE, *BUILD_TOOLS, *requirements], wheel_directory, {})


def _collect_installers(python: Path, offline_directory: Path, platform_info: PlatformInfo) -> None:
    """Write uv, the Python archive and every wheel to `offline_directory`."""
    if is_offline_bundle():
        ignore_tag_file = shutil.ignore_patterns(PLATFORM_TAG_FILE)
        shutil.copytree(ROOT / OFFLINE_DIRECTORY, offline_directory, ignore=ignore_tag_file, dirs_exist_ok=True)
        return
    uv_path = download_uv()
    shutil.copyfile(uv_path, offline_directory / UV_FILE_NAME)
    _build_wheels(python, offline_directory / "packages")
    _download_python(uv_path, offline_directory / "python", platform_info)


def create_offline_bundle(target_directory: Path, python: Path, platform_info: PlatformInfo) -> None:
    """Write an offline bundle for `platform_info` to `target_directory`, using the interpreter `python`.

    An interrupted run resumes when it is repeated.
    """
    wheel_directory = target_directory / OFFLINE_DIRECTORY / "packages"
    wheel_directory.mkdir(parents=True, exist_ok=True)
    (target_directory / OFFLINE_DIRECTORY / PLATFORM_TAG_FILE).unlink(missing_ok=True)
    _copy_project_files(target_directory)
    _copy_networks(python, target_directory / OFFLINE_DIRECTORY / "networks")
    _collect_installers(python, target_directory / OFFLINE_DIRECTORY, platform_info)
    (target_directory / OFFLINE_DIRECTORY / PLATFORM_TAG_FILE).write_text(
        f"{platform_info.compatibility_tag}\n", encoding="utf-8"
    )
    print_message(
        LauncherMessage.PREPARED.format_text(directory=target_directory, expected=platform_info.compatibility_tag)
    )
