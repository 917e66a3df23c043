"""Entry point of `python run.py`: installs missing requirements and dispatches the command."""

from __future__ import annotations

import errno
import os
import subprocess
import sys
from pathlib import Path

from launcher import ROOT, offline
from launcher.environment import VirtualEnvironment, get_venv_directory
from launcher.installer import REQUIRED_DISK_GB, get_index_variables
from launcher.messages import InstallError, LauncherMessage, print_message
from launcher.platform_support import detect_platform, require_supported_platform

EXIT_INTERRUPTED = 130
_MIRROR_ERRORS = (LauncherMessage.NETWORK, LauncherMessage.PACKAGE_NOT_FOUND, LauncherMessage.PYTHON_DOWNLOAD)


def _prompt_for_mirror(error: InstallError) -> None:
    """Read a mirror URL for the download that raised `error`, and store it in `os.environ`. Exit on empty input."""
    is_python_error = error.message == LauncherMessage.PYTHON_DOWNLOAD
    prompt = LauncherMessage.PYTHON_MIRROR_PROMPT if is_python_error else LauncherMessage.MIRROR_PROMPT
    print_message(f"{error}\n{prompt.format_text()}")
    mirror_url = sys.stdin.readline().strip()
    if not mirror_url:
        sys.exit(1)
    os.environ.update({"UV_PYTHON_INSTALL_MIRROR": mirror_url} if is_python_error else get_index_variables(mirror_url))


def install_with_mirror_prompt(environment: VirtualEnvironment, requirements_files: list[str]) -> None:
    """Install `requirements_files`. After a download error, prompt for a mirror URL and retry.

    A user who started the launcher by double-click cannot set environment variables.
    """
    while True:
        try:
            return environment.install_requirements(requirements_files)
        except InstallError as error:
            if error.message not in _MIRROR_ERRORS or offline.is_offline_bundle() or not os.isatty(0):
                raise
            _prompt_for_mirror(error)


def _parse_prepare_target(arguments: list[str]) -> Path | None:
    if arguments[:1] != ["prepare"]:
        return None
    if len(arguments) != 2 or arguments[1].startswith("-"):
        raise InstallError(LauncherMessage.PREPARE_USAGE)
    target_directory = Path(arguments[1]).absolute()
    offline.validate_target_directory(target_directory)
    return target_directory


def _run_command(arguments: list[str], environment: VirtualEnvironment) -> int:
    target_directory = _parse_prepare_target(arguments)
    is_test = arguments[:1] == ["test"]
    requirements_files = ["requirements.txt", "requirements-dev.txt"] if is_test else ["requirements.txt"]
    if not all(map(environment.is_installed, requirements_files)):
        require_supported_platform(detect_platform())
        offline.require_matching_platform(detect_platform())
        install_with_mirror_prompt(environment, requirements_files)
    if target_directory:
        offline.create_offline_bundle(target_directory, environment.python, detect_platform())
        return 0
    if is_test:
        return subprocess.call([environment.python, "-m", "pytest", *arguments[1:]], cwd=ROOT)
    return subprocess.call([environment.python, "-P", "-m", "streetsafe", *(arguments or ["app"])])


def _format_os_error(error: OSError, directory: Path) -> str:
    if error.errno == errno.ENOSPC:
        return LauncherMessage.NO_SPACE.format_text(directory=error.filename or directory, size=REQUIRED_DISK_GB)
    if error.errno in (errno.EACCES, errno.EPERM, errno.EROFS):
        return LauncherMessage.PERMISSION_DENIED.format_text(
            directory=Path(error.filename).parent if error.filename else directory
        )
    return f"{error}\n{LauncherMessage.UNKNOWN.format_text()}"


def main(arguments: list[str]) -> int:
    """Install missing requirements, run the command, and return its exit status, or 1 if installation fails."""
    environment = VirtualEnvironment(get_venv_directory(ROOT, os.name == "nt"))
    try:
        return _run_command(arguments, environment)
    except InstallError as error:
        print_message(str(error))
    except OSError as error:
        print_message(_format_os_error(error, environment.directory))
    except KeyboardInterrupt:
        return EXIT_INTERRUPTED
    return 1
