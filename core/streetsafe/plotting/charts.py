"""Plotly bar charts, curves, histograms and interval plots. The caller passes translated labels."""

from collections.abc import Iterable, Mapping
from typing import Literal

import numpy as np
import pandas as pd
from PIL import ImageColor

from streetsafe.i18n import tr
from streetsafe.plotting import palette
from streetsafe.plotting.chart_style import (
    Chart,
    PlotlySpec,
    assign_series_colours,
    build_axis,
    build_figure,
    escape_text,
)

AxisScale = Literal["linear", "root", "log"]

HISTOGRAM_BINS = 20
_LOG_LINEAR_THRESHOLD = 64
"""A log scale is nearly linear below this value."""
# These heights are in pixels.
_AXIS_HEIGHT = 56
_LEGEND_HEIGHT = 30
_TITLE_HEIGHT = 30


def _build_row_axis(names: Iterable[str]) -> PlotlySpec:
    """Return an axis with one named row at each of the positions 0, 1, 2 and so on, from top to bottom.

    Plotly's own category axis would merge rows that have the same name, and hide names when space is short.
    """
    labels = [escape_text(name) for name in names]
    return build_axis(
        "",
        tickvals=list(range(len(labels))),
        ticktext=labels,
        range=[len(labels) - 0.5, -0.5],
        showgrid=False,
    )


def _build_bar_trace(values: pd.Series, colour: str | list[str]) -> PlotlySpec:
    """Return a trace with one horizontal bar per value, for an axis from `_build_row_axis`."""
    return {
        "type": "bar",
        "orientation": "h",
        "x": values.tolist(),
        "y": list(range(len(values))),
        "marker": {"color": colour},
        "hovertext": [escape_text(name) for name in values.index],
        "hovertemplate": "%{hovertext}: %{x:+.3f}<extra></extra>",
    }


def plot_reward_bars(rewards: pd.Series) -> Chart:
    """Return a bar chart of the contributions to a photo's score. The index of `rewards` has the labels."""
    colours = [palette.SAFE if reward > 0 else palette.UNSAFE for reward in rewards]
    # The axis has a minimum range, so that very small rewards are not magnified.
    x_axis = _build_reward_axis(tr("← lowers the score · raises it →"), max(0.08, float(rewards.abs().max())))
    height = 22 * len(rewards) + _AXIS_HEIGHT
    return build_figure([_build_bar_trace(rewards, colours)], x_axis, _build_row_axis(rewards.index), height)


def _build_reward_axis(title: str, limit: float | None) -> PlotlySpec:
    range_spec: PlotlySpec = {"range": [-1.05 * limit, 1.05 * limit]} if limit else {}
    return build_axis(title, zeroline=True, zerolinecolor=palette.NO_DATA, **range_spec)


def plot_paired_bars(table: pd.DataFrame, title: str, limit: float | None = None) -> Chart:
    """Return a chart with a group of bars for each row of `table`, and a colour for each column.

    This is the paper's Figure 5b. `title` names the axis of values, which runs to ±`limit` if that is given. A
    missing value has no bar.
    """
    traces = [
        _build_bar_trace(table[name], colour) | {"name": escape_text(name)}
        for name, colour in assign_series_colours(table.columns).items()
    ]
    height = (11 * len(traces) + 8) * len(table) + _AXIS_HEIGHT + _LEGEND_HEIGHT
    return build_figure(
        traces, _build_reward_axis(title, limit), _build_row_axis(table.index), height, showlegend=True, bargap=0.25
    )


