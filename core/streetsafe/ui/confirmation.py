"""Confirmation dialog for destructive actions, shared by all pages."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import streamlit as st

from streetsafe.i18n import tr
from streetsafe.ui import session, text

_PENDING_REQUEST_KEY = "confirmation"


@dataclass(frozen=True)
class _ConfirmationRequest:
    """Captured when the dialog opens, so that `action` always matches the displayed `question`."""

    key: str
    question: str
    action: Callable[[], object]


def _close_dialog() -> None:
    st.session_state.pop(_PENDING_REQUEST_KEY, None)


def _render_dialog(label: str, request: _ConfirmationRequest) -> None:
    session.apply_language()
    st.write(text.escape_markdown(request.question))
    with st.container(horizontal=True):
        confirmed = st.button(label, f"confirm-{request.key}", type="primary")
        cancelled = st.button(tr("Cancel"), f"cancel-{request.key}")
    if cancelled:
        _close_dialog()
        st.rerun()
    if confirmed:
        with text.catch_input_errors():
            # The first click consumes the request, so the second click of a double click is a no-op.
            if st.session_state.pop(_PENDING_REQUEST_KEY, None) is request:
                session.require_unchanged_study()
                request.action()
            st.rerun()


def render_confirm_button(label: str, question: str, action: Callable[[], object], key: str, **options: Any) -> None:
    """Render a button that opens a dialog with `question`. On confirmation, run `action` once and close the dialog.

    `question` is plain text and must name the data that will be lost. `key` must be unique per object, such as
    "delete-wuhan". `options` are passed to `st.button`. Cannot be used inside a form.
    """
    if st.button(label, key, **options):
        st.session_state[_PENDING_REQUEST_KEY] = _ConfirmationRequest(key, question, action)
    request = st.session_state.get(_PENDING_REQUEST_KEY)
    if request and request.key == key:
        st.dialog(label, on_dismiss=_close_dialog)(_render_dialog)(label, request)
