"""Background job widgets: progress, estimated time remaining, cancel, retry and final status."""

from collections.abc import Callable
from functools import partial

import streamlit as st
from pydantic import TypeAdapter

from streetsafe.i18n import gettext_noop, join_sentences, tr
from streetsafe.jobs import queue
from streetsafe.jobs.queue import BackgroundJob, JobStatus
from streetsafe.jobs.tasks import MANUAL_RESUME_TASKS, PHOTO_SUMMARY_TASKS
from streetsafe.ui import questions, session, text
from streetsafe.workflows.ingestion import import_history
from streetsafe.workflows.queries import count_photos_by_status
from streetsafe.workflows.studies import Study

_TASK_DESTINATIONS = {
    **dict.fromkeys(("train", "go_back"), "training/train?tab=train"),
    "evaluate": "training/train?tab=evaluation",
    "survey": "survey/residents?tab=survey&section=site",
    "get_search": "results/gallery?section=words",
    "plan": "ingestion/study?tab=area",
    "roads": "ingestion/study?tab=layers",
    "after_dark": "ingestion/study?tab=review&section=aside",
    **dict.fromkeys(("adopt", "get_model"), "ingestion/study?tab=model"),
    **dict.fromkeys(("backup", "restore"), "ingestion/study?tab=backups"),
}


def is_running(study: Study | None, task: str) -> bool:
    """Return whether `task` is running for `study`."""
    job = queue.get_latest_job(study, task)
    return job is not None and job.get_status().state == "running"


def start_job(
    study: Study | None, task: str, uploads: dict[str, bytes] | None = None, key: str = "", **arguments: object
) -> None:
    """Queue `task` with `arguments` and rerun the page, or render the input error. `key` is a provider's API key."""
    with text.catch_input_errors():
        queue.start_job(study, task, uploads, key, **arguments)
        st.rerun()


def render_job_links(study: Study) -> None:
    for task, job in (queue.refresh_jobs(study) | queue.refresh_jobs(None)).items():
        status = job.get_status()
        if status.state == "running":
            session.render_page_link(
                _TASK_DESTINATIONS.get(task, "ingestion/study?tab=photos"),
                tr(status.stage or gettext_noop("Starting")),
                f"job-link-{task}",
            )


def _format_progress(status: JobStatus) -> str:
    message = tr(status.stage or "Starting")
    if status.total:
        message += " · " + tr("{done:,} of {total:,}", done=status.done, total=status.total)
    remaining_seconds = status.seconds_left
    if remaining_seconds is not None:
        message += " · " + (
            tr("about {left:.0f} min left", left=remaining_seconds / 60)
            if remaining_seconds > 90
            else tr("about {left:.0f} s left", left=remaining_seconds)
        )
    return message


@st.fragment(run_every=0.7)
def _poll_job(job: BackgroundJob, render_status: Callable[[JobStatus], None] | None, until_stage: str | None) -> None:
    session.apply_language()
    status = job.get_status()
    if status.state != "running" or status.stage == until_stage:
        st.rerun()
    with st.container(border=True):
        st.progress(min(1.0, status.done / status.total) if status.total else 0.0, _format_progress(status))
        if st.button(tr("Cancel"), key=f"cancel-{job.directory.name}"):
            queue.cancel_job(job)
            st.rerun()
        st.caption(tr("The job keeps running if you leave this page or close the tab."))
    if render_status:
        render_status(status)


def render_job_panel[T](
    study: Study | None,
    task: str,
    result_type: type[T],
    render_status: Callable[[JobStatus], None] | None = None,
    until_stage: str | None = None,
) -> T | None:
    """Render the latest job of `task`. Return its result, validated as `result_type`, or None unless it is done.

    A summary of photos is None once the study's photo counts have changed.
    `render_status` is called while the job runs and when it is done. Polling stops at the stage `until_stage`.
    """
    job = queue.get_latest_job(study, task)
    if job is None:
        return None
    status = job.get_status()
    if status.state == "done":
        if study and task in PHOTO_SUMMARY_TASKS and status.photo_counts != count_photos_by_status(study):
            return None
        if render_status:
            render_status(status)
        return TypeAdapter(result_type).validate_python(status.result)
    if status.state == "running":
        if status.stage != until_stage:
            _poll_job(job, render_status, until_stage)
        return None
    if status.question:
        option = questions.render_question(study, status.question, task, partial(queue.dismiss_job, job))
        if option:
            queue.answer_job_question(job, status.question.topic, option)
            st.rerun()
        return None
    saved_data_message = tr("Anything that it had already saved has been kept.")
    if study and task in ("import", "download"):
        saved_data_message = import_history.format_partial_import_message(study, job.started_at)
    if status.state == "failed":
        st.error(text.escape_markdown(status.error or ""))
    elif status.state == "cancelled":
        st.info(join_sentences(tr("The job was cancelled."), saved_data_message))
    else:
        cause = tr("The job was interrupted, perhaps because the computer ran out of memory or was turned off.")
        st.warning(join_sentences(cause, saved_data_message))
    with st.container(horizontal=True):
        # A failed job would fail again with its stored arguments. The form that started it submits corrected ones.
        can_resume = status.state != "failed" and task not in MANUAL_RESUME_TASKS
        if can_resume and st.button(tr("Run it again"), key=f"resume-{task}"):
            queue.resume_job(job)
            st.rerun()
        if st.button(tr("Dismiss"), key=f"dismiss-{task}"):
            queue.dismiss_job(job)
            st.rerun()
    return None


def clear_job(study: Study | None, task: str) -> None:
    """Cancel and dismiss the latest job of `task`, if any."""
    job = queue.get_latest_job(study, task)
    if job:
        queue.cancel_job(job)
        queue.dismiss_job(job)
