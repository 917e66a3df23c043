"""Selectable table of problems or stretches, with filters and downloads."""

from collections.abc import Callable, Mapping
from contextvars import copy_context
from functools import partial
from typing import Any

import pandas as pd
import streamlit as st

from streetsafe.i18n import tr
from streetsafe.ui import address, selection_table, session
from streetsafe.workflows.planning.planning_tables import TableDocument, translate_codes
from streetsafe.workflows.planning.problem_edits import ProblemKey
from streetsafe.workflows.studies import Study

MAX_LISTED_ROWS = 2000
"""Every rerun resends the table to the browser, so more rows would slow each click."""
MAX_UNSCROLLED_ROWS = 12


def get_problem_keys(rows: pd.DataFrame) -> list[ProblemKey]:
    """Return the key of each row."""
    return rows["problem"].tolist()


def render_search_filter(
    table: pd.DataFrame, label: str, key: str, columns: list[str], width: int | None = None
) -> pd.DataFrame:
    """Render a search box, and return the rows of `table` that contain the query in any of `columns`."""
    address.bind_value(key, session.make_key(key), "", str)
    query = st.text_input(
        label,
        key=session.make_key(key),
        persist_state="session",
        placeholder=label,
        label_visibility="collapsed",
        width=width or "stretch",
    ).strip()
    if not query:
        return table
    column_matches = [table[column].str.contains(query, case=False, regex=False) for column in columns]
    return table[pd.concat(column_matches, axis=1).any(axis=1)]


def select_filter(label: str, titles: Mapping[str, str], key: str) -> str:
    """Render a selector without a visible label, and return the selected key of the translated `titles`."""
    widget_key = session.make_choice_key(key)
    address.bind_choice(key, widget_key, titles, next(iter(titles)))
    return st.selectbox(
        label,
        titles,
        format_func=titles.__getitem__,
        key=widget_key,
        label_visibility="collapsed",
        persist_state="session",
    )


def render_problem_table(table: pd.DataFrame, name: str, columns: Mapping[str, str]) -> pd.DataFrame:
    """Render `columns` (column name to translated header) of `table`, and return the selected rows.

    The index of `table` must identify each row across reruns.
    """
    visible_rows = table.head(MAX_LISTED_ROWS)
    is_long = len(visible_rows) > MAX_UNSCROLLED_ROWS
    # style.css stretches the "listing" container to the viewport height.
    with st.container(key="listing", height=420, border=False) if is_long else st.container():
        selected_index = selection_table.render_selection_table(
            translate_codes(visible_rows[list(columns)]),
            name,
            column_config=columns,
            hide_index=True,
            height="stretch" if is_long else "content",
            selection_mode=["multi-row", "single-cell"],
        )
    if len(table) > MAX_LISTED_ROWS:
        st.caption(
            tr("Only the first {count:,} rows are shown. Use the filters to find the others.", count=MAX_LISTED_ROWS)
        )
    return visible_rows.loc[selected_index]


def render_download(study: Study, label: str, name: str, render_file: Callable[[], bytes], **options: Any) -> None:
    """Render a download button for a file whose name ends in `name`. `render_file` is called only on a click."""
    # Streamlit generates the file in another thread, which does not inherit the language context variable.
    content = partial(copy_context().run, render_file)
    file_name = f"{study.file_stem}-{name}"
    st.download_button(label, content, file_name, on_click="ignore", icon=":material/download:", **options)


def render_excel_download(
    study: Study, label: str, name: str, build_document: Callable[[], TableDocument], **options: Any
) -> None:
    """Render a download button for an Excel file. `build_document` is called only when the button is clicked."""
    render_download(study, label, f"{name}.xlsx", lambda: build_document().to_bytes(".xlsx"), **options)
