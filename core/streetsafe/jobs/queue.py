"""Start, monitor, resume and cancel background jobs. A job's state is a directory, so it outlives the app."""

import json
import os
import shutil
import subprocess
import sys
import threading
import time
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

import psutil
from filelock import BaseFileLock, FileLock
from pydantic import TypeAdapter
from pydantic_core import to_json

from streetsafe import i18n, settings
from streetsafe.errors import InputError, UserQuestion
from streetsafe.files import UPLOAD_DIRECTORY_PREFIX, retry_on_permission_error, write_atomically
from streetsafe.i18n import Message
from streetsafe.jobs.tasks import MANUAL_RESUME_TASKS, TASK_OPERATIONS
from streetsafe.storage import registry
from streetsafe.storage.database import Study
from streetsafe.storage.locking import acquire_study_lock

MAX_START_COUNT = 3
"""A job killed this many times (out of memory, for example) is no longer resumed automatically."""
STATUS_FORMAT_VERSION = 1
"""Increment this when the result type of a task changes incompatibly."""
JobState = Literal["running", "done", "failed", "cancelled", "stopped"]


@dataclass
class JobStatus:
    state: JobState = "running"
    stage: str = ""
    done: int = 0
    total: int = 0
    seconds_left: float | None = None
    curves: dict[str, list[tuple[int, float]]] = field(default_factory=dict)
    result: Any = None
    error: Message | None = None
    question: UserQuestion | None = None
    """Set if the job failed only because it needs `answer_job_question`."""
    photo_counts: dict[str, tuple[int, int]] | None = None
    """`count_photos_by_status` at the end of a task in `PHOTO_SUMMARY_TASKS`."""
    format_version: int = STATUS_FORMAT_VERSION


@dataclass(frozen=True)
class BackgroundJob:
    directory: Path

    def read_json(self, name: str, default: Any = None) -> Any:
        """Return the parsed content of the job's `name`.json, or `default` if the file does not exist."""
        try:
            # Windows raises PermissionError while the file is being replaced.
            return json.loads(retry_on_permission_error((self.directory / f"{name}.json").read_bytes))
        except FileNotFoundError:
            return default

    def write_json(self, name: str, value: object, timeout_seconds: float | None = None) -> None:
        """Write `value` to the job's `name`.json atomically, retrying a locked file for `timeout_seconds`."""
        with write_atomically(self.directory / f"{name}.json", timeout_seconds) as temporary_path:
            temporary_path.write_bytes(to_json(value, inf_nan_mode="null"))

    @property
    def upload_directory(self) -> Path:
        return self.directory / UPLOAD_DIRECTORY_PREFIX

    @property
    def started_at(self) -> float:
        """When the job was first started, in Unix time."""
        return int(self.directory.name.partition("-")[0]) / 1e9

    @property
    def is_cancelled(self) -> bool:
        return (self.directory / "cancel").exists()

    @property
    def is_obsolete(self) -> bool:
        """Whether the job has finished with an outcome in another release's format, which is not displayed."""
        status = self.read_json("status", {})
        return status.get("state") in ("done", "failed") and status.get("format_version") != STATUS_FORMAT_VERSION

    def find_process(self) -> psutil.Process | None:
        """Return the job's running process, or None. The command line is checked, because PIDs are reused."""
        try:
            process = psutil.Process(self.read_json("process", {})["id"])
            arguments: list[str] = []
            # Just after process start, Linux reports an empty command line, and Windows may deny access to it.
            with suppress(psutil.AccessDenied, OSError):
                arguments = process.cmdline()
            is_starting = not arguments and time.time() - process.create_time() < 5
            return process if is_starting or str(self.directory) in arguments else None
        except KeyError, psutil.Error:
            return None

    def get_status(self) -> JobStatus:
        """Return the job's status. If its process has died, the state is "stopped" or "cancelled"."""
        is_alive = self.find_process() is not None
        status = TypeAdapter(JobStatus).validate_python(self.read_json("status", {}))
        if status.state == "running" and not is_alive:
            status.state = "cancelled" if self.is_cancelled else "stopped"
        return status


def _get_jobs_directory(study: Study | None) -> Path:
    return registry.get_jobs_directory(study.directory if study else None)


def _list_jobs(directory: Path, task: str = "*") -> list[BackgroundJob]:
    """Return the non-obsolete jobs of `task` in `directory`, oldest first. A dismissed job has no request file."""
    jobs = [BackgroundJob(request.parent) for request in sorted(directory.glob(f"[0-9]*-{task}/request.json"))]
    return [job for job in jobs if not job.is_obsolete]


def _create_lock(directory: Path) -> FileLock:
    directory.mkdir(parents=True, exist_ok=True)
    return FileLock(directory / ".lock")


def _release_after_start(job: BackgroundJob, hold: BaseFileLock) -> None:
    """Release `hold` once `job` has ended or reports a stage, by which time its process holds the study lock."""
    try:
        while (status := job.get_status()).state == "running" and not status.stage:
            time.sleep(0.1)
    finally:
        hold.release()


