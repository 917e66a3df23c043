"""Form that selects the basemap tile source for this installation."""

import streamlit as st

from streetsafe.i18n import tr
from streetsafe.plotting import basemaps
from streetsafe.ui import inputs, session


def render_basemap_panel() -> None:
    current_basemap = basemaps.load_basemap()
    source = inputs.select_option(
        tr("Basemap for all maps on this computer"),
        basemaps.BASEMAP_SOURCES,
        default=current_basemap.source,
        key=session.make_choice_key(f"basemap-{current_basemap.source}"),
    )
    key_or_url = ""
    if source == "tianditu":
        key_or_url = st.text_input(tr("Tianditu browser key"), type="password", key="tianditu-key")
    elif source == "own":
        key_or_url = st.text_input(
            tr("Address of the map tiles (WGS 84)"),
            placeholder=inputs.format_example("https://example.org/{z}/{x}/{y}.png"),
            key="tile-address",
        )
    st.caption(tr("If the basemap cannot be loaded, the map shows the study's own roads instead."))
    if st.button(tr("Save")):
        basemaps.save_basemap(basemaps.Basemap(source, key_or_url.strip()))
        st.success(tr("Saved."))
