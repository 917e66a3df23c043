"""The progress of a study's inspection, and buttons that start it."""

import streamlit as st

from streetsafe.i18n import tr
from streetsafe.jobs import queue
from streetsafe.jobs.tasks import TASKS_BEFORE_INSPECTION
from streetsafe.ui import jobs, session
from streetsafe.workflows.results import inspection
from streetsafe.workflows.studies import Study


@st.cache_resource(max_entries=6, show_spinner=False)
def _count_pending_photos(_study: Study, version: object, all_photos: bool) -> int:
    results, stretches = session.get_results(_study), session.get_stretches(_study)
    return len(inspection.list_pending_photos(results, stretches, all_photos=all_photos))


def render_inspection_notice(study: Study, *, all_photos: bool = False) -> None:
    """Render the running inspection, or else offer to inspect the pending photos: the sample, or `all_photos`."""
    if jobs.render_job_panel(study, "inspect", int) is not None:
        jobs.clear_job(study, "inspect")
    if queue.get_latest_job(study, "inspect") or any(jobs.is_running(study, task) for task in TASKS_BEFORE_INSPECTION):
        return
    if not inspection.can_inspect(session.get_results(study).model):
        return
    pending_count = _count_pending_photos(study, session.get_scores_version(study), all_photos)
    if not pending_count:
        return
    with st.container(horizontal=True, vertical_alignment="center"):
        message = tr(
            "Photos not inspected yet: {count:,}. Inspection takes a closer look, and finds smaller problems. It "
            "changes no score.",
            count=pending_count,
        )
        st.caption(message, width="content")
        if st.button(tr("Inspect these photos")):
            jobs.start_job(study, "inspect", all_photos=all_photos)
