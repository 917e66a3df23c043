"""Creation of the virtual environment, and installation of Streetsafe's requirements into it."""

from __future__ import annotations

import errno
import hashlib
import os
import shutil
import sqlite3
import subprocess
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from pathlib import Path

from launcher import ROOT, offline
from launcher.installer import CONSTRAINTS_FILE, REQUIRED_DISK_GB, fetch_cpu_torch, run_installer
from launcher.messages import DOWNLOAD_ERRORS, InstallError, LauncherMessage, print_message
from launcher.platform_support import REQUIRED_PYTHON_VERSION, detect_platform, has_nvidia_driver
from launcher.uv_setup import build_uv_variables, download_uv, read_pip_options

WINDOWS_MAX_VENV_PATH_LENGTH = 259 - len("\\Lib\\site-packages\\") - 171
"""Windows limits a path to 259 characters.

The installed files need 142 of them, but some PyTorch releases have needed 171.
"""


def get_venv_directory(root: Path, on_windows: bool) -> Path:
    """Return `root / ".venv"`, or a directory in the user's home if that path is too long for Windows."""
    default_directory = root / ".venv"
    if not on_windows or len(str(default_directory)) <= WINDOWS_MAX_VENV_PATH_LENGTH:
        return default_directory
    # Not in AppData, which the Microsoft Store's Python redirects to a much longer path.
    return Path.home() / "streetsafe-packages" / hashlib.sha256(os.fsencode(root)).hexdigest()[:6]


