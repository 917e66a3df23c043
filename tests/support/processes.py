"""Subprocess helpers: start commands, servers and Dask processes, and poll for conditions."""

import os
import socket
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager, suppress

import httpx


def wait_until(condition, timeout=180, poll_interval=0.05):
    """Poll `condition` and return its first truthy value. Raise `TimeoutError` after `timeout` seconds."""
    deadline = time.monotonic() + timeout
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError("the condition never held")
        time.sleep(poll_interval)
    return value


def start_command(*arguments, wrapper_command=(), **options):
    """Start a `streetsafe` subprocess, prefixed by `wrapper_command`, such as one that sets resource limits."""
    pipe_options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "encoding": "utf-8"}
    return subprocess.Popen(
        [*wrapper_command, sys.executable, "-m", "streetsafe", *map(str, arguments)], **pipe_options | options
    )


def find_free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


@contextmanager
def run_server(*arguments, port=None, **options):
    """Run a `streetsafe` command that listens on a port. Yield its URL and process once it responds."""
    port = port or find_free_port()
    process = subprocess.Popen([sys.executable, "-m", "streetsafe", *map(str, arguments), f"--port={port}"], **options)
    url = f"http://127.0.0.1:{port}"

    def is_ready():
        assert process.poll() is None, "the server ended"
        with suppress(httpx.TransportError):
            return httpx.get(url).is_success

    try:
        wait_until(is_ready)
        yield url, process
    finally:
        process.kill()
        process.wait()


@contextmanager
def manage_dask_processes(directory):
    """Yield a function that starts a `dask` command on 127.0.0.1, with its own home under `directory`."""

    def start_process(*arguments):
        (home_directory := directory / f"machine {len(list(directory.iterdir()))}").mkdir()
        command_line = [sys.executable, "-m", "dask", *arguments, "--host=127.0.0.1", "--dashboard-address=127.0.0.1:0"]
        environment = os.environ | {
            "STREETSAFE_HOME": str(home_directory),
            "DASK_TEMPORARY_DIRECTORY": str(home_directory),
        }
        process = stack.enter_context(
            subprocess.Popen([*command_line, "--no-dashboard"], cwd=home_directory, env=environment)
        )
        stack.callback(process.kill)
        return process

    with ExitStack() as stack:
        yield start_process


def wait_for_job(job):
    """Wait until `job` has stopped running, and return its status."""
    wait_until(lambda: job.get_status().state != "running")
    return job.get_status()
