"""Rendering of Plotly charts in Streamlit."""

import streamlit as st

from streetsafe.plotting.chart_style import Chart

# Disabling the mode bar also hides the Plotly logo.
_PLOTLY_CONFIG = {"displayModeBar": False, "showTips": False, "typesetMath": False}


def render_chart(chart: Chart) -> None:
    """Render `chart` at the full width of its container.

    Streamlit raises an error if one page contains two identical charts.
    """
    st.plotly_chart(chart, width="stretch", theme=None, config=_PLOTLY_CONFIG)
