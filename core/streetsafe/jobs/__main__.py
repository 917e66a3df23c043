"""Entry point of a job's worker process: `python -m streetsafe.jobs JOB_DIRECTORY`."""

import shutil
import sys
import time
import traceback
from contextlib import suppress
from pathlib import Path

import psutil

from streetsafe import i18n
from streetsafe.errors import AnswerRequiredError, InputError, describe_error
from streetsafe.jobs.queue import BackgroundJob, JobStatus, start_job
from streetsafe.jobs.tasks import PHOTO_SUMMARY_TASKS, TASKS_BEFORE_INSPECTION, TaskContext, run_task
from streetsafe.progress import ProgressUpdate
from streetsafe.storage.database import Study
from streetsafe.storage.photos import count_photos_by_status

STATUS_INTERVAL_SECONDS = 0.25
"""The minimum interval between writes of the status file."""
RESULT_WRITE_TIMEOUT_SECONDS = 3600
"""How long a finished job retries writing its result. A job without a result is treated as killed."""


class ProgressReporter:
    """Writes progress updates to the status file, estimating the remaining time from the current stage's rate."""

    def __init__(self, job: BackgroundJob) -> None:
        self.job = job
        self.status = JobStatus()
        self._stage_start_count = 0
        self._stage_start_time = 0.0
        self._last_write_time = 0.0

    def __call__(self, update: ProgressUpdate) -> None:
        if self.job.is_cancelled:
            raise SystemExit
        now = time.monotonic()
        status = self.status
        if update.stage != status.stage or update.done < status.done:
            self._stage_start_count = update.done
            self._stage_start_time = now
            self._last_write_time = 0.0
        status.stage = update.stage
        status.done = update.done
        status.total = update.total
        completed_count = update.done - self._stage_start_count
        status.seconds_left = (
            (now - self._stage_start_time) / completed_count * (update.total - update.done) if completed_count else None
        )
        if update.value is not None:
            status.curves.setdefault(update.stage, []).append((update.done, update.value))
        if now - self._last_write_time > STATUS_INTERVAL_SECONDS:
            self._last_write_time = now
            with suppress(PermissionError):  # Raised on Windows while a page reads the file.
                self.job.write_json("status", status, timeout_seconds=0)


def _start_inspection(study: Study) -> None:
    """Start the "inspect" job if `study` needs it. A job that is already running picks up the new photos."""
    from streetsafe.workflows.results.inspection import needs_inspection

    with suppress(InputError):
        if needs_inspection(study):
            start_job(study, "inspect")


def main(job: BackgroundJob) -> None:
    request = job.read_json("request")
    reporter = ProgressReporter(job)
    # Only for text that the task stores, such as a generated study or model name. Results hold `Message`s.
    i18n.current_language.set(request["language"])
    if request["task"] != "survey":
        # Lower the priority, so that the dashboard and the survey stay responsive while a job uses every core.
        psutil.Process().nice(getattr(psutil, "BELOW_NORMAL_PRIORITY_CLASS", max(10, psutil.Process().nice())))
    try:
        context = TaskContext(request["study"], job.upload_directory, reporter)
        reporter.status.result = run_task(request["task"], context, request["arguments"])
        if request["task"] in PHOTO_SUMMARY_TASKS:
            reporter.status.photo_counts = count_photos_by_status(context.study)
        if request["task"] in TASKS_BEFORE_INSPECTION:
            _start_inspection(context.study)
        reporter.status.state = "done"
    except Exception as error:
        traceback.print_exc()
        reporter.status.state = "failed"
        reporter.status.error = describe_error(error)
        reporter.status.question = error.question if isinstance(error, AnswerRequiredError) else None
    job.write_json("status", reporter.status, RESULT_WRITE_TIMEOUT_SECONDS)
    if reporter.status.state == "done":
        shutil.rmtree(job.upload_directory, ignore_errors=True)


if __name__ == "__main__":
    main(BackgroundJob(Path(sys.argv[1])))
