"""Check that the links, paths, commands, options and API functions in the documentation exist."""

import inspect
import re

import pytest
import typer

from streetsafe import api, settings
from streetsafe.cli import commands

ROOT = settings.BUNDLE_DIRECTORY
MANUAL_PATHS = [*sorted(ROOT.glob("README*.md")), *sorted(ROOT.glob("docs/*.md"))]
LINKING_PATHS = [*MANUAL_PATHS, ROOT / "CHANGELOG.md", *sorted(ROOT.glob("[dm]*/*/README.md"))]
SOURCE_DIRECTORIES = ("benchmarks", "core", "launcher", "models", "pages", "tests", "training")
# Subdirectories of the home directory or of a study, and a directory of development data.
RUNTIME_DIRECTORIES = {"bin/", "blurred/", "networks/", "photos/", "london/"}
COMMANDS = typer.main.get_command(commands.app).commands


def read_prose(path):
    return re.sub(r"```.*?```", "", path.read_text("utf-8"), flags=re.DOTALL)


def read_code_spans(path):
    return re.findall(r"`([^`\n]+)`", read_prose(path))


def read_anchors(path):
    headings = re.findall(r"^#+ (.+)", read_prose(path), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def is_broken_link(source_path, link):
    relative_path, _, anchor = link.partition("#")
    target = source_path.parent / relative_path if relative_path else source_path
    return not target.exists() or (bool(anchor) and anchor not in read_anchors(target))


def get_options(command):
    return {option for parameter in command.params for option in parameter.opts}


def format_path_id(path):
    return path.relative_to(ROOT).as_posix()


@pytest.fixture(scope="module")
def source_listing():
    """Every source path, one a line, so that a documented path can be matched as a suffix."""
    paths = [*ROOT.iterdir(), *(path for name in SOURCE_DIRECTORIES for path in (ROOT / name).rglob("*"))]
    return "".join(f"/{format_path_id(path)}{'/' if path.is_dir() else ''}\n" for path in paths)


@pytest.mark.parametrize("path", LINKING_PATHS, ids=format_path_id)
def test_relative_links_resolve(path):
    links = re.findall(r'(?:\]\(|src=")(?!https?:)([^)"]+)', read_prose(path))
    assert [link for link in links if is_broken_link(path, link)] == []


@pytest.mark.parametrize("path", MANUAL_PATHS, ids=format_path_id)
def test_source_paths_exist(path, source_listing):
    spans = set(read_code_spans(path)) - RUNTIME_DIRECTORIES
    source_paths = [span for span in spans if re.fullmatch(r"[a-z_][a-z_/]*(/|\.py|\.sql|\.js|\.po)", span)]
    assert [span for span in source_paths if f"/{span}\n" not in source_listing] == []


@pytest.mark.parametrize("path", MANUAL_PATHS, ids=format_path_id)
def test_commands_accept_their_documented_options(path):
    unknown_options = []
    for span in read_code_spans(path):
        name, _, arguments = span.removeprefix("streetsafe ").partition(" ")
        if name in COMMANDS or (span.startswith("streetsafe ") and name.islower()):
            unknown_options += set(re.findall(r"--[a-z-]+", arguments)) - get_options(COMMANDS[name])
    assert unknown_options == []


def test_every_command_is_documented():
    spans = read_code_spans(ROOT / "docs/commands.md")
    assert set(COMMANDS) - {span.split()[0] for span in spans} == set()


def test_every_api_function_is_documented():
    functions = {name for name in api.__all__ if inspect.isfunction(getattr(api, name))}
    spans = read_code_spans(ROOT / "docs/python.md")
    assert functions - {span.partition("(")[0] for span in spans} == set()
