"""Paginated thumbnail grid in which each photo links to its location on the map."""

from collections.abc import Callable, Iterator
from functools import lru_cache
from threading import Thread

import pandas as pd
import streamlit as st

from streetsafe.i18n import tr
from streetsafe.learning.verdicts import VERDICTS, round_score
from streetsafe.parallel import map_parallel
from streetsafe.photo_features import QualityRecord
from streetsafe.scoring.stretch_scores import StretchScores
from streetsafe.scoring.study_results import StudyResults
from streetsafe.ui import session, text
from streetsafe.ui.results import selection
from streetsafe.workflows.results.photo_images import create_street_thumbnail, create_thumbnail
from streetsafe.workflows.studies import Study

PAGE_SIZE = 24
_VERDICT_MARKERS = {"unsafe": ":red[●]", "borderline": ":yellow[●]", "safe": ":blue[●]"}


@lru_cache(maxsize=40 * PAGE_SIZE)
def _load_thumbnail(
    study: Study, photo: int, file: str | None, quality_record: object, is_cropped: bool
) -> bytes | None:
    return (create_street_thumbnail if is_cropped else create_thumbnail)(study, photo, file)


def _load_thumbnails(
    study: Study, photos: pd.DataFrame, quality_records: dict[int, QualityRecord], is_cropped: bool
) -> Iterator[object]:
    argument_tuples = [
        (study, photo, file or None, quality_records.get(photo), is_cropped)
        for photo, file in photos["file"].fillna("").items()
    ]
    return map_parallel(lambda arguments: _load_thumbnail(*arguments), argument_tuples)


def _format_label(photo: pd.Series, note: str) -> str:
    verdict = tr("Unreliable score") if photo["unfamiliar"] else tr(VERDICTS[photo["verdict"]])
    heading = f"{_VERDICT_MARKERS[photo['verdict']]} **{round_score(photo['score']):.2f}** {verdict}"
    return "  \n".join([heading, *map(text.escape_markdown, note.splitlines())])


def _format_location(results: StudyResults, stretches: StretchScores, photo: int) -> str:
    if photo in stretches.unit_by_photo.index:
        return stretches.format_title(stretches.unit_by_photo[photo])
    name = results.photos.at[photo, "name"]
    return name if photo in results.mappable_photos.index else tr("No position") + " · " + name


def render_contact_sheet(
    study: Study,
    photo_ids: pd.Index,
    name: str,
    probabilities: pd.Series | None = None,
    column_count: int = 6,
    render_control: Callable[[int], object] | None = None,
) -> None:
    """Render `photo_ids` in order, with pagination. The current page is stored per `name`.

    `render_control` receives each photo's id, and renders a widget under the photo.
    """
    results = session.get_results(study)
    page_count = -(-len(photo_ids) // PAGE_SIZE)
    page = (
        st.pagination(page_count, key=session.make_key(f"sheet-{name}-{page_count}"), persist_state="session")
        if page_count > 1
        else 1
    )
    start_index = (page - 1) * PAGE_SIZE
    page_photos = results.photos.loc[photo_ids[start_index : start_index + PAGE_SIZE]]
    stretches = session.get_stretches(study)
    placeholders = []
    with st.grid(column_count, min_column_width=150, gap="xsmall", key="sheet"):
        for photo, row in page_photos.iterrows():
            with st.container(gap=None):
                placeholders.append(st.empty())
                if render_control:
                    render_control(photo)
                is_located = photo in results.mappable_photos.index
                note = _format_location(results, stretches, photo)
                if probabilities is not None:
                    note += "\n" + tr("Probability {probability:.0%}", probability=probabilities[photo])
                if st.button(_format_label(row, note), f"sheet-{photo}", type="tertiary", disabled=not is_located):
                    selection.open_on_map("photos", photo)
    # A condition such as cables can be in the sky, so photos that are listed for a condition stay whole.
    is_cropped = probabilities is None and render_control is None
    # Large photos decode slowly, so the grid is rendered first and the next page is prefetched in a thread.
    for placeholder, image in zip(
        placeholders, _load_thumbnails(study, page_photos, results.quality_records, is_cropped), strict=True
    ):
        if isinstance(image, bytes):
            placeholder.image(image, width="stretch")
    next_page_photos = results.photos.loc[photo_ids[start_index + PAGE_SIZE : start_index + 2 * PAGE_SIZE]]
    Thread(
        target=list, args=[_load_thumbnails(study, next_page_photos, results.quality_records, is_cropped)], daemon=True
    ).start()
