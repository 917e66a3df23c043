"""The photos that are evidence for a problem or a stretch."""

import pandas as pd
import streamlit as st

from streetsafe.i18n import tr
from streetsafe.imagery.decoding import encode_thumbnail
from streetsafe.ui import session, text
from streetsafe.ui.planning import planning_cache
from streetsafe.workflows.results.condition_locations import render_condition_location
from streetsafe.workflows.results.photo_images import create_thumbnail, load_display_image
from streetsafe.workflows.studies import Study

PHOTO_SIDE_PIXELS = 800
MAX_NIGHT_PHOTOS = 6


def _format_photo_caption(photo: pd.Series) -> str:
    return text.escape_markdown(" · ".join(photo[["name", "taken"]].dropna()))


def render_photo_pages(study: Study, photo_ids: list[int], name: str, condition: str = "") -> list[int]:
    """Render one of `photo_ids` at a time, with a ring where the model sees `condition`.

    Return the id of the photo on screen as a list, which is empty if there is only a segmentation mask to show.
    """
    if not photo_ids:
        return []
    photo_container = st.container(key=f"{name}-photo", gap="xsmall")
    page_key = session.make_key(f"{name}-page-{condition}-{photo_ids[0]}")
    page_number = st.pagination(len(photo_ids), key=page_key) if len(photo_ids) > 1 else 1
    photo_id = photo_ids[min(page_number, len(photo_ids)) - 1]
    results = session.get_results(study)
    photo = results.photos.loc[photo_id]
    located_image = render_condition_location(study, results, photo_id, condition)
    image = located_image or load_display_image(study, photo_id, photo["file"], PHOTO_SIDE_PIXELS)
    jpeg_bytes = encode_thumbnail(image) if image else create_thumbnail(study, photo_id, photo["file"])
    if jpeg_bytes:
        photo_container.image(jpeg_bytes, width="stretch")
    ring_note = " · " + tr("The ring marks where the model sees it.") if located_image else ""
    photo_container.caption(_format_photo_caption(photo) + ring_note)
    return [photo_id] if image else []


def render_night_photos(study: Study, stretch_ids: list[int]) -> None:
    """Render thumbnails of the night photos on `stretch_ids`, if there are any."""
    night_photos = planning_cache.get_night_photos(study)
    night_photos = night_photos[night_photos["stretch"].isin(stretch_ids)]
    if night_photos.empty:
        return
    st.caption(tr("Night photos here: {count:,}.", count=len(night_photos)))
    with st.grid(2, min_column_width=150, gap="xsmall"):
        for _, photo in night_photos.head(MAX_NIGHT_PHOTOS).iterrows():
            if image := load_display_image(photo["study"], photo["photo"], photo["file"]):
                st.image(encode_thumbnail(image), _format_photo_caption(photo), width="stretch")


def render_problem_photos(study: Study, problem: pd.Series, name: str) -> list[int]:
    """Render the evidence for `problem`, and return the result of `render_photo_pages`."""
    stored_ids = session.get_results(study).photos.index
    own_photos = problem["judged_photos"] if problem["source"] == "planner" else []
    photo_ids = [photo for photo in dict.fromkeys([*own_photos, *problem["photos"]]) if photo in stored_ids]
    visible_ids = render_photo_pages(study, photo_ids, name, problem["condition"])
    if problem["condition"] == "poor_lighting":
        render_night_photos(study, [problem["stretch"], *problem["other_stretches"]])
    return visible_ids
