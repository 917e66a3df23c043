"""Process-wide cache of the map layers, legend and list rows for the Map page's view options."""

from dataclasses import dataclass

import pandas as pd
import streamlit as st

from streetsafe import i18n
from streetsafe.i18n import tr
from streetsafe.plotting import map_filters, maps, palette
from streetsafe.plotting.map_filters import MapColouring
from streetsafe.scoring.lowest_scoring_photos import select_least_safe_photos
from streetsafe.scoring.spatial_unit_scores import SpatialUnitScores
from streetsafe.spatial.hot_spots import CLUSTERS
from streetsafe.ui import session
from streetsafe.ui.results import spatial_unit_cache, thumbnail_list
from streetsafe.ui.results.map_controls import MapViewOptions
from streetsafe.workflows.studies import Study

LEAST_SAFE_ROW_COUNT = 8


@dataclass(frozen=True)
class MapViewData:
    table: pd.DataFrame
    """The rows that pass the filter."""
    total_count: int
    """The number of rows before the filter."""
    matching_photo_ids: pd.Index | None
    """The ids of the photos that match the filter, or None if it does not restrict photos."""
    colouring: MapColouring
    map_layers: list[maps.MapLayer]
    legend: maps.MapLegend
    least_safe_rows: list[thumbnail_list.ThumbnailRow]


def _build_cluster_colouring(table: pd.DataFrame) -> MapColouring:
    names = ["unsafe", "safe"]
    scale = palette.ColourScale([], [palette.UNSAFE, palette.SAFE], [tr(CLUSTERS[name]) for name in names])
    classes = pd.Series(pd.Index([*names, "none"]).get_indexer(table["cluster"]), table.index)
    return MapColouring(scale, classes, tr("Hot spots"), "")


def _get_unfiltered_table(study: Study, view: MapViewOptions, spatial_units: SpatialUnitScores | None) -> pd.DataFrame:
    if view.level == "clusters":
        return spatial_unit_cache.get_clusters(study)
    if spatial_units:
        return spatial_units.table[spatial_units.table["photos"] > 0]
    mapped = session.get_results(study).mappable_photos
    return mapped[mapped.columns.intersection(["lat", "lon", "score", "verdict", "unfamiliar", view.colour])]


def _build_unit_layers(
    study: Study, spatial_units: SpatialUnitScores, filter_mask: pd.Series, colouring: MapColouring
) -> list[maps.MapLayer]:
    """Draw filtered-out spatial units in grey, because an off-road ride has no other base layer."""
    colours = colouring.scale.colours
    table = spatial_units.table.loc[filter_mask.index]
    classes = colouring.classes.where(filter_mask, len(colours)).to_numpy()
    return [
        maps.build_shape_layer(
            table["shape"].to_numpy(),
            classes,
            colours,
            tooltips=spatial_unit_cache.format_tooltips(study, spatial_units, table.index),
        )
    ]


def _build_legend(
    study: Study, view: MapViewOptions, colouring: MapColouring, no_data_label: str | None
) -> maps.MapLegend:
    if session.get_results(study).scored_photos.empty:
        return maps.MapLegend(tr("Points"), [(palette.NO_DATA, tr("No score"))])
    is_rank_uncertain = (view.level, view.colour) == ("stretches", "rank") and not session.get_stretches(study).can_rank
    note = tr("More photos could change this order a lot.") if is_rank_uncertain else colouring.note
    return maps.MapLegend(colouring.title, colouring.scale.build_legend(no_data_label), note)


@st.cache_resource(max_entries=8, show_spinner=False)
def _load_view_data(
    _study: Study, version: object, _view: MapViewOptions, view_hash: int, language_code: str
) -> MapViewData:
    study, view = _study, _view
    results = session.get_results(study)
    spatial_units = (
        None if view.level == "photos" else spatial_unit_cache.get_spatial_units(study, view.aggregation_level)
    )
    unfiltered_table = _get_unfiltered_table(study, view, spatial_units)
    filter_mask = view.filter.compute_row_mask(results, unfiltered_table, spatial_units)
    table = unfiltered_table[filter_mask]
    matching_photo_ids = view.filter.get_matching_photo_ids(results)
    colouring = (
        _build_cluster_colouring(unfiltered_table)
        if view.level == "clusters"
        else map_filters.compute_colouring(unfiltered_table, view.colour, results.model)
    )
    scale = colouring.scale
    classes = colouring.classes[filter_mask]
    if spatial_units:
        map_layers = _build_unit_layers(study, spatial_units, filter_mask, colouring)
        rows = thumbnail_list.build_unit_rows(
            study, spatial_units, table["score"].nsmallest(LEAST_SAFE_ROW_COUNT).index, matching_photo_ids
        )
        no_data_label = (
            tr(CLUSTERS["none"]) if view.level == "clusters" else None if filter_mask.all() else tr("Filtered out")
        )
    else:
        map_layers = [maps.build_point_layer(table, classes.to_numpy(), scale.colours)]
        rows = thumbnail_list.build_photo_rows(
            study, select_least_safe_photos(results, table.index, LEAST_SAFE_ROW_COUNT).index
        )
        no_data_label = tr("No score") if (classes == len(scale.colours)).any() else None
    return MapViewData(
        table,
        len(unfiltered_table),
        matching_photo_ids,
        colouring,
        map_layers,
        _build_legend(study, view, colouring, no_data_label),
        rows,
    )


def get_view_data(study: Study, view: MapViewOptions) -> MapViewData:
    """Return the rows, map layers and legend for `view`."""
    # Pass `hash(view)` as the cache key, because Streamlit would hash each photo id of a search result separately.
    return _load_view_data(study, session.get_problems_version(study), view, hash(view), i18n.current_language.get())
