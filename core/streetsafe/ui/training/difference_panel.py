"""Map and thumbnails of the photos whose verdict differs between two sets of scores."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import streamlit as st

from streetsafe import i18n
from streetsafe.i18n import tr
from streetsafe.learning.verdicts import VERDICTS, round_score
from streetsafe.plotting import maps, palette
from streetsafe.scoring.verdict_changes import build_change_export
from streetsafe.spatial.spatial_units import find_nearest_row
from streetsafe.tabular import tables
from streetsafe.ui import map_panel, session, text
from streetsafe.ui.results import photo_grid
from streetsafe.workflows.studies import Study

THUMBNAIL_COUNT = 8
_MAX_UNCHANGED_POINTS = 2000
"""Maximum number of photos with an unchanged verdict that are drawn to show the study's extent."""
_UNCHANGED_COLOUR = "#cfd4da"


@dataclass(frozen=True)
class VerdictDifferences:
    table: pd.DataFrame
    """From `find_verdict_changes`."""
    photos: pd.DataFrame
    """All photos that were compared, by id."""
    first_label: str
    second_label: str
    """`first_label` and `second_label` are short names for the sources of the two scores."""


def _format_caption(verdict_differences: VerdictDifferences, photo_id: int) -> str:
    row = verdict_differences.table.loc[photo_id]
    score_lines = [
        f"{source}: {tr(VERDICTS[row[f'{side}_verdict']])} ({round_score(row[side]):.2f})"
        for side, source in (("first", verdict_differences.first_label), ("second", verdict_differences.second_label))
    ]
    return "\n".join([verdict_differences.photos.at[photo_id, "name"], *score_lines])


def render_thumbnails(
    study: Study, verdict_differences: VerdictDifferences, photo_ids: pd.Index, column_count: int = 4
) -> None:
    photo_grid.render_photo_grid(
        study,
        verdict_differences.photos.loc[photo_ids],
        [_format_caption(verdict_differences, photo_id) for photo_id in photo_ids],
        column_count,
    )


def render_largest_differences(study: Study, verdict_differences: VerdictDifferences) -> None:
    """Render the photos with the largest score differences, and a CSV download of the full list."""
    st.caption(tr("The photos with the largest differences:"))
    render_thumbnails(study, verdict_differences, verdict_differences.table.index[:THUMBNAIL_COUNT])
    if verdict_differences.photos["file"].isna().all():
        st.caption(tr("This study has no photo files, so sketches are shown instead."))
    language_code = i18n.current_language.get()

    def build_csv() -> bytes:
        i18n.current_language.set(language_code)  # The download is generated in another thread.
        return tables.encode_csv(
            build_change_export(
                verdict_differences.table,
                verdict_differences.photos,
                verdict_differences.first_label,
                verdict_differences.second_label,
            )
        )

    st.download_button(
        tr("Download the whole list"),
        build_csv,
        "different-verdicts.csv",
        "text/csv",
        on_click="ignore",
        type="tertiary",
        icon=":material/download:",
    )


def render_difference_map(study: Study, verdict_differences: VerdictDifferences) -> None:
    """Render a map of verdict changes, with the clicked photo beside it."""
    locations = verdict_differences.photos[["lat", "lon"]].dropna()
    changed_photos = locations.join(verdict_differences.table, how="inner")
    if changed_photos.empty:
        return
    unchanged_photos = locations.drop(changed_photos.index)
    unchanged_photos = unchanged_photos.iloc[:: 1 + len(unchanged_photos) // _MAX_UNCHANGED_POINTS]
    key = session.make_key("changed-photo")
    clicked_photo_id = st.session_state.get(key)
    photo_id = (
        clicked_photo_id
        if clicked_photo_id in changed_photos.index
        else verdict_differences.table.index[verdict_differences.table.index.isin(changed_photos.index)][0]
    )

    def select_nearest_photo(lat: float, lon: float) -> None:
        st.session_state[key] = find_nearest_row(changed_photos, lat, lon)

    classes = np.append(
        np.zeros(len(unchanged_photos), int), np.where(changed_photos["second"] < changed_photos["first"], 1, 2)
    )
    colours = [_UNCHANGED_COLOUR, palette.UNSAFE, palette.SAFE]
    map_layers = [
        maps.build_point_layer(pd.concat([unchanged_photos, changed_photos]), classes, colours),
        maps.build_ring_layer(changed_photos.at[photo_id, "lat"], changed_photos.at[photo_id, "lon"]),
    ]
    left, right = st.columns([3, 1])
    with left:
        map_panel.render_map(
            study, "changes-map", map_panel.get_photo_bounds(study), map_layers, select_nearest_photo, height=380
        )
        text.render_legend(
            list(zip(colours, [tr("Same verdict"), tr("Becomes less safe"), tr("Becomes safer")], strict=True))
        )
    with right:
        render_thumbnails(study, verdict_differences, pd.Index([photo_id]), column_count=1)
        st.caption(tr("Click the map to see another photo that changes."))
