"""The interactive map of a study's scores, for use outside the dashboard."""

import folium
import pandas as pd

from streetsafe.errors import InputError
from streetsafe.i18n import Message, tr
from streetsafe.plotting import basemaps, map_filters, maps
from streetsafe.plotting.folium_map import build_map
from streetsafe.storage.database import Study
from streetsafe.storage.layers import read_layer
from streetsafe.workflows.results.stretch_scores import compute_stretch_scores
from streetsafe.workflows.results.study_scores import compute_study_results


def _build_point_layer(photos: pd.DataFrame) -> tuple[maps.MapLayer, maps.MapLegend]:
    colouring = map_filters.compute_colouring(photos, "score")
    layer = maps.build_point_layer(photos, colouring.classes.to_numpy(), colouring.scale.colours)
    return layer, maps.MapLegend(colouring.title, colouring.scale.build_legend(tr("No score")), colouring.note)


def build_study_map(study: Study) -> folium.Map:
    """Return a self-contained map of the scored stretches of `study` or, if it has none, of its points.

    Raises `InputError` if no photo has a position.
    """
    results = compute_study_results(study)
    if results.mappable_photos.empty:
        raise InputError(Message("None of the photos in this study has a position."))
    stretches = compute_stretch_scores(study, results)
    table = stretches.table.dropna(subset="score")
    if table.empty:
        score_layer, legend = _build_point_layer(results.mappable_photos)
    else:
        colouring = map_filters.compute_colouring(table, "score")
        score_layer = maps.build_shape_layer(
            table["shape"].to_numpy(),
            colouring.classes.to_numpy(),
            colouring.scale.colours,
            tooltips=maps.format_score_tooltips(stretches.format_titles(table.index), table["score"]),
        )
        note = colouring.note if stretches.can_rank else tr("More photos could change this order a lot.")
        legend = maps.MapLegend(colouring.title, colouring.scale.build_legend(), note)
    roads = read_layer(study, "roads")
    basemap = basemaps.load_basemap()
    spec = maps.build_map_spec(
        maps.compute_point_bounds(results.mappable_photos),
        [maps.build_road_layer(roads), score_layer],
        legend=legend,
        # A notebook may be passed on, and the other sources' URLs can contain an API key.
        tiles=basemap.get_tile_providers() if basemap.source == "osm" else [],
        attribution=(study.settings.roads_credit or "") if len(roads) else "",
    )
    return build_map(spec)
