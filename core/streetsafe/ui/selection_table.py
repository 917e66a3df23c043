"""Table whose row selection stays stable when rows are added or removed."""

from typing import Any

import pandas as pd
import streamlit as st

from streetsafe.ui import session, table_layout


def render_selection_table(
    table: pd.DataFrame, name: str, width_pixels: int = table_layout.WIDE_PANE_PIXELS, **options: Any
) -> pd.Index:
    """Render `table` and return the index of its selected rows.

    The columns are fitted to `width_pixels`. `options` are passed to `st.dataframe`.
    Streamlit stores a selection by row position. While any row is selected, the row order is therefore frozen and new
    rows are appended. If `selection_mode` allows cell selection, a click on a cell selects only its row.
    """
    order_key = session.make_key(f"{name}-order")
    selection_key = session.make_key(f"{name}-ticked")
    selected_index = st.session_state.get(selection_key, table.index[:0]).intersection(table.index, sort=False)
    row_order = st.session_state[order_key].union(table.index, sort=False) if len(selected_index) else table.index
    st.session_state[order_key] = row_order
    visible_index = row_order[row_order.isin(table.index)]

    # If row positions changed anyway, a new widget key makes the browser rebuild the table and its selection.
    rendered_key = session.make_key(f"{name}-drawn")
    version, rendered_index = st.session_state.get(rendered_key, (0, visible_index))
    if not visible_index[: len(rendered_index)].equals(rendered_index):
        version += 1
    st.session_state[rendered_key] = version, visible_index
    key = session.make_key(f"{name}-{version}")

    def store_selection() -> None:
        selection = st.session_state[key].selection
        clicked_rows = [row for row, _ in selection.cells]
        st.session_state[selection_key] = visible_index[clicked_rows or selection.rows]
        if clicked_rows:
            st.session_state[key] = {"selection": {"rows": clicked_rows, "cells": []}}

    rows = visible_index.get_indexer(selected_index).tolist()
    st.session_state[selection_key] = selected_index
    column_pixels = width_pixels - table_layout.ROW_SELECTOR_PIXELS
    options["column_config"] = table_layout.fit_columns(table, column_pixels, options.get("column_config"))
    st.dataframe(
        table.loc[visible_index],
        key=key,
        on_select=store_selection,
        selection_default={"selection": {"rows": rows}},
        **options,
    )
    return selected_index


def set_selection(name: str, index: pd.Index) -> None:
    """Select the rows `index` of the table `name`, which must have been rendered. Call it from a callback."""
    st.session_state[session.make_key(f"{name}-ticked")] = index
    version, rendered_index = st.session_state[session.make_key(f"{name}-drawn")]
    st.session_state[session.make_key(f"{name}-drawn")] = version + 1, rendered_index
