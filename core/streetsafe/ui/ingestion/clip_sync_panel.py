"""Panel in which the user syncs a clip with a track by clicking where one frame was taken."""

import numpy as np
import pandas as pd
import shapely
import streamlit as st

from streetsafe.i18n import tr
from streetsafe.imagery.video.clips import VideoClip
from streetsafe.imagery.video.frames import read_preview_frame
from streetsafe.plotting import maps, palette
from streetsafe.rides.clip_sync import SyncPoint
from streetsafe.ui import map_panel
from streetsafe.workflows.studies import Study

FRAME_SHORT_SIDE_PIXELS = 360


def _build_track_layer(track: pd.DataFrame) -> maps.MapLayer:
    segments = [segment[["lon", "lat"]].to_numpy() for _, segment in track.groupby("segment") if len(segment) > 1]
    lines = np.array([shapely.LineString(segment).simplify(5e-6) for segment in segments], object)
    return maps.build_shape_layer(lines, np.zeros(len(lines), int), [palette.HIGHLIGHT])


def prompt_sync_point(study: Study, clips: list[VideoClip], track: pd.DataFrame, key: str) -> SyncPoint | None:
    """Render a frame selector and a map of `track`. Return the clicked position of the selected frame, or None."""
    if not st.toggle(tr("Sync by clicking where one frame was taken"), key=f"{key}-sync"):
        return None
    clip = clips[0]
    if len(clips) > 1:
        clip_index = st.selectbox(
            tr("Clip"), range(len(clips)), format_func=lambda index: clips[index].name, key=f"{key}-clip"
        )
        clip = clips[clip_index]
    seconds = st.slider(
        tr("Second of the clip"), 0.0, max(round(clip.duration - 0.1, 1), 0.1), step=0.1, key=f"{key}-{clip.name}"
    )
    st.caption(tr("Find a frame at a place that you recognise, such as a turn. Then click that place on the track."))
    # A click belongs to one frame, so selecting another frame discards it.
    click_key = f"{key}-click-{clip.name}-{seconds}"
    position = st.session_state.get(click_key)
    map_layers = [_build_track_layer(track), *([maps.build_ring_layer(*position)] if position else [])]
    frame = read_preview_frame(clip, seconds, FRAME_SHORT_SIDE_PIXELS)
    if frame:
        st.image(frame.image, output_format="JPEG")
    map_panel.render_map(
        study,
        "clip-sync",
        maps.compute_point_bounds(track),
        map_layers,
        on_click=lambda lat, lon: st.session_state.update({click_key: (lat, lon)}),
        height=300,
    )
    return SyncPoint(seconds, position[0], position[1], clip.name) if position else None
