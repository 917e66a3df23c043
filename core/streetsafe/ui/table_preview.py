"""Preview of how an uploaded table is read, with selectors that change its columns and its scale."""

from collections.abc import Callable, Collection
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd
import streamlit as st
from streamlit.runtime.uploaded_file_manager import UploadedFile

from streetsafe.errors import AnswerRequiredError, Answers, InputError
from streetsafe.i18n import current_language, tr
from streetsafe.tabular import tables
from streetsafe.tabular.column_mapping import COLUMN_TITLES, COLUMN_TOPIC_PREFIX, NO_COLUMN
from streetsafe.tabular.previews import TablePreview
from streetsafe.tabular.price_lists import SCALE_TOPIC
from streetsafe.ui import inputs, questions, session, text

SELECTORS_PER_ROW = 2
_SCALES = ("1", "1000", "10000", "1000000")


@dataclass
class _PreviewState:
    """The choices for one uploaded file, and the result of reading it with them."""

    file_id: str
    answers: dict[str, str] = field(default_factory=dict)
    read_arguments: object = None
    result: TablePreview | InputError | None = None
    headers: list[str] = field(default_factory=list)
    version: int = 0
    """Part of the selectors' keys. One choice can change which columns are detected for the others."""

    def set_answer(self, topic: str, option: str | None) -> None:
        """Answer `topic` with `option`, or with None return it to automatic detection."""
        self.answers.pop(topic, None)
        self.answers |= {topic: option} if option else {}
        self.version += 1


def render_preview(preview: TablePreview) -> None:
    """Render the first rows of `preview`, and which header each column was read from."""
    frame = preview.build_frame()
    columns = {
        tr("Read as"): [tr(COLUMN_TITLES[column]) for column in frame.index],
        tr("Column in the file"): frame["header"],
        tr("First rows"): frame["first_values"].str.join("  |  "),
    }
    st.dataframe(pd.DataFrame(columns), hide_index=True, height="content")
    for note in preview.notes:
        st.caption(text.escape_markdown(note))


def _render_selector(state: _PreviewState, topic: str, label: str, titles: dict[str, str], value: str | None) -> None:
    key = f"table-{state.file_id}-{topic}-{state.version}-{current_language.get()}"
    st.selectbox(
        label,
        titles,
        list(titles).index(value) if value in titles else None,
        titles.__getitem__,
        key=key,
        on_change=lambda: state.set_answer(topic, st.session_state[key]),
        placeholder=tr("Automatic"),
    )


def _render_selectors(state: _PreviewState, columns: Collection[str]) -> None:
    sources = state.result.sources if isinstance(state.result, TablePreview) else {}
    titles = {header: header for header in state.headers} | {NO_COLUMN: tr("No column")}
    containers = st.columns(SELECTORS_PER_ROW)
    for index, column in enumerate(column for column in COLUMN_TITLES if column in columns):
        topic = COLUMN_TOPIC_PREFIX + column
        value = state.answers.get(topic) or next(iter(sources.get(column, [])), None)
        with containers[index % SELECTORS_PER_ROW]:
            _render_selector(state, topic, tr(COLUMN_TITLES[column]), titles, value)
    if "unit_cost" in columns:
        scale = state.answers.get(SCALE_TOPIC)
        scale_titles = {option: f"× {float(option):,.10g}" for option in (*_SCALES, scale) if option}
        _render_selector(state, SCALE_TOPIC, tr("Scale of the amounts"), scale_titles, scale)
    st.button(tr("Reset the choices"), f"reset-{state.file_id}", on_click=_reset_answers, args=(state,))


def _reset_answers(state: _PreviewState) -> None:
    state.answers = {}
    state.version += 1


def _read_upload(
    state: _PreviewState,
    file: UploadedFile,
    encoding: inputs.EncodingChoice,
    read_preview: Callable[[Path, Answers], TablePreview],
) -> None:
    state.result = None
    with inputs.save_temporary_copy(file) as path:
        try:
            with encoding.prompt_on_error():
                state.result = read_preview(path, state.answers)
                state.headers = state.result.available_headers
        except InputError as error:
            # The traceback would keep the table's cells in the session.
            state.result = error.with_traceback(None)
            with suppress(InputError):
                state.headers = state.headers or tables.list_headers(path, encoding.name)


def select_columns(
    key: str,
    file: UploadedFile,
    encoding: inputs.EncodingChoice,
    columns: Collection[str],
    read_preview: Callable[[Path, Answers], TablePreview],
    dependencies: object = None,
) -> Answers | None:
    """Render how `read_preview` reads `file`, with a selector for each of `columns` that has a title.

    Return the answers with which to import the file, or None while it is invalid or a question is open. The file is
    read again only if the answers, the encoding or `dependencies` change.
    """
    state_key = session.make_key(f"table-preview-{key}")
    state: _PreviewState | None = st.session_state.get(state_key)
    if state is None or state.file_id != file.file_id:
        state = st.session_state[state_key] = _PreviewState(file.file_id)
    read_arguments = (dict(state.answers), encoding.name, dependencies)
    if state.read_arguments != read_arguments:
        _read_upload(state, file, encoding, read_preview)
        state.read_arguments = read_arguments
    if isinstance(state.result, TablePreview):
        render_preview(state.result)
    elif isinstance(state.result, AnswerRequiredError):
        question = state.result.question
        if option := questions.render_question(None, question, f"{key}-{question.topic}", None):
            state.set_answer(question.topic, option)
            st.rerun()
    elif state.result:
        st.error(text.escape_markdown(state.result.message))
    if state.headers:
        is_expanded = bool(state.version) or isinstance(state.result, tables.MissingColumnsError)
        with st.expander(tr("Change the columns"), expanded=is_expanded):
            _render_selectors(state, columns)
    return dict(state.answers) if isinstance(state.result, TablePreview) else None