def _spawn_job_process(job: BackgroundJob, start_count: int, api_key: str = "") -> None:
    """Start the process of `job`, and hold the study lock on its behalf for the seconds that it takes to start."""
    request = job.read_json("request")
    hold = acquire_study_lock(Path(request["study"]), TASK_OPERATIONS[request["task"]]) if request["study"] else None
    try:
        if not job.directory.exists():  # The operation that held the lock deleted the job.
            raise InputError(Message("The study was changed in another window while the job was starting. Try again."))
        _start_process(job, start_count, api_key)
    finally:
        if hold:
            threading.Thread(target=_release_after_start, args=(job, hold), daemon=True).start()


def _start_process(job: BackgroundJob, start_count: int, api_key: str) -> None:
    (job.directory / "cancel").unlink(missing_ok=True)
    job.write_json("status", JobStatus())
    # A separate session or process group isolates the job from Ctrl+C and console close signals.
    flags = sum(getattr(subprocess, name, 0) for name in ("CREATE_NEW_PROCESS_GROUP", "CREATE_NO_WINDOW"))
    with (job.directory / "log.txt").open("ab") as log_file:
        process = subprocess.Popen(
            [sys.executable, "-P", "-m", "streetsafe.jobs", str(job.directory)],
            stdin=subprocess.DEVNULL,
            stdout=log_file,
            stderr=log_file,
            start_new_session=True,
            creationflags=flags,
            env=os.environ | {settings.API_KEY_ENV_VAR: api_key},
        )
    job.write_json("process", {"id": process.pid, "starts": start_count + 1})


def get_latest_job(study: Study | None, task: str) -> BackgroundJob | None:
    """Return the latest job of `task` in `study`, or None."""
    jobs = _list_jobs(_get_jobs_directory(study), task)
    return jobs[-1] if jobs else None


def start_job(
    study: Study | None, task: str, uploads: dict[str, bytes] | None = None, api_key: str = "", **arguments: object
) -> BackgroundJob:
    """Start `task`, a key of `tasks.TASKS`, with the JSON-serialisable `arguments`, and return its job.

    `uploads` maps relative paths to content, written under the job's `upload_directory`. `api_key` is a provider's key
    and is never stored. `study` is None for a task that needs no study, such as a restore.
    """
    with _create_lock(_get_jobs_directory(study)):
        previous_job = get_latest_job(study, task)
        if previous_job and previous_job.get_status().state == "running":
            raise InputError(Message("This job is already running in this study. Wait for it to finish, or cancel it."))
        for previous_directory in _get_jobs_directory(study).glob(f"[0-9]*-{task}"):
            shutil.rmtree(previous_directory, ignore_errors=True)
        job = BackgroundJob(_get_jobs_directory(study) / f"{time.time_ns()}-{task}")
        job.directory.mkdir()
        for name, content in (uploads or {}).items():
            (job.upload_directory / name).parent.mkdir(parents=True, exist_ok=True)
            (job.upload_directory / name).write_bytes(content)
        study_directory = str(study.directory) if study else None
        job.write_json(
            "request",
            {"task": task, "study": study_directory, "arguments": arguments, "language": i18n.current_language.get()},
        )
        _spawn_job_process(job, 0, api_key)
    return job


def resume_job(job: BackgroundJob, *, is_automatic: bool = False) -> None:
    """Restart `job`. Every task skips the work that is already stored.

    With `is_automatic`, only a "stopped" job is restarted, up to `MAX_START_COUNT` starts.
    """
    with _create_lock(job.directory.parent):
        start_count = job.read_json("process", {}).get("starts", 0) if is_automatic else 0
        state = job.get_status().state
        if start_count < MAX_START_COUNT and (state == "stopped" if is_automatic else state not in ("running", "done")):
            _spawn_job_process(job, start_count)


def answer_job_question(job: BackgroundJob, topic: str, option: str) -> None:
    """Record `option` as the answer to the question `topic`, and restart `job`."""
    request = job.read_json("request")
    request["arguments"].setdefault("answers", {})[topic] = option
    job.write_json("request", request)
    resume_job(job)


def refresh_jobs(study: Study | None) -> dict[str, BackgroundJob]:
    """Return each task's latest job, and resume those that were killed."""
    jobs = {job.directory.name.split("-", 1)[1]: job for job in _list_jobs(_get_jobs_directory(study))}
    for task, job in jobs.items():
        if task not in MANUAL_RESUME_TASKS and job.get_status().state == "stopped":
            resume_job(job, is_automatic=True)
    return jobs


def cancel_job(job: BackgroundJob) -> None:
    """Stop `job` by killing its process tree. This is safe because tasks write atomically."""
    (job.directory / "cancel").touch()
    process = job.find_process()
    if process:
        if job.read_json("request")["task"] in ("download", "backup", "restore"):
            # Grace period: in-flight downloads are already paid for, and backup and restore delete large temporary
            # files.
            psutil.wait_procs([process], 10)
        with suppress(psutil.Error):
            # On Windows, a virtual environment's python.exe starts the real one as its child.
            for tree_process in (*process.children(recursive=True), process):
                tree_process.kill()
            process.wait(5)


def dismiss_job(job: BackgroundJob) -> None:
    if job.get_status().state != "running":
        shutil.rmtree(job.directory, ignore_errors=True)
