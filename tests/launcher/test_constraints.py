"""constraints.txt pins everything that requirements*.txt need. Its header has the command that regenerates it."""

import re
from importlib import metadata

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from launcher import ROOT
from launcher.installer import read_pinned_version
from launcher.platform_support import PlatformInfo


def read_requirements(path):
    lines = path.read_text(encoding="utf-8").splitlines()
    return [Requirement(line) for line in lines if line and not line.startswith(("#", "-"))]


@pytest.fixture(scope="module")
def pinned_versions():
    return {pin.name: str(pin.specifier).removeprefix("==") for pin in read_requirements(ROOT / "constraints.txt")}


@pytest.mark.parametrize("path", sorted(ROOT.glob("requirements*.txt")), ids=lambda path: path.name)
def test_constraints_satisfy_every_requirement(path, pinned_versions):
    unsatisfied_requirements = [
        str(requirement)
        for requirement in read_requirements(path)
        if (name := canonicalize_name(requirement.name)) not in pinned_versions
        or pinned_versions[name] not in requirement.specifier
    ]
    assert unsatisfied_requirements == [], "Regenerate constraints.txt with the command in its header."


def test_constraints_include_transitive_dependencies(pinned_versions):
    dependency_names = {
        canonicalize_name(dependency.name)
        for distribution in metadata.distributions()
        if pinned_versions.get(canonicalize_name(distribution.name)) == distribution.version
        for dependency in map(Requirement, distribution.requires or [])
        if not dependency.marker or dependency.marker.evaluate({"extra": ""})
    }
    assert dependency_names - set(pinned_versions) == set()


def test_constraints_are_exact_pins_without_urls():
    lines = (ROOT / "constraints.txt").read_text(encoding="utf-8").splitlines()
    assert [line for line in lines if "://" in line or not re.fullmatch(r"#.*|[\w-]+==[\w.]+( ; .*)?", line)] == []


def test_windows_bootstrap_uses_launcher_versions():
    script = (ROOT / "launcher/get-python.bat").read_text(encoding="utf-8")
    uv_version = read_pinned_version("uv")
    assert f'UV_VERSION={uv_version}"' in script
    assert f"/uv-{uv_version}-py3-none-win_amd64.whl" in script
    assert f'REQUEST={PlatformInfo("Windows", "10", "x86_64").python_request}"' in script
