"""Reads a clip's GPMF or CAMM fixes, with the real time at which each was recorded."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from streetsafe.arrays import FloatArray
from streetsafe.imagery.video import camm, gpmf
from streetsafe.imagery.video.camera_modes import MIN_TIME_LAPSE_SPEED

if TYPE_CHECKING:
    from av.container import InputContainer

MAX_SPEED = 1800
"""Real seconds per second of the fastest time-lapse, which has one frame per minute."""
_MIN_INTERVAL_SECONDS = 0.5
"""A GoPro records 18 fixes per second, far more than a route needs."""


def _compute_elapsed_seconds(clip_times: FloatArray, utc: FloatArray, default_speed: float) -> FloatArray:
    """Return the real seconds from the start of the clip to each of `clip_times`.

    The satellite times `utc` (NaN where absent) give the speed of a time-lapse, even if it varies.
    """
    stamps = pd.DataFrame({"clip_time": clip_times, "utc": utc}).dropna().drop_duplicates("utc")
    stamps = stamps.drop_duplicates("clip_time")
    if len(stamps) < 2:
        return clip_times * default_speed
    speeds = np.diff(stamps["utc"]) / np.diff(stamps["clip_time"])
    speeds = np.where(speeds < MIN_TIME_LAPSE_SPEED, min(default_speed, 1), np.minimum(speeds, MAX_SPEED))
    interval_indices = (np.searchsorted(stamps["clip_time"], clip_times) - 1).clip(0, len(speeds) - 1)
    return np.cumsum(np.diff(clip_times, prepend=0) * speeds[interval_indices])


def read_embedded_gps(container: InputContainer, start_seconds: float, default_speed: float) -> pd.DataFrame:
    """Return `VideoClip.gps`. `start_seconds` is the timestamp of the first frame.

    `default_speed`, in real seconds per second of video, applies to fixes without satellite times.
    """
    from av.stream import Discard

    for stream in container.streams:
        if stream.type != "data":
            stream.discard = Discard.all
    packet_fixes: list[FloatArray] = [gpmf.NO_FIXES]
    for packet in container.demux(*container.streams.data) if container.streams.data else ():
        # PyAV does not expose a data stream's format, so each sample is identified by its prefix.
        sample = bytes(packet)
        fixes = gpmf.parse_gps_fixes(sample) if sample.startswith(b"DEVC") else camm.parse_gps_fixes(sample)
        if len(fixes) and packet.pts is not None:
            fixes[:, 0] = float(packet.time_base) * (packet.pts + fixes[:, 0] * (packet.duration or 0)) - start_seconds
            # The offsets within a packet are approximate, so they cannot measure the speed.
            fixes[1:, 3] = np.nan
            packet_fixes.append(fixes)
    gps = pd.DataFrame(np.concatenate(packet_fixes), columns=["clip_time", "lat", "lon", "utc"])
    # Receivers without a fix write 0, 0.
    is_valid = (gps["lat"].abs() <= 90) & (gps["lon"].abs() <= 180) & ((gps["lat"] != 0) | (gps["lon"] != 0))
    gps = gps[is_valid].sort_values("clip_time", kind="stable")
    gps["time"] = _compute_elapsed_seconds(gps["clip_time"].to_numpy(), gps["utc"].to_numpy(), default_speed)
    return gps[~(gps["time"].round(3) // _MIN_INTERVAL_SECONDS).duplicated()]
