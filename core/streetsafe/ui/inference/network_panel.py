"""Download prompt for network weights that are not installed."""

import streamlit as st

from streetsafe.i18n import tr
from streetsafe.jobs import queue
from streetsafe.ui import inputs, jobs, text
from streetsafe.vision.network_download import NetworkManifest, has_network


def render_download_prompt(network: NetworkManifest, task: str, notice: str, button_label: str) -> None:
    """Render the progress of `task` while it runs. Otherwise, if `network` is missing, render its download form."""
    if jobs.is_running(None, task):
        jobs.render_job_panel(None, task, type(None))
        return
    if has_network(network):
        return
    st.info(notice)
    latest_job = queue.get_latest_job(None, task)
    error_message = latest_job.get_status().error if latest_job else None
    if error_message:
        st.warning(text.escape_markdown(error_message))
    help_text = tr(
        "Leave this empty to use Hugging Face. If that is blocked, enter the address of a mirror, or a folder that "
        "contains these files of {repository}: {files}.",
        repository=network.repository,
        files=", ".join(network.files),
    )
    source = st.text_input(
        tr("Mirror or folder (optional)"),
        placeholder=inputs.format_example("https://hf-mirror.com"),
        help=text.escape_markdown(help_text),
        key=f"{task}-from",
    )
    if st.button(button_label, type="primary"):
        jobs.start_job(None, task, source=source.strip().strip('"') or None)
