"""Process-wide cache of scores aggregated by spatial unit, with display titles and map tooltips."""

import pandas as pd
import streamlit as st

from streetsafe.i18n import tr
from streetsafe.plotting.maps import format_score_tooltips
from streetsafe.scoring.spatial_unit_scores import SpatialUnitScores, find_clusters
from streetsafe.scoring.stretch_scores import StretchScores
from streetsafe.ui import session
from streetsafe.workflows.results import spatial_units
from streetsafe.workflows.studies import Study


@st.cache_resource(max_entries=8, show_spinner=False)
def _load_spatial_units(_study: Study, version: object, level: str) -> SpatialUnitScores:
    return spatial_units.aggregate_scores(_study, session.get_results(_study), level)


def get_spatial_units(study: Study, level: str) -> SpatialUnitScores:
    """Return the study's scores aggregated by the spatial units of `level`."""
    return (
        session.get_stretches(study)
        if level == "stretches"
        else _load_spatial_units(study, session.get_scores_version(study), level)
    )


@st.cache_resource(max_entries=3, show_spinner=False)
def _load_clusters(_study: Study, version: object) -> pd.DataFrame:
    return find_clusters(get_spatial_units(_study, "hexagons"))


def get_clusters(study: Study) -> pd.DataFrame:
    """Return the hexagons with the cluster that each lies in."""
    with st.spinner(tr("Looking for clusters")):
        return _load_clusters(study, session.get_scores_version(study))


def format_titles(study: Study, spatial_units: SpatialUnitScores, unit_ids: pd.Index) -> list[str]:
    """Return the display titles of `unit_ids`. A hexagon's title includes its most photographed street."""
    if isinstance(spatial_units, StretchScores):
        return spatial_units.format_titles(unit_ids).tolist()
    streets = (
        session.get_stretches(study).find_main_streets(spatial_units, unit_ids)
        if spatial_units.level == "hexagons"
        else {}
    )
    return [
        tr("{area}, around {street}", area=spatial_units.format_title(unit_id), street=streets[unit_id])
        if unit_id in streets
        else spatial_units.format_title(unit_id)
        for unit_id in unit_ids
    ]


def format_tooltips(study: Study, spatial_units: SpatialUnitScores, unit_ids: pd.Index) -> list[str]:
    """Return the map tooltip, with title and score, of each of `unit_ids`."""
    scores = spatial_units.table.loc[unit_ids, "score"].tolist()
    return format_score_tooltips(format_titles(study, spatial_units, unit_ids), scores)
