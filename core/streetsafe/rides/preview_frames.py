"""Selection of preview frames at the sharpest turns of a ride, where a clock error is most visible."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import shapely
from PIL import Image

from streetsafe.arrays import GeometryArray
from streetsafe.imagery.video.frames import read_preview_frame
from streetsafe.rides.frame_sampling import Ride

PREVIEW_FRAME_COUNT = 4
PREVIEW_SHORT_SIDE_PIXELS = 270
TURN_HALF_WINDOW_SECONDS = 3
"""The turn angle at time t is the heading at t plus this value, minus the heading at t minus this value."""


@dataclass(frozen=True)
class PreviewFrame:
    """A video frame and the position that the import would assign to it."""

    clip_name: str
    time_seconds: float
    """Offset from the start of the clip."""
    lat: float
    lon: float
    image: Image.Image

    @property
    def timecode(self) -> str:
        """`time_seconds` formatted as m:ss."""
        return "{}:{:02}".format(*divmod(int(self.time_seconds), 60))


def build_route_lines(ride: Ride) -> GeometryArray:
    """Return one WGS 84 LineString per leg of `ride`."""
    return np.array([shapely.LineString(np.column_stack([leg.lon, leg.lat])).simplify(5e-6) for leg in ride.legs])


def _compute_turn_angles(ride: Ride) -> pd.DataFrame:
    """Return one row per second in motion, with the columns `clip`, `time`, `lat`, `lon` and `turn` (degrees)."""
    leg_tables = []
    for located_clip in ride.clips:
        for leg in located_clip.legs:
            times = np.array(
                [time for span_leg, span in located_clip.spans if span_leg is leg for time in np.arange(*span)]
            )
            heading_change = (
                leg.interpolate_locations(times + TURN_HALF_WINDOW_SECONDS)["heading"]
                - leg.interpolate_locations(times - TURN_HALF_WINDOW_SECONDS)["heading"]
            )
            leg_tables.append(
                leg.interpolate_locations(times).assign(
                    clip=located_clip.clip, time=times, turn=abs((heading_change + 180) % 360 - 180)
                )
            )
    return pd.concat(leg_tables, ignore_index=True)


def select_preview_frames(ride: Ride) -> list[PreviewFrame]:
    """Split `ride` into `PREVIEW_FRAME_COUNT` sections, and return the frame at the sharpest turn of each.

    A clock error is most visible at a turn.
    """
    if not ride.clips:
        return []
    samples = _compute_turn_angles(ride)
    sharpest_turn_indices = samples["turn"].groupby(samples.index * PREVIEW_FRAME_COUNT // len(samples)).idxmax()
    preview_frames = []
    for sample in samples.loc[sharpest_turn_indices].itertuples():
        frame = read_preview_frame(sample.clip, sample.time, PREVIEW_SHORT_SIDE_PIXELS)
        if frame:
            preview_frames.append(PreviewFrame(sample.clip.name, frame.time, sample.lat, sample.lon, frame.image))
    return preview_frames
