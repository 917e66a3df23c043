"""Column widths that keep every column of a table in view in a window 1280 pixels wide.

Streamlit sizes each column to its longest cell, and scrolls the last ones out of view.
"""

from collections.abc import Mapping
from typing import Any
from unicodedata import east_asian_width

import pandas as pd
import streamlit as st

PAGE_WIDTH_PIXELS = 980
"""The width of a page's content in that window. A wider table shares the surplus among its columns."""
WIDE_PANE_PIXELS = 570
"""The width of the wider one of two columns in the ratio 3:2."""
ROW_SELECTOR_PIXELS = 38
WRAPPED_ROW_HEIGHT_PIXELS = 66
"""Streamlit wraps the text of a cell only in rows higher than 4 rem."""
_CELL_PADDING_PIXELS = 20
_NARROW_CHARACTER_PIXELS = 6
_WIDE_CHARACTER_PIXELS = 14
_SAMPLE_ROW_COUNT = 50


def _estimate_width(value: object) -> int:
    content = f"{value:,.2f}" if isinstance(value, float) else str(value)
    return _CELL_PADDING_PIXELS + sum(
        _WIDE_CHARACTER_PIXELS if east_asian_width(character) in "WF" else _NARROW_CHARACTER_PIXELS
        for character in content
    )


def limit_widths(widths: Mapping[str, int], total_pixels: int) -> dict[str, int]:
    """Return `widths` with the widest reduced to a common maximum, so that their sum is at most `total_pixels`."""
    limited_widths: dict[str, int] = {}
    for column in sorted(widths, key=widths.__getitem__):
        equal_share = (total_pixels - sum(limited_widths.values())) // (len(widths) - len(limited_widths))
        limited_widths[column] = min(widths[column], equal_share)
    return limited_widths


def fit_columns(
    table: pd.DataFrame, total_pixels: int = PAGE_WIDTH_PIXELS, column_config: Mapping[str, Any] | None = None
) -> dict[str, Any]:
    """Return `column_config` with a width for each column of `table`, and their sum at most `total_pixels`."""
    configs = {column: (column_config or {}).get(column) or column for column in table}
    configs = {
        column: st.column_config.Column(config) if isinstance(config, str) else config
        for column, config in configs.items()
    }
    sample = table.head(_SAMPLE_ROW_COUNT)
    widths = {
        column: max(map(_estimate_width, [config["label"] or column, *sample[column].dropna()]))
        for column, config in configs.items()
    }
    fitted_configs = {
        column: {**configs[column], "width": width} for column, width in limit_widths(widths, total_pixels).items()
    }
    return {**(column_config or {}), **fitted_configs}


def render_fitted_table(table: pd.DataFrame, column_config: Mapping[str, Any] | None = None, **options: Any) -> None:
    """Render `table` across the page, without its index. `options` are passed to `st.dataframe`."""
    st.dataframe(table, hide_index=True, column_config=fit_columns(table, column_config=column_config), **options)
