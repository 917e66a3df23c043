"""Subprocess wrapper for uv and pip that streams their output and translates a failure into an `InstallError`."""

from __future__ import annotations

import os
import re
import subprocess
import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from launcher import ROOT
from launcher.messages import InstallError, LauncherMessage, print_message

CONSTRAINTS_FILE = "constraints.txt"
TORCH_CPU_INDEX_URL = "https://download.pytorch.org/whl/cpu"
REQUIRED_DISK_GB = 3
"""The installed size of the packages without CUDA, rounded up."""

_PERMISSION_ERROR_NUMBERS = "5|13|32" if os.name == "nt" else "13|30"
# In order of precedence. The operating system translates the text of an error, so only its number is matched.
_ERROR_PATTERNS = {
    LauncherMessage.NO_SPACE: r"(os error|Errno|WinError) (28|112|122)\b",
    LauncherMessage.LONG_PATH: r"(os error|WinError) 206\b",
    LauncherMessage.PERMISSION_DENIED: rf"(os error|Errno|WinError) ({_PERMISSION_ERROR_NUMBERS})\b",
    LauncherMessage.CORRUPT_PACKAGE: r"Hash mismatch|invalid package format|DO NOT MATCH THE HASHES",
    LauncherMessage.CERTIFICATE: r"invalid peer certificate|CERTIFICATE_VERIFY_FAILED|CertVerificationError",
    LauncherMessage.PROXY: r"tunnel error|ProxyError|SOCKS support",
    LauncherMessage.NETWORK: r"error sending request|Failed to fetch|Failed to download(?! and)|Retry\(total=0",
}
_MISSING_PACKAGE_PATTERN = r"(?:Because (?:there is no version of )?|No matching distribution found for )([\w.=+-]+)"


def read_pinned_version(package_name: str) -> str:
    """Return the version of `package_name` in the constraints file."""
    constraints_text = (ROOT / CONSTRAINTS_FILE).read_text(encoding="utf-8")
    return re.findall(rf"^{package_name}==(\S+)", constraints_text, re.MULTILINE)[0]


def diagnose_failure(output: str, directory: Path) -> InstallError:
    """Return the `InstallError` for the `output` of a failed command that wrote to `directory`."""
    for message, pattern in _ERROR_PATTERNS.items():
        if re.search(pattern, output):
            return InstallError(message, directory=directory, size=REQUIRED_DISK_GB)
    missing_match = re.search(_MISSING_PACKAGE_PATTERN, output)
    if missing_match:
        return InstallError(LauncherMessage.PACKAGE_NOT_FOUND, package=missing_match[1])
    return InstallError(LauncherMessage.UNKNOWN)


def run_installer(
    command: Sequence[str | Path], directory: Path, variables: Mapping[str, str], show_output: bool = True
) -> None:
    """Run `command` in the project root with the additional environment `variables`, or raise `InstallError`.

    `directory` is the directory that the command writes to, for use in error messages.
    """
    # A package on PYTHONPATH would count as installed.
    environment = {**os.environ, **variables, "PYTHONIOENCODING": "utf-8", "PYTHONPATH": ""}
    output_lines = []
    with subprocess.Popen(
        [str(argument) for argument in command],
        cwd=ROOT,
        env=environment,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
        errors="replace",
    ) as process:
        for line in process.stdout or ():
            output_lines.append(line)
            if show_output:
                print(line, end="", file=sys.stderr, flush=True)
    if process.returncode:
        raise diagnose_failure("".join(output_lines), directory)


def get_index_variables(index_url: str) -> dict[str, str]:
    """Return the environment variables that make both pip and uv use `index_url` as the default index."""
    return {"PIP_INDEX_URL": index_url, "UV_DEFAULT_INDEX": index_url}


def fetch_cpu_torch(command: Sequence[str | Path], directory: Path, variables: Mapping[str, str]) -> None:
    """Run `command` on the CPU-only PyTorch build, which PyPI lacks for Linux. Print a warning if no index has it."""
    requirement = f"torch=={read_pinned_version('torch')}+cpu"
    cpu_index_url = os.environ.get("STREETSAFE_TORCH_INDEX_URL") or TORCH_CPU_INDEX_URL
    # The user's own indexes come first: they may mirror the CPU builds.
    for index_variables in ({}, get_index_variables(cpu_index_url)):
        with suppress(InstallError):
            attempt_variables = {**variables, **index_variables}
            return run_installer([*command, "--no-deps", requirement], directory, attempt_variables, show_output=False)
    return print_message(LauncherMessage.NO_CPU_BUILD.format_text())
