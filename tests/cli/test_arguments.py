import os
import subprocess
import sys

import pytest

from streetsafe.cli.commands import app
from streetsafe.errors import InputError
from streetsafe.settings import IMAGE_BASELINES

COMMANDS = [command.name or command.callback.__name__ for command in app.registered_commands]
HEAVY_MODULES = {"numpy", "pandas", "pydantic", "rich", "streamlit", "torch"}


@pytest.fixture
def mock_workflow(monkeypatch):
    """Return a function that patches the workflow `target` to record its arguments and raise `InputError`."""

    def patch_workflow(target):
        call_arguments = []

        def record_and_raise(*arguments, **_):
            call_arguments.extend(arguments)
            raise InputError("recorded")

        monkeypatch.setattr(f"streetsafe.workflows.{target}", record_and_raise)
        return call_arguments

    return patch_workflow


@pytest.mark.parametrize("command", COMMANDS)
def test_every_command_has_help(cli, command):
    assert cli(command, "-h").out.startswith(f"Usage: streetsafe {command} ")


@pytest.mark.slow
def test_help_imports_no_heavy_modules():
    script = (
        "import sys; from streetsafe.cli import main\n"
        f"for command in {['-h', *COMMANDS]}: main([command, '--help'])\n"
        "print(*sys.modules, file=sys.stderr)"
    )
    process = subprocess.run([sys.executable, "-c", script], capture_output=True, check=True)
    assert not HEAVY_MODULES & set(process.stderr.decode().split())


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ([], list(IMAGE_BASELINES)),
        (["--image-models"], []),
        (["--image-models", "--seed", "1"], []),
        (["--image-models", "a", "b", "--seed", "1"], ["a", "b"]),
        (["--image-models=a"], ["a"]),
    ],
)
def test_image_models_option_is_variadic(cli, study, mock_workflow, arguments, expected):
    call_arguments = mock_workflow("training.evaluations.evaluate_study")
    cli("evaluate", study.name, *arguments)
    assert call_arguments[2] == expected


@pytest.mark.parametrize("arguments", [["--utc-offset", "-3.5"], ["--utc-offset=-3.5"]])
def test_negative_number_parses_as_option_value(cli, study, mock_workflow, arguments):
    call_arguments = mock_workflow("ingestion.file_import.import_files")
    cli("import", study.name, "photos", *arguments)
    assert call_arguments[4] == -3.5


@pytest.mark.slow
@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ([], "Missing command"),
        (["rnak"], "No such command"),
        (["download", "x"], "baidu, mapillary, panoramax"),
        (["plan", "x", "--place", "a", "--boundary", "b"], "--place and --boundary cannot"),
        (["plan", "x", "--roads", "a", "--grid"], "--roads and --grid cannot"),
        (["plan", "x", "--points", "many"], "--points"),
        (["export", "Guanggu", "--out", "a.csv", "--datum", "mars"], "wgs84, gcj02, bd09"),
        (["rank", "[bold]{votes}.csv"], "[bold]{votes}.csv"),
        (["download", "Dujiangyan", "--provider", "baidu"], "add --may-store"),
    ],
)
def test_invalid_arguments_exit_2_with_one_line(cli, arguments, cause):
    result = cli(*arguments)
    assert result.status == 2
    assert cause in result.err
    assert result.err.count("\n") == 1


def test_keyboard_interrupt_exits_130(cli, monkeypatch):
    def raise_interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr("streetsafe.survey.vote_ranking.rank_vote_table", raise_interrupt)
    assert cli("rank", "votes.csv").status == 130


@pytest.mark.slow
def test_broken_pipe_prints_no_error(edge_case_table_directory):
    read_descriptor, write_descriptor = os.pipe()
    os.close(read_descriptor)
    command = [sys.executable, "-m", "streetsafe", "rank", edge_case_table_directory / "votes.csv"]
    process = subprocess.run(command, stdout=write_descriptor, stderr=subprocess.PIPE)
    os.close(write_descriptor)
    assert process.stderr == b""
