"""Map overlay that highlights the selection without covering its colour, and moves the viewport to it."""

from collections.abc import Callable

import numpy as np
import shapely

from streetsafe.arrays import GeometryArray
from streetsafe.plotting import maps
from streetsafe.ui import session
from streetsafe.ui.results import spatial_unit_cache
from streetsafe.ui.results.selection import SelectedItem
from streetsafe.workflows.studies import Study


def _build_viewport_layers(selected_item: SelectedItem, shapes: GeometryArray) -> list[maps.MapLayer]:
    if selected_item.viewport_action == "stay":
        return []
    return [
        maps.build_viewport_request(
            maps.compute_shape_bounds(shapes),
            selected_item.request_id,
            pan_only=selected_item.viewport_action == "follow",
        )
    ]


def build_selection_layers(
    study: Study, selected_item: SelectedItem | None, get_stretch_colour: Callable[[int], str | None]
) -> list[maps.MapLayer]:
    """Return the overlay layers. `get_stretch_colour` returns a stretch's map colour, or None if it is not drawn."""
    if selected_item is None:
        return []
    stretches = session.get_stretches(study)
    if selected_item.level != "photos":
        if selected_item.level == "street":
            table = stretches.filter_by_name(selected_item.id)
        else:
            table = spatial_unit_cache.get_spatial_units(study, selected_item.level).table.loc[[selected_item.id]]
        shapes = table["shape"].to_numpy()
        return [maps.build_highlight_layer(shapes), *_build_viewport_layers(selected_item, shapes)]
    photo = session.get_results(study).photos.loc[selected_item.id]
    map_layers = [maps.build_ring_layer(photo["lat"], photo["lon"], photo["heading"])]
    map_layers += _build_viewport_layers(selected_item, np.array([shapely.Point(photo["lon"], photo["lat"])]))
    stretch = stretches.unit_by_photo.get(selected_item.id)
    if stretch is not None:
        map_layers.append(
            maps.build_highlight_layer(stretches.table.loc[[stretch], "shape"].to_numpy(), get_stretch_colour(stretch))
        )
    return map_layers
