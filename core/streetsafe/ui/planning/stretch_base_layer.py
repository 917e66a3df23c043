"""Base layer of a study's scored stretches, for small maps."""

import streamlit as st

from streetsafe.plotting import maps, palette
from streetsafe.ui import session
from streetsafe.workflows.studies import Study


@st.cache_resource(max_entries=3, show_spinner=False)
def _load_base_layer(_study: Study, version: object) -> maps.MapLayer:
    shapes = session.get_stretches(_study).table.dropna(subset="score")["shape"]
    return maps.build_shape_layer(shapes.to_numpy(), shapes.isna().to_numpy(int), [palette.PHOTOGRAPHED])


def get_base_layer(study: Study) -> maps.MapLayer:
    """Return a map layer of the scored stretches in the single colour `palette.PHOTOGRAPHED`."""
    return _load_base_layer(study, session.get_scores_version(study))
