"""Chart data values and escaping of user-supplied text."""

import pandas as pd
import pytest

from streetsafe.plotting import charts, palette

MARKUP = '<a href="https://example.org">A&B</a> %{x}'


def make_curve(name="a"):
    return pd.DataFrame({"series": name, "x": [100, 0], "value": [0.8, 0.6], "low": [0.7, 0.5], "high": [0.9, 0.7]})


def make_shares(name, series):
    return pd.DataFrame({"name": name, "series": series, "share": 0.6, "low": 0.55, "high": 0.8})


CHART_FACTORIES = {
    "reward_bars": lambda text: charts.plot_reward_bars(pd.Series([0.1], [text])),
    "paired_bars": lambda text: charts.plot_paired_bars(pd.DataFrame({text: [0.1]}, [text]), text),
    "grouped_bars": lambda text: charts.plot_grouped_bars({text: pd.Series([0.1], [text])}, text),
    "curves": lambda text: charts.plot_curves(make_curve(text), text, text, title=text),
    "against_diagonal": lambda text: charts.plot_with_diagonal(pd.DataFrame({"x": [0.5], "y": [0.5]}), text, text),
    "histogram": lambda text: charts.plot_histogram(pd.Series([0.5]), text),
    "intervals": lambda text: charts.plot_intervals(make_shares([text], [text]), text),
}


@pytest.mark.parametrize("name", CHART_FACTORIES)
def test_user_markup_is_escaped(name):
    serialised_chart = str(CHART_FACTORIES[name](MARKUP).to_dict())
    assert "<a " not in serialised_chart
    assert "A&amp;B" in serialised_chart


@pytest.mark.parametrize("name", CHART_FACTORIES)
def test_hover_templates_exclude_user_text(name):
    templates = [trace.hovertemplate for trace in CHART_FACTORIES[name]("written by a user").data]
    assert "written by a user" not in str(templates)


def test_reward_sign_determines_colour():
    chart = charts.plot_reward_bars(pd.Series([0.2, -0.1], ["Sky", "Wall"]))
    assert chart.data[0].marker.color == (palette.SAFE, palette.UNSAFE)


def test_duplicate_labels_get_separate_rows():
    chart = charts.plot_reward_bars(pd.Series([0.2, -0.1], ["Sky", "Sky"]))
    assert chart.data[0].y == (0, 1)


def test_chart_height_scales_with_row_count():
    chart = charts.plot_reward_bars(pd.Series(0.1, [f"row {number}" for number in range(35)]))
    assert chart.layout.height >= 35 * 20


def test_root_scale_ticks_show_untransformed_values():
    chart = charts.plot_curves(make_curve(), "Labels", "AUC", scale="root")
    assert chart.data[-1].x == (0, 10)
    assert chart.layout.xaxis.ticktext == ("0", "100")


def test_histogram_includes_both_bounds():
    counts = charts.plot_histogram(pd.Series([0.0, 1.0, 1.0]), "Rating").data[0].y
    assert counts[0] == 1
    assert counts[-1] == 2


def test_error_bars_span_low_to_high():
    error_bars = charts.plot_intervals(make_shares(["Sky"], ["Female"]), "Share").data[0].error_x
    assert error_bars.arrayminus == pytest.approx([0.05])
    assert error_bars.array == pytest.approx([0.2])


def test_all_series_render_when_palette_is_exhausted():
    chart = charts.plot_intervals(make_shares("Sky", list("abcdefg")), "Share")
    assert len(chart.data) == 7


def test_log_scale_expands_small_values_and_includes_zero():
    frame = pd.DataFrame({"series": "a", "x": [0, 512, 16384], "value": [0.0, 0.9, 1.0]})
    chart = charts.plot_curves(frame, "Episodes", "Reward", scale="log")
    start, middle, end = chart.data[0].x
    assert start == 0
    assert middle > end / 3
    assert chart.layout.xaxis.ticktext == ("0", "64", "256", "1,024", "4,096", "16,384")


def test_grouped_bars_follow_group_headings():
    chart = charts.plot_grouped_bars(
        {"Works": pd.Series({"Rubble": -0.4}), "Green": pd.Series({"Trees": 0.2})}, "Reward"
    )
    assert chart.layout.yaxis.ticktext == ("<b>Works</b>", "Rubble", "<b>Green</b>", "Trees")
    assert chart.data[0].x[1::2] == (-0.4, 0.2)
