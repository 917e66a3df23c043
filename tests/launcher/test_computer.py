import ast
import tomllib

import pytest
from packaging.specifiers import SpecifierSet

from launcher import ROOT
from launcher.messages import InstallError, LauncherMessage
from launcher.platform_support import REQUIRED_PYTHON_VERSION, PlatformInfo, detect_platform, require_supported_platform
from tests.test_i18n import parse_format_fields


def get_rejection_message(computer):
    try:
        require_supported_platform(computer)
    except InstallError as error:
        return error.message
    return None


@pytest.mark.parametrize(
    ("computer", "expected"),
    [
        (PlatformInfo("Windows", "10", "x86_64"), None),
        (PlatformInfo("macOS", "14.0", "arm64"), None),
        (PlatformInfo("macOS", "26.1.2", "arm64"), None),
        (PlatformInfo("glibc", "2.28", "arm64"), None),
        (PlatformInfo("Windows", "10", "x86"), LauncherMessage.UNSUPPORTED_SYSTEM),
        (PlatformInfo("Windows", "6", "x86_64"), LauncherMessage.OUTDATED_SYSTEM),
        (PlatformInfo("macOS", "13.7", "arm64"), LauncherMessage.OUTDATED_SYSTEM),
        (PlatformInfo("macOS", "15.2", "x86_64"), LauncherMessage.INTEL_MAC),
        (PlatformInfo("glibc", "2.17", "x86_64"), LauncherMessage.OUTDATED_SYSTEM),
        (PlatformInfo("glibc", "2.38", "loongarch64"), LauncherMessage.UNSUPPORTED_SYSTEM),
        (PlatformInfo("musl", "1.2", "x86_64"), LauncherMessage.UNSUPPORTED_SYSTEM),
    ],
)
def test_platform_check_reports_root_cause(computer, expected):
    assert get_rejection_message(computer) == expected


def test_current_platform_is_supported():
    assert get_rejection_message(detect_platform()) is None


def test_requires_python_matches_launcher_version():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    accepted = SpecifierSet(project["requires-python"]).filter(f"3.{minor}" for minor in range(30))
    assert list(accepted) == [REQUIRED_PYTHON_VERSION] == (ROOT / ".python-version").read_text().split()


@pytest.mark.parametrize("path", [ROOT / "run.py", *sorted((ROOT / "launcher").glob("*.py"))], ids=lambda p: p.name)
def test_launcher_parses_as_python_3_8(path):
    assert ast.parse(path.read_bytes(), feature_version=(3, 8)).body


def test_translations_preserve_format_fields():
    assert [
        message
        for message in LauncherMessage
        if parse_format_fields(message.value[0]) != parse_format_fields(message.value[1])
    ] == []


@pytest.mark.parametrize("name", ["zh_CN.UTF-8", "Chinese (Simplified)_China.936"])
def test_chinese_locale_selects_chinese_messages(name, monkeypatch):
    monkeypatch.setattr("locale.setlocale", lambda _category: name)
    assert LauncherMessage.INSTALL_IN_PROGRESS.format_text().startswith("另一个窗口")
