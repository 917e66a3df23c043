"""Platform compatibility check: OS and architecture, as PyTorch and ONNX Runtime limit them."""

from __future__ import annotations

import ctypes
import platform
import re
import sys
from dataclasses import dataclass

from launcher.messages import InstallError, LauncherMessage

REQUIRED_PYTHON_VERSION = "3.14"
"""ONNX Runtime has no build for a newer Python version yet."""
MIN_SYSTEM_VERSIONS = {"Windows": "10", "macOS": "14", "glibc": "2.28"}


@dataclass(frozen=True)
class PlatformInfo:
    system: str
    """A key of `MIN_SYSTEM_VERSIONS`, or any other system name. On Linux, wheels depend on the C library."""
    release: str
    architecture: str
    """The architecture of the wheels to install: "x86_64", "arm64" or another name."""

    @property
    def compatibility_tag(self) -> str:
        """OS and architecture. Platforms with equal tags can use the same wheels."""
        return f"{self.system.replace('glibc', 'Linux')} ({self.architecture})"

    @property
    def python_request(self) -> str:
        """uv's name for the required interpreter. It excludes a build for another architecture, such as 32-bit."""
        suffix = {"Windows": "-windows-x86_64-none", "macOS": "-macos-aarch64-none"}.get(self.system, "")
        return f"cpython-{REQUIRED_PYTHON_VERSION}{suffix}"


def detect_platform() -> PlatformInfo:
    """Return this computer's platform, whatever the architecture of the running interpreter."""
    architecture = platform.machine().lower()
    if sys.platform == "win32":
        system, release = "Windows", str(sys.getwindowsversion().major)
        # PyPI has no PyTorch for ARM64 Windows, which emulates x86-64.
        architecture = architecture.replace("arm64", "amd64")
    elif sys.platform == "darwin":
        system, release = "macOS", platform.mac_ver()[0]
        # Under Rosetta, only the kernel's version string names the real architecture.
        architecture = "arm64" if "ARM64" in platform.version() else architecture
    else:
        system, release = platform.libc_ver()
    architecture = {"amd64": "x86_64", "aarch64": "arm64"}.get(architecture, architecture)
    return PlatformInfo(system or platform.system(), release, architecture)


def _parse_version(release: str) -> list[int]:
    return [int(number) for number in re.findall(r"\d+", release)]


def require_supported_platform(platform_info: PlatformInfo) -> None:
    """Raise `InstallError` if `platform_info` is unsupported."""
    if platform_info.system not in MIN_SYSTEM_VERSIONS:
        raise InstallError(
            LauncherMessage.UNSUPPORTED_SYSTEM, actual=f"{platform_info.system} {platform_info.release}".strip()
        )
    if platform_info.system == "macOS" and platform_info.architecture != "arm64":
        raise InstallError(LauncherMessage.INTEL_MAC)
    min_version = MIN_SYSTEM_VERSIONS[platform_info.system]
    if _parse_version(platform_info.release) < _parse_version(min_version):
        raise InstallError(
            LauncherMessage.OUTDATED_SYSTEM,
            required=f"{platform_info.system} {min_version}",
            actual=f"{platform_info.system} {platform_info.release}",
        )
    if platform_info.architecture not in ("x86_64", "arm64"):
        raise InstallError(LauncherMessage.UNSUPPORTED_SYSTEM, actual=platform_info.architecture)


def has_nvidia_driver() -> bool:
    """Return whether this Linux computer could use a CUDA build of PyTorch."""
    try:
        ctypes.CDLL("libcuda.so.1")
    except OSError:
        return False
    return True