def plot_grouped_bars(groups: Mapping[str, pd.Series], title: str, limit: float | None = None) -> Chart:
    """Return a chart with a heading for each of `groups`, and under it a bar for each of the group's values.

    `title` and `limit` are as for `plot_paired_bars`.
    """
    sections = [section for heading, values in groups.items() for section in (pd.Series({heading: np.nan}), values)]
    rows = pd.concat(sections)
    y_axis = _build_row_axis(rows.index)
    y_axis["ticktext"] = [
        f"<b>{label}</b>" if np.isnan(value) else label for label, value in zip(y_axis["ticktext"], rows, strict=True)
    ]
    height = 20 * max(len(rows), 4) + _AXIS_HEIGHT
    return build_figure(
        [_build_bar_trace(rows, palette.SERIES_COLOURS[0])], _build_reward_axis(title, limit), y_axis, height
    )


def _build_band_trace(positions: list[float], rows: pd.DataFrame, colour: str) -> PlotlySpec:
    """Return a trace that shades the area between the columns `low` and `high`."""
    red, green, blue = ImageColor.getrgb(colour)[:3]
    return {
        "type": "scatter",
        "mode": "none",
        "x": positions + positions[::-1],
        "y": rows["high"].tolist() + rows["low"].tolist()[::-1],
        "fill": "toself",
        "fillcolor": f"rgba({red},{green},{blue},0.15)",
        "hoverinfo": "skip",
        "showlegend": False,
    }


def _transform_to_axis(values: pd.Series, scale: AxisScale) -> list[float]:
    """Return the axis coordinates of `values` under `scale`. The log scale uses `log1p`, so that 0 is defined."""
    numbers = values.to_numpy(float)
    return {"linear": numbers, "root": np.sqrt(numbers), "log": np.log1p(numbers / _LOG_LINEAR_THRESHOLD)}[
        scale
    ].tolist()


def _build_ticks(values: pd.Series, scale: AxisScale) -> PlotlySpec:
    """Return ticks at the values themselves on a root scale, and at 0 and each fourfold step on a log scale."""
    if scale == "linear":
        return {}
    steps = [0, *(_LOG_LINEAR_THRESHOLD * 4**power for power in range(10))]
    ticks = pd.Series(np.unique(values) if scale == "root" else [step for step in steps if step <= values.max()])
    return {
        "tickangle": 0,
        "tickvals": _transform_to_axis(ticks, scale),
        "ticktext": [f"{tick:,.0f}" for tick in ticks],
    }


