"""CLI entry point: argument parsing, error messages and exit status.

The modules are named after the groups in `workflows/`. To add a command, write a function in its group's module and
register it in `commands.py`. Import the workflow inside the function, so that `--help` starts quickly.
"""

import atexit
import errno
import gc
import io
import os
import stat
import sys
from collections.abc import Sequence
from contextvars import copy_context

import typer

from streetsafe.cli.commands import run_command
from streetsafe.cli.options import OPTION_HINTS_BY_TOPIC
from streetsafe.errors import AnswerRequiredError, InputError, ReadOnlyExampleError, format_error, is_out_of_memory
from streetsafe.settings import IS_WINDOWS
from streetsafe.tabular.encodings import EncodingError

EXIT_INVALID_INPUT = 2
EXIT_INTERRUPTED = 130


def _configure_utf8(may_restart: bool) -> None:
    if may_restart and sys.getfilesystemencoding() == "ascii" and not sys.flags.utf8_mode:
        # An ASCII locale (never on Windows) passes non-ASCII paths to libraries with surrogate escapes.
        os.execve(sys.executable, [sys.executable, *sys.orig_argv[1:]], os.environ | {"PYTHONUTF8": "1"})
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")


def _is_broken_pipe(error: Exception) -> bool:
    """Windows reports a write to a pipe that its reader has closed as an invalid argument."""
    is_invalid = IS_WINDOWS and isinstance(error, OSError) and error.errno == errno.EINVAL and not error.filename
    return is_invalid and stat.S_ISFIFO(os.fstat(sys.stdout.fileno()).st_mode)


def _run_with_error_handling(arguments: list[str]) -> int:
    """Run one command and return its exit status. Typer turns Ctrl+C into 130, and exits with 1 on a broken pipe."""
    try:
        exit_status = run_command(arguments)
    except typer.TyperException as error:
        message = " ".join(error.format_message().split()).rstrip(".")
        print(f"streetsafe: {message}. Add --help to see how to use the command.", file=sys.stderr)
        return EXIT_INVALID_INPUT
    except EncodingError as error:
        print(f"streetsafe: {error} Name the right one with --encoding, such as gbk, big5 or cp1252.", file=sys.stderr)
        return EXIT_INVALID_INPUT
    except ReadOnlyExampleError as error:
        print(f'streetsafe: {error} To make a copy, run: streetsafe copy "{error.name}" NAME', file=sys.stderr)
        return EXIT_INVALID_INPUT
    except AnswerRequiredError as error:
        topic, _, column = error.question.topic.partition(":")
        hint = OPTION_HINTS_BY_TOPIC[topic].format(
            column=column,
            options="; ".join(map(str, error.question.options.values())),
            choices=error.question.format_choices(),
        )
        print(f"streetsafe: {error} {hint}", file=sys.stderr)
        return EXIT_INVALID_INPUT
    except Exception as error:
        if _is_broken_pipe(error):
            # Python flushes stdout again at exit.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            return 1
        if not (isinstance(error, InputError | OSError) or is_out_of_memory(error)):
            raise
        print(f"streetsafe: {format_error(error)}", file=sys.stderr)
        return EXIT_INVALID_INPUT
    if exit_status == EXIT_INTERRUPTED:
        print("streetsafe: The command was stopped. Run it again to continue.", file=sys.stderr)
    return exit_status or 0


def main(argv: Sequence[str] | None = None) -> int:
    """Run the command in `argv` and return its exit status: 0 on success, 2 for invalid input, 130 after Ctrl+C."""
    _configure_utf8(may_restart=argv is None)
    if argv is None:
        # The garbage collection at exit would traverse all of PyTorch's objects, for up to a second.
        atexit.register(gc.freeze)
    return copy_context().run(_run_with_error_handling, list(sys.argv[1:] if argv is None else argv))
