"""Layout of map pages: a toolbar above a map pane and a side panel.

map_layout.css sizes the map and the panel to the viewport height.
"""

from pathlib import Path

import streamlit as st
from streamlit.delta_generator import DeltaGenerator


def render_toolbar(title: str) -> DeltaGenerator:
    """Render the Markdown `title`, and return the container for the controls beside it."""
    st.html(Path(__file__).with_suffix(".css"))
    row = st.container(horizontal=True, vertical_alignment="center", gap="xsmall", key="map-toolbar")
    row.title(title, anchor=False)
    return row


def create_panes(content_key: str) -> tuple[DeltaGenerator, DeltaGenerator]:
    """Return the containers of the map and the side panel. The panel scrolls to the top when `content_key` changes."""
    left, right = st.container(key="map-layout").columns(2, gap="xsmall")
    return left, right.container(gap="xsmall", key=f"map-side-panel-{content_key}")
