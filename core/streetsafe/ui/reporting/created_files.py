"""The files created on the Report page. They are held in session state, so their buttons survive a rerun."""

from datetime import datetime

import streamlit as st

from streetsafe.i18n import tr
from streetsafe.ui import session, text
from streetsafe.workflows.studies import Study


def _get_files(study: Study, panel: str) -> dict[str, tuple[bytes, datetime]]:
    key = session.make_key(f"created-{panel}-{study.expected_id}")
    files: dict[str, tuple[bytes, datetime]] = st.session_state.setdefault(key, {})
    return files


def store_file(study: Study, panel: str, file_name: str, content: bytes) -> None:
    """Add a file to the downloads of `panel`, replacing any that is named `file_name`."""
    _get_files(study, panel)[file_name] = content, datetime.now()


def render_files(study: Study, panel: str) -> None:
    """Render a download button for each file stored for `panel`."""
    for file_name, (content, created_at) in _get_files(study, panel).items():
        label = text.escape_markdown(tr("Download {name}", name=file_name))
        st.download_button(label, content, file_name, on_click="ignore", icon=":material/download:", type="primary")
        st.caption(tr("{size:.1f} MB, created at {time:%H:%M}", size=max(0.1, len(content) / 1e6), time=created_at))
