"""Selection state of a map, and navigation from other pages to a selection on the Map page."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Literal

import pandas as pd
import streamlit as st

from streetsafe.plotting.map_filters import select_representative_photo
from streetsafe.scoring import street_navigation
from streetsafe.scoring.spatial_unit_scores import AGGREGATION_LEVELS
from streetsafe.scoring.street_navigation import StreetCursor
from streetsafe.spatial.spatial_units import find_nearest_row
from streetsafe.ui import address, map_panel, session
from streetsafe.ui.results import map_controls, spatial_unit_cache

ViewportAction = Literal["stay", "follow", "visit"]
""""stay" keeps the viewport, "follow" pans only if the selection would leave it, "visit" zooms to the selection."""


@dataclass(frozen=True)
class SelectedItem:
    level: str
    """A spatial unit level, "photos" or "street". A stretch with photos is selected through one of its photos."""
    id: Any
    """A photo id, a street name or a spatial unit id."""
    version: object
    """The study version at selection time. Area ids are reassigned when the study changes."""
    viewport_action: ViewportAction
    request_id: int
    """Selection counter, so that the map moves exactly once per selection."""
    backwards: bool = False

    @property
    def position(self) -> StreetCursor:
        """The position along the street. Valid only if `level` is "photos"."""
        return StreetCursor(self.id, self.backwards)


@dataclass(frozen=True)
class MapSelection:
    """The selection of one `page`, stored in session state."""

    page: str

    @property
    def _key(self) -> str:
        return session.make_key(f"selected-{self.page}")

    def get_item(self) -> SelectedItem | None:
        """Return the selected item, or None if there is none or it is stale."""
        selected_item = st.session_state.get(self._key)
        if selected_item is None:
            return None
        study = session.get_study()
        if selected_item.level == "photos":
            return selected_item if selected_item.id in session.get_results(study).mappable_photos.index else None
        return selected_item if selected_item.version == session.get_scores_version(study) else None

    def _select_from_parameter(self, parameter: str) -> None:
        """Select the item "level:id" if the study has it, and otherwise clear the selection."""
        self.clear()
        study = session.get_study()
        level, _, id_text = parameter.partition(":")
        item_ids: Iterable[object] = ()
        if level == "photos":
            item_ids = session.get_results(study).mappable_photos.index
        elif level == "street":
            item_ids = [id_text] if len(session.get_stretches(study).filter_by_name(id_text)) else []
        elif level in map_controls.get_level_titles(study) and level in AGGREGATION_LEVELS:
            item_ids = spatial_unit_cache.get_spatial_units(study, level).table.index
        item_id = next((item_id for item_id in item_ids if str(item_id) == id_text), None)
        if item_id is not None:
            self.select_item(level, item_id)

    def bind_to_address(self) -> SelectedItem | None:
        """Bind the selection to the query parameter "selected", and return `get_item()`."""
        if (parameter := address.take_parameter("selected")) is not None:
            self._select_from_parameter(parameter)
        if selected_item := self.get_item():
            address.set_parameter("selected", f"{selected_item.level}:{selected_item.id}")
        return selected_item

    def clear(self) -> None:
        st.session_state.pop(self._key, None)

    def _set_item(
        self, level: str, item_id: object, viewport_action: ViewportAction, *, backwards: bool = False
    ) -> None:
        request_id = st.session_state["selections"] = st.session_state.get("selections", 0) + 1
        version = session.get_scores_version(session.get_study())
        st.session_state[self._key] = SelectedItem(level, item_id, version, viewport_action, request_id, backwards)

    def select_item(
        self,
        level: str,
        item_id: Any,
        viewport_action: ViewportAction = "visit",
        preferred_photo_ids: pd.Index | None = None,
    ) -> None:
        """Select a photo, street or spatial unit.

        A stretch opens at one of `preferred_photo_ids` if it contains any.
        """
        study = session.get_study()
        stretches = session.get_stretches(study)
        if level == "stretches" and stretches.table.at[item_id, "photos"]:
            level, item_id = (
                "photos",
                select_representative_photo(
                    session.get_results(study), stretches.get_photo_ids(item_id), preferred_photo_ids
                ),
            )
        backwards = level == "photos" and street_navigation.create_cursor(stretches, item_id).backwards
        self._set_item(level, item_id, viewport_action, backwards=backwards)

    def select_adjacent_photo(self, *, forwards: bool) -> None:
        """Select the next or previous photo along the street of the selected photo."""
        selected_item = self.get_item()
        if selected_item and selected_item.level == "photos":
            position = street_navigation.move_cursor(
                session.get_stretches(session.get_study()), selected_item.position, forwards=forwards
            )
            if position:
                self._set_item("photos", position.photo, "follow", backwards=position.backwards)

    def select_nearest(
        self, level: str, table: pd.DataFrame, preferred_photo_ids: pd.Index | None, lat: float, lon: float
    ) -> None:
        """Select the row of `table` nearest to (`lat`, `lon`). For a stretch, select its nearest photo."""
        if table.empty:
            return
        item_id = find_nearest_row(table, lat, lon)
        if level == "stretches" and table.at[item_id, "photos"]:
            study = session.get_study()
            photo_ids = session.get_stretches(study).get_photo_ids(item_id)
            photo_ids = photo_ids if preferred_photo_ids is None else photo_ids[photo_ids.isin(preferred_photo_ids)]
            level, item_id = (
                "photos",
                find_nearest_row(session.get_results(study).photos.loc[photo_ids, ["lat", "lon"]], lat, lon),
            )
        self.select_item(level, item_id, "stay")


MAP_PAGE_SELECTION = MapSelection("map")


def get_selected_photo_id() -> int | None:
    """Return the id of the photo selected on the Map page, or None."""
    selected_item = MAP_PAGE_SELECTION.get_item()
    return selected_item.id if selected_item and selected_item.level == "photos" else None


def open_on_map(level: str, item_id: int) -> None:
    """Navigate to the Map page and select the photo or stretch `item_id`."""
    map_controls.clear_filters()
    map_controls.set_level(level)
    MAP_PAGE_SELECTION.select_item(level, int(item_id))
    session.navigate_to("results/map?tab=scores")


def open_photos_on_map(photo_ids: Iterable[int], title: str) -> None:
    """Navigate to the Map page, filtered to `photo_ids`, under the plain-text `title`."""
    map_controls.set_photo_filter(photo_ids, title)
    MAP_PAGE_SELECTION.clear()
    map_panel.reset_view("map")
    session.navigate_to("results/map?tab=scores")
