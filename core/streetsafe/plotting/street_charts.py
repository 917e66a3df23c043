"""Plotly charts of the score profile of a walk, and of complaint rates by score band."""

import pandas as pd

from streetsafe.i18n import tr
from streetsafe.learning.verdicts import round_score
from streetsafe.plotting import palette
from streetsafe.plotting.chart_style import Chart, assign_series_colours, build_axis, build_figure, escape_text


def plot_walk_profile(profile: pd.DataFrame) -> Chart:
    """Return a bar chart with one bar per walk segment: its width is the length, and its height the score.

    `profile` has `from_m`, `to_m`, `score` and `name`. A segment with no score is a full-height grey bar.
    """
    scale = palette.build_score_scale()
    colours = [*scale.colours, palette.NO_PHOTO]
    tooltips = [
        tr("No photo") if pd.isna(score) else f"{name}: {round_score(score):.2f}"
        for name, score in zip(profile["name"], profile["score"], strict=True)
    ]
    bars = {
        "type": "bar",
        "x": ((profile["from_m"] + profile["to_m"]) / 2).tolist(),
        "width": (profile["to_m"] - profile["from_m"]).tolist(),
        "y": profile["score"].fillna(1).tolist(),
        "marker": {"color": [colours[class_index] for class_index in scale.classify_values(profile["score"])]},
        "hovertext": list(map(escape_text, tooltips)),
        "hovertemplate": "%{hovertext}<extra></extra>",
    }
    x_axis = build_axis(
        tr("Metres from the start (grey parts have no photo)"), range=[0, profile["to_m"].max()], showgrid=False
    )
    return build_figure([bars], x_axis, build_axis(tr("Score"), range=[0, 1], dtick=0.25), 190)


def plot_complaint_rates(bands: pd.DataFrame) -> Chart:
    """Return a bar chart of `per_km` by `band`, with error bars from `low` to `high` and one series per `people`."""
    traces = []
    for footfall_group, colour in assign_series_colours(bands["people"].unique()).items():
        rows = bands[bands["people"] == footfall_group]
        error_bars = {
            "array": (rows["high"] - rows["per_km"]).tolist(),
            "arrayminus": (rows["per_km"] - rows["low"]).tolist(),
        }
        traces.append(
            {
                "type": "bar",
                "name": escape_text(footfall_group),
                "x": list(map(escape_text, rows["band"])),
                "y": rows["per_km"].tolist(),
                "marker": {"color": colour},
                "error_y": {**error_bars, "color": palette.FOREGROUND, "thickness": 1.2, "width": 4},
                "hovertemplate": "%{y:.1f}<extra></extra>",
            }
        )
    band_order = [escape_text(band) for band in bands["band"].unique()]
    x_axis = build_axis(
        "",
        categoryorder="array",
        categoryarray=band_order,
        labelalias={band: "<br>".join(band.rsplit(" ", 1)) for band in band_order},
    )
    return build_figure(
        traces, x_axis, build_axis(tr("Records per kilometre"), rangemode="tozero"), 280, showlegend=len(traces) > 1
    )
