"""Clickable list of spatial units or photos, each with a thumbnail."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from html import escape

import pandas as pd
import streamlit as st

from streetsafe.i18n import tr
from streetsafe.learning.verdicts import round_score
from streetsafe.plotting import palette
from streetsafe.plotting.map_filters import select_representative_photo
from streetsafe.scoring import explanations
from streetsafe.scoring.spatial_unit_scores import SpatialUnitScores, format_negative_reasons
from streetsafe.ui import session, text
from streetsafe.ui.results import spatial_unit_cache
from streetsafe.workflows.planning.problem_list import map_dismissed_terms_to_photos
from streetsafe.workflows.results.photo_images import create_street_thumbnail
from streetsafe.workflows.studies import Study


@dataclass(frozen=True)
class ThumbnailRow:
    level: str
    id: int
    title: str
    photo_id: int
    """The id of the photo to show."""
    score: float
    colour: str
    note: str
    pin_label: str = ""
    """The label of its pin on the map."""
    bar_fraction: float | None = None
    """In [0, 1]. Rendered as a bar, followed by `bar_label`."""
    bar_label: str = ""


def build_unit_rows(
    study: Study, unit_scores: SpatialUnitScores, unit_ids: pd.Index, preferred_photo_ids: pd.Index | None = None
) -> list[ThumbnailRow]:
    """Return a row for each of `unit_ids`, which must have photos. Thumbnails prefer `preferred_photo_ids`."""
    if unit_ids.empty:
        return []
    results = session.get_results(study)
    dismissed_conditions = (
        session.get_dismissed_reasons(study) if unit_scores.level == "stretches" else explanations.NO_EXCLUDED_TERMS
    )
    notes = format_negative_reasons(results, unit_scores, unit_ids, dismissed_conditions)
    rows = []
    for unit_id, title, note in zip(
        unit_ids, spatial_unit_cache.format_titles(study, unit_scores, unit_ids), notes, strict=True
    ):
        photo_id = select_representative_photo(results, unit_scores.get_photo_ids(unit_id), preferred_photo_ids)
        colour = palette.get_score_colour(unit_scores.table.at[unit_id, "score"])
        rows.append(
            ThumbnailRow(
                unit_scores.level, unit_id, title, photo_id, unit_scores.table.at[unit_id, "score"], colour, note
            )
        )
    return rows


def format_photo_title(study: Study, photo_id: int) -> str:
    """Return the title of the photo's stretch, or else its point number. File names are not meaningful to users."""
    stretches = session.get_stretches(study)
    stretch = stretches.unit_by_photo.get(photo_id)
    return tr("Point {number}", number=photo_id) if stretch is None else stretches.format_title(stretch)


def build_photo_rows(study: Study, photo_ids: pd.Index) -> list[ThumbnailRow]:
    """Return a row for each of `photo_ids`, which must be scored."""
    if photo_ids.empty:
        return []
    results = session.get_results(study)
    dismissed_conditions = map_dismissed_terms_to_photos(
        session.get_dismissed_reasons(study), session.get_stretches(study), photo_ids
    )
    rows = []
    for photo_id, note in explanations.format_negative_reasons(results, photo_ids, dismissed_conditions).items():
        colour = palette.get_score_colour(results.photos.at[photo_id, "score"])
        rows.append(
            ThumbnailRow(
                "photos",
                photo_id,
                format_photo_title(study, photo_id),
                photo_id,
                results.photos.at[photo_id, "score"],
                colour,
                note,
            )
        )
    return rows


@lru_cache(maxsize=400)
def _build_thumbnail_html(study: Study, photo_id: int, version: object) -> str:
    content = create_street_thumbnail(study, photo_id, session.get_results(study).photos.at[photo_id, "file"])
    return text.build_image_html(content) if content else ""


def _build_row_html(row: ThumbnailRow, image_html: str) -> str:
    pin = (
        f'<figcaption style="border-color: {row.colour}">{escape(row.pin_label)}</figcaption>' if row.pin_label else ""
    )
    dot = "" if row.pin_label else f'<i style="background: {row.colour}"></i>'
    body_html = f"<header><strong>{escape(row.title)}</strong>{dot}<b>{round_score(row.score):.2f}</b></header>"
    if row.bar_fraction is not None:
        bar = f'<span><i style="width: {row.bar_fraction:.0%}; background: {row.colour}"></i></span>'
        body_html += f'<small class="probability">{bar}{escape(row.bar_label)}</small>'
    note_html = f"<small>{escape(row.note)}</small>"
    return f'<div class="thumbnail-row"><figure>{image_html}{pin}</figure><div>{body_html}{note_html}</div></div>'


def render_thumbnail_list(study: Study, rows: list[ThumbnailRow], on_open: Callable[[str, int], None]) -> None:
    """Render `rows`. `on_open` receives the level and id of the clicked row."""
    version = session.get_scores_version(study)
    for row in rows:
        name = f"{row.level}-{row.id}"
        with st.container(gap=None, key=f"thumbnail-row-{name}"):
            st.html(_build_row_html(row, _build_thumbnail_html(study, row.photo_id, version)))
            st.button(
                text.escape_markdown(row.title),
                f"open-{name}",
                on_click=on_open,
                args=(row.level, row.id),
                width="stretch",
            )
