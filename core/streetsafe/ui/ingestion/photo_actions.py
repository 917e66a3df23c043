"""Controls that move, reject or remove selected photos, shared by the map and the photo list."""

from functools import partial

import numpy as np
import pandas as pd
import streamlit as st

from streetsafe.i18n import tr
from streetsafe.plotting import maps, palette
from streetsafe.ui import confirmation, map_panel, selection_table, session, text
from streetsafe.ui.results import photo_grid
from streetsafe.workflows.ingestion import photo_edits
from streetsafe.workflows.queries import PhotoStatus
from streetsafe.workflows.studies import Study

MAX_NAMES_IN_PROMPT = 5
"""The removal prompt lists at most this many photo names, followed by a count of the rest."""
MAX_LISTED_PHOTOS = 2_000


def _format_removal_prompt(names: pd.Series) -> str:
    name_list = tr(", ").join(names.head(MAX_NAMES_IN_PROMPT))
    if len(names) > MAX_NAMES_IN_PROMPT:
        name_list = tr("{names} and {count:,} more", names=name_list, count=len(names) - MAX_NAMES_IN_PROMPT)
    return tr(
        "Remove {names} from the study? This cannot be undone, but your original files are not changed, and votes "
        "and labels are kept.",
        names=name_list,
    )


def render_photo_actions(study: Study, photo_ids: list[int]) -> None:
    """Render the action buttons for `photo_ids`. Planned points without a photo are ignored."""
    selected_photos = session.get_results(study).photos.loc[photo_ids].dropna(subset="digest")
    if selected_photos.empty:
        return
    photo_ids = selected_photos.index.tolist()
    key = session.make_key(str(hash(tuple(photo_ids))))
    with st.container(horizontal=True):
        if len(photo_ids) == 1 and st.button(
            tr("Move"), f"move-{key}", icon=":material/edit_location_alt:", type="tertiary"
        ):
            st.session_state[session.make_key("moving")] = photo_ids[0]
            session.navigate_to("ingestion/study?tab=review&section=edit")
        st.button(
            tr("Set aside this photo")
            if len(photo_ids) == 1
            else tr("Set aside {count:,} photos", count=len(photo_ids)),
            f"aside-{key}",
            on_click=photo_edits.reject_photos_manually,
            args=(study, photo_ids),
            help=tr("Photos that are set aside count in no result. You can use them again from the Study page."),
            icon=":material/visibility_off:",
            type="tertiary",
            disabled=bool((selected_photos["status"] == PhotoStatus.REJECTED).all()),
        )
        remove = partial(photo_edits.delete_photos, study, photo_ids)
        question = _format_removal_prompt(selected_photos["name"])
        confirmation.render_confirm_button(
            tr("Remove"), question, remove, f"remove-{key}", icon=":material/delete:", type="tertiary"
        )


def _render_photo_list(study: Study) -> None:
    """Render a searchable table of the study's photos, with action buttons for the selected rows."""
    stored_photos = session.get_results(study).photos.dropna(subset="digest")
    left, right = st.columns([3, 2], gap="large")
    with left:
        query = st.text_input(tr("Find photos by name"), key=session.make_key("find-photos")).strip()
        matches = stored_photos[stored_photos["name"].str.contains(query, case=False, regex=False)]
        visible_photos = matches.head(MAX_LISTED_PHOTOS)
        titles = {"name": tr("Name"), "score": tr("Score"), "lat": tr("Latitude"), "lon": tr("Longitude")}
        display_table = visible_photos[list(titles)].round({"score": 2}).rename(columns=titles)
        selected_ids = selection_table.render_selection_table(display_table, "edit", hide_index=True, placeholder="")
        st.caption(
            tr("The list shows {shown:,} of {total:,} photos.", shown=len(visible_photos), total=len(stored_photos))
        )
    selected_photos = visible_photos.loc[selected_ids]
    with right:
        if selected_photos.empty:
            st.info(tr("Tick photos in the list to move them, set them aside or remove them."))
            return
        render_photo_actions(study, selected_photos.index.tolist())
        photo_grid.render_photo_grid(study, selected_photos.head(4), selected_photos["name"].head(4).tolist(), 2)


def render_location_picker(study: Study, name: str, bounds: maps.Bounds) -> tuple[float, float] | None:
    """Render a map of the study's photos, and return the (latitude, longitude) of the last click, or None."""
    key = session.make_key(name)
    pin = st.session_state.get(key)
    located_photos = session.get_results(study).mappable_photos
    map_layers = [
        maps.build_point_layer(located_photos, np.zeros(len(located_photos), int), [palette.NO_DATA]),
        *([maps.build_ring_layer(*pin)] if pin else []),
    ]
    map_panel.render_map(
        study, f"{name}-map", bounds, map_layers, lambda *location: st.session_state.update({key: location})
    )
    return pin


def _clear_move_state(photo_id: int) -> None:
    for name in ("moving", f"pin-{photo_id}"):
        st.session_state.pop(session.make_key(name), None)


def _render_move_form(study: Study) -> bool:
    """Render the location picker if a photo move is pending, and return whether one is."""
    photo_id = st.session_state.get(session.make_key("moving"))
    table = session.get_results(study).photos
    if photo_id is None or photo_id not in table.index:
        return False
    row = table.loc[[photo_id]]
    lat, lon = row[["lat", "lon"]].iloc[0]
    left, right = st.columns([2, 3], gap="large")
    bounds = map_panel.get_study_bounds(study)
    if pd.notna(lat):
        st.session_state.setdefault(session.make_key(f"pin-{photo_id}"), (lat, lon))
        bounds = (lon - 0.005, lat - 0.005, lon + 0.005, lat + 0.005)
    with right:
        pin = render_location_picker(study, f"pin-{photo_id}", bounds)
    with left:
        text.render_bold(row["name"].iloc[0])
        st.caption(tr("Click the place on the map where this photo was taken."))
        with st.container(horizontal=True):
            if st.button(tr("Save this position"), type="primary", disabled=pin in (None, (lat, lon))) and pin:
                photo_edits.move_photo(study, photo_id, *pin)
                _clear_move_state(photo_id)
                st.toast(tr("The photo was moved. You can undo this under “Imports”."))
                st.rerun()
            st.button(tr("Cancel"), on_click=_clear_move_state, args=(photo_id,))
        photo_grid.render_photo_grid(study, row, [""], 1)
    return True


def render_photo_editor(study: Study) -> None:
    """Render the location picker if a photo move is pending, and otherwise the photo list."""
    if not _render_move_form(study):
        _render_photo_list(study)
