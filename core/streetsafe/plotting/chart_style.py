"""Shared Plotly axes, colours and layout.

Plotly interprets some HTML tags in labels, titles and hover text. Every text therefore passes through `escape_text`,
and none is interpolated into a hover template.
"""

from collections.abc import Iterable
from html import escape
from itertools import cycle
from textwrap import wrap
from typing import Any

from plotly import graph_objects as go

from streetsafe.plotting import palette

type Chart = go.Figure

PlotlySpec = dict[str, Any]
"""A trace, an axis or a layout, with the keys of Plotly's figure reference."""

_FONT_FAMILY = '"Source Sans", sans-serif'
"""The font of the rest of the page, which Streamlit serves itself."""

_GRID_COLOUR = "#e3e7ec"


def escape_text(text: object) -> str:
    """Escape HTML in `text`, so that Plotly renders it literally."""
    return escape(str(text), quote=False)


def assign_series_colours(names: Iterable[str]) -> dict[str, str]:
    """Return the palette's colour for each series. The colours repeat when there are too few."""
    return dict(zip(names, cycle(palette.SERIES_COLOURS)))


def build_axis(title: str, line_length: int = 70, **overrides: Any) -> PlotlySpec:
    """Return a numeric axis. Plotly clips a long `title`, so it is wrapped at `line_length` characters."""
    lines = [escape_text(line) for line in wrap(title, line_length)]
    return {
        "title": {"text": "<br>".join(lines), "font": {"size": 13}, "standoff": 8},
        "gridcolor": _GRID_COLOUR,
        "zeroline": False,
        "ticklabelstandoff": 4,
        "automargin": True,
        "fixedrange": True,
        **overrides,
    }


def build_figure(
    traces: list[PlotlySpec], x_axis: PlotlySpec, y_axis: PlotlySpec, height: int, **overrides: Any
) -> Chart:
    """Return a figure in the style that all charts share. `height` is in pixels."""
    layout = {
        # Plotly's default template takes longer to copy than the chart takes to build.
        "template": {},
        "height": height,
        "xaxis": x_axis,
        "yaxis": y_axis,
        "font": {"family": _FONT_FAMILY, "size": 13, "color": palette.FOREGROUND},
        "margin": {"l": 4, "r": 16, "t": 8, "b": 4},
        "showlegend": False,
        "legend": {"orientation": "h", "x": 0, "y": 1.01, "yanchor": "bottom"},
        "hoverlabel": {"namelength": -1},
        "dragmode": False,
    }
    return go.Figure(traces, layout | overrides)
