"""Large photo viewer with previous and next buttons that navigate along the street."""

from collections.abc import Callable
from html import escape

import streamlit as st
from PIL import Image

from streetsafe.i18n import tr
from streetsafe.imagery.decoding import encode_thumbnail
from streetsafe.plotting import overlays, palette
from streetsafe.scoring import street_navigation
from streetsafe.scoring.photo_assessment import PhotoAssessment
from streetsafe.scoring.street_navigation import StreetCursor
from streetsafe.ui import session, text
from streetsafe.ui.results import photo_card
from streetsafe.workflows.studies import Study


def _render_navigation_buttons(study: Study, position: StreetCursor, on_step: Callable[..., None]) -> None:
    buttons = (
        (False, tr("Previous photo"), "previous-photo", ":material/chevron_left:", "Left"),
        (True, tr("Next photo"), "next-photo", ":material/chevron_right:", "Right"),
    )
    for forwards, label, key, icon, shortcut in buttons:
        if street_navigation.move_cursor(session.get_stretches(study), position, forwards=forwards):
            st.button(label, key, on_click=on_step, kwargs={"forwards": forwards}, icon=icon, shortcut=shortcut)


def _select_image(assessment: PhotoAssessment) -> Image.Image | None:
    """Return the photo or the selected panorama view, falling back to the segmentation mask overlay."""
    if len(assessment.views) > 1:
        titles = photo_card.get_view_titles(assessment)
        view_index = st.segmented_control(
            photo_card.format_panorama_note(assessment),
            range(len(titles)),
            default=0,
            format_func=titles.__getitem__,
            required=True,
            key=session.make_choice_key(f"panorama-view-{len(titles)}"),
        )
        return assessment.views[view_index]
    if assessment.views or assessment.mask is None:
        return assessment.image
    st.caption(tr("The study does not have this photo. The sketch shows what was measured in it."))
    text.render_legend(overlays.build_mask_legend(assessment.mask)[:5])
    return overlays.render_mask_overlay(assessment.mask)


def render_photo_viewer(
    study: Study, assessment: PhotoAssessment, position: StreetCursor, on_step: Callable[..., None]
) -> None:
    """Render a photo above the verdicts of all photos on its stretch. `on_step` receives the keyword `forwards`."""
    stretches = session.get_stretches(study)
    viewer_container = st.container(gap=None, key="viewer")
    note = ""
    if position.photo in stretches.unit_by_photo.index:
        photos = street_navigation.get_ordered_photo_ids(stretches, position)
        photo_index = photos.get_loc(position.photo)
        if len(photos) > 1:
            note = tr("Photo {number:,} of {count:,}", number=photo_index + 1, count=len(photos))
            verdicts = session.get_results(study).photos.loc[photos, "verdict"]
            text.render_stacked_bar([(palette.VERDICT_COLOURS[verdict], 1) for verdict in verdicts], photo_index)
    image = _select_image(assessment)
    with viewer_container:
        if image:
            st.image(encode_thumbnail(image), width="stretch")
        if note:
            st.html(f'<span class="viewer-note">{escape(note)}</span>')
        _render_navigation_buttons(study, position, on_step)