def plot_curves(
    frame: pd.DataFrame, x_title: str, y_title: str, *, scale: AxisScale = "linear", title: str = "", height: int = 320
) -> Chart:
    """Return a line chart of the columns `x_title` and `value` of `frame`, with one line per `series`.

    If `frame` has the columns `low` and `high`, a band is shaded between them. `height` is in pixels. The horizontal
    `scale` "root" puts a tick at each value, and suits sizes such as 0, 50, 100 and 2,000. "log" suits a run that
    changes most at its start.
    """
    colours = assign_series_colours(frame["series"].unique())
    bands = []
    lines = []
    for name, colour in colours.items():
        rows = frame[frame["series"] == name].sort_values("x")
        positions = _transform_to_axis(rows["x"], scale)
        if "low" in frame:
            bands.append(_build_band_trace(positions, rows, colour) | {"legendgroup": escape_text(name)})
        lines.append(
            {
                "type": "scatter",
                "mode": "lines+markers" if scale == "root" or len(rows) == 1 else "lines",
                "name": escape_text(name),
                "legendgroup": escape_text(name),
                "x": positions,
                "y": rows["value"].tolist(),
                "line": {"color": colour},
                "customdata": rows["x"].tolist(),
                "hovertemplate": "%{customdata:,}: %{y:.3f}<extra></extra>",
            }
        )
    x_axis = build_axis(x_title, **_build_ticks(frame["x"], scale))
    chart = build_figure(bands + lines, x_axis, build_axis(y_title, height // 8), height, showlegend=len(lines) > 1)
    if title:
        chart.update_layout(
            title={"text": escape_text(title), "x": 0, "font": {"size": 14}}, margin={"t": _TITLE_HEIGHT}
        )
    return chart


def plot_with_diagonal(frame: pd.DataFrame, x_title: str, y_title: str, *, show_markers: bool = False) -> Chart:
    """Plot the columns `x_title` and `y_title` of `frame`, both 0 to 1, with the identity line, for ROC and calibration
    curves.
    """
    diagonal = {
        "type": "scatter",
        "mode": "lines",
        "x": [0, 1],
        "y": [0, 1],
        "line": {"color": palette.NO_DATA, "dash": "dash", "width": 1},
        "hoverinfo": "skip",
    }
    curve = {
        "type": "scatter",
        "mode": "lines+markers" if show_markers else "lines",
        "x": frame["x"].tolist(),
        "y": frame["y"].tolist(),
        "line": {"color": palette.SAFE},
        "cliponaxis": False,
        "hovertemplate": "%{x:.2f}, %{y:.2f}<extra></extra>",
    }
    unit_axis: PlotlySpec = {"range": [-0.01, 1.01], "dtick": 0.2, "line_length": 38}
    return build_figure([diagonal, curve], build_axis(x_title, **unit_axis), build_axis(y_title, **unit_axis), 280)


def plot_histogram(values: pd.Series, title: str) -> Chart:
    """Return a histogram of one value from 0 to 1 for each photo. `title` names the axis of values."""
    counts, edges = np.histogram(values.dropna(), HISTOGRAM_BINS, range=(0, 1))
    bars = {
        "type": "bar",
        "x": ((edges[:-1] + edges[1:]) / 2).tolist(),
        "y": counts.tolist(),
        "marker": {"color": palette.SAFE},
        "customdata": np.column_stack([edges[:-1], edges[1:]]).tolist(),
        "hovertemplate": "%{customdata[0]:.2f}–%{customdata[1]:.2f}: %{y:,}<extra></extra>",
    }
    # With low counts, Plotly would otherwise use fractional ticks.
    y_axis = build_axis(tr("Photos"), dtick=1 if counts.max() < 6 else None)
    return build_figure([bars], build_axis(title, range=[0, 1]), y_axis, 260, bargap=0.06)


def plot_intervals(frame: pd.DataFrame, title: str) -> Chart:
    """Return a chart with a dot at each `share` and a line from `low` to `high`, all from 0 to 1.

    There is a row for each `name` and a colour for each `series`. A vertical line marks one half.
    """
    names = pd.Index(frame["name"].unique())
    colours = assign_series_colours(frame["series"].unique())
    traces = []
    for series_index, (series, colour) in enumerate(colours.items()):
        rows = frame[frame["series"] == series]
        # The series share the middle 70% of each row, so that their lines do not cover each other.
        offset = 0.7 * ((series_index + 0.5) / len(colours) - 0.5)
        traces.append(
            {
                "type": "scatter",
                "mode": "markers",
                "name": escape_text(series),
                "x": rows["share"].tolist(),
                "y": (names.get_indexer(rows["name"]) + offset).tolist(),
                "marker": {"color": colour, "size": 8},
                "error_x": {
                    "array": (rows["high"] - rows["share"]).tolist(),
                    "arrayminus": (rows["share"] - rows["low"]).tolist(),
                    "color": colour,
                    "thickness": 1.5,
                    "width": 0,
                },
                "customdata": rows[["low", "high"]].to_numpy().tolist(),
                "hovertemplate": "%{x:.0%} (%{customdata[0]:.0%}–%{customdata[1]:.0%})",
            }
        )
    reference_line = {"type": "line", "x0": 0.5, "x1": 0.5, "yref": "paper", "y0": 0, "y1": 1, "layer": "below"}
    reference_line["line"] = {"color": palette.NO_DATA, "width": 1.5}
    height = (12 * len(colours) + 14) * len(names) + _AXIS_HEIGHT + _LEGEND_HEIGHT
    return build_figure(
        traces,
        build_axis(title, tickformat=".0%"),
        _build_row_axis(names),
        height,
        showlegend=True,
        shapes=[reference_line],
    )