class VirtualEnvironment:
    def __init__(self, directory: Path) -> None:
        self.directory = directory
        self.python = directory / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
        # On the environment's file system, so that uv can hard-link the packages instead of copying them.
        self.cache_directory = directory.with_name(f"{directory.name}.cache")
        # uv would treat a package whose installation was interrupted as installed.
        self.incomplete_marker = directory / "install.incomplete"

    def _get_stamp_path(self, requirements_file: str) -> Path:
        return self.directory / f"{requirements_file}.installed"

    def _compute_install_hash(self, requirements_file: str) -> str:
        """Hash the inputs whose change requires a reinstall: requirements, constraints and project path."""
        contents = [(ROOT / name).read_bytes() for name in (requirements_file, CONSTRAINTS_FILE, "pyproject.toml")]
        return hashlib.sha256(b"".join(contents) + os.fsencode(ROOT)).hexdigest()

    def has_required_python(self) -> bool:
        """Return whether the environment's interpreter starts and has the required version."""
        code = "import sys; print(*sys.version_info[:2], sep='.')"
        try:
            output = subprocess.check_output([self.python, "-I", "-c", code], stderr=subprocess.DEVNULL)
        except (OSError, subprocess.CalledProcessError):
            return False
        return output.decode().strip() == REQUIRED_PYTHON_VERSION

    def is_installed(self, requirements_file: str) -> bool:
        """Return whether `requirements_file` was installed completely and its stamp file is still valid."""
        stamp_path = self._get_stamp_path(requirements_file)
        install_hash = self._compute_install_hash(requirements_file)
        return stamp_path.exists() and stamp_path.read_text() == install_hash and self.has_required_python()

    @contextmanager
    def _acquire_install_lock(self) -> Iterator[None]:
        """Hold the install lock, or raise `InstallError` if another process holds it.

        SQLite provides the standard library's only portable file lock.
        """
        lock_path = self.directory.with_name(f"{self.directory.name}.lock")
        lock_path.parent.mkdir(parents=True, exist_ok=True)
        lock_path.touch()
        with closing(sqlite3.connect(lock_path, timeout=0)) as connection:
            try:
                connection.execute("BEGIN EXCLUSIVE")
            except sqlite3.OperationalError as error:
                if "locked" in str(error):
                    raise InstallError(LauncherMessage.INSTALL_IN_PROGRESS) from None
            yield

    def _create_venv(self, uv_command: Sequence[str | Path], variables: Mapping[str, str]) -> None:
        """Create an empty environment. uv finds the required Python version, or downloads it."""
        if shutil.disk_usage(self.directory.parent).free < REQUIRED_DISK_GB * 10**9:
            raise OSError(errno.ENOSPC, "No space left")
        options = ["--no-project", "--clear", "--force", "--python", detect_platform().python_request]
        try:
            run_installer([*uv_command, "venv", *options, self.directory], self.directory, variables)
        except InstallError as error:
            if offline.is_offline_bundle() and error.message in (LauncherMessage.NETWORK, LauncherMessage.UNKNOWN):
                raise InstallError(LauncherMessage.NO_OFFLINE_PYTHON, required=REQUIRED_PYTHON_VERSION) from None
            if error.message == LauncherMessage.NETWORK:
                raise InstallError(LauncherMessage.PYTHON_DOWNLOAD, required=REQUIRED_PYTHON_VERSION) from None
            raise

    def _install_packages(
        self, install_command: Sequence[str | Path], variables: Mapping[str, str], requirements_files: Sequence[str]
    ) -> None:
        # uv's default is to compile no bytecode, which would make the first start of every page slow.
        command: list[str | Path] = [*install_command, "--python", self.python, "--compile-bytecode"]
        has_cuda = any(self.directory.glob("lib/*/site-packages/nvidia"))
        if sys.platform == "linux" and not (offline.is_offline_bundle() or has_cuda or has_nvidia_driver()):
            fetch_cpu_torch(command, self.directory, variables)
        command += ["--constraints", CONSTRAINTS_FILE, "--build-constraints", CONSTRAINTS_FILE]
        command += [f"--requirements={name}" for name in requirements_files]
        # uv does not notice that requirements.txt changes Streetsafe's metadata. `prepare` builds wheels with pip.
        run_installer([*command, "--reinstall-package=streetsafe", "pip"], self.directory, variables)

    def _install_with_uv(self, requirements_files: Sequence[str]) -> None:
        print_message(LauncherMessage.STEP_ENVIRONMENT.format_text())
        if offline.is_offline_bundle():
            uv_path, pip_options = offline.get_bundled_uv(), {"no-index": "1"}
            variables = {**build_uv_variables({}), **offline.UV_VARIABLES}
        else:
            uv_path, pip_options = download_uv(), read_pip_options()
            variables = build_uv_variables(pip_options)
        uv_command: list[str | Path] = [uv_path, "--cache-dir", self.cache_directory]
        if self.incomplete_marker.exists() or not self.has_required_python():
            self._create_venv(uv_command, variables)

        print_message(LauncherMessage.STEP_PACKAGES.format_text())
        has_no_index = pip_options.get("no-index", "").lower() in ("1", "true", "yes", "on")
        install_command: list[str | Path] = [*uv_command, "pip", "install", *(["--no-index"] if has_no_index else [])]
        self.incomplete_marker.touch()
        try:
            self._install_packages(install_command, variables, requirements_files)
        except InstallError as error:
            # uv downloads every package before it modifies the environment.
            if error.message in DOWNLOAD_ERRORS:
                self.incomplete_marker.unlink()
            raise
        self.incomplete_marker.unlink()

    def install_requirements(self, requirements_files: Sequence[str]) -> None:
        """Install `requirements_files` and write their stamp files, or raise `InstallError`.

        After a failure, uv's cache is kept, so that the next attempt repeats no completed download.
        """
        with self._acquire_install_lock():
            print_message(LauncherMessage.INSTALLING.format_text(directory=self.directory))
            self._install_with_uv(requirements_files)
            print_message(LauncherMessage.STEP_CHECK.format_text())
            if subprocess.call([self.python, "-P", "-c", "import streetsafe, onnxruntime, torch"]):
                raise InstallError(LauncherMessage.IMPORT_FAILED)
            for requirements_file in requirements_files:
                self._get_stamp_path(requirements_file).write_text(self._compute_install_hash(requirements_file))
            shutil.rmtree(self.cache_directory, ignore_errors=True)
