"""Synchronises a clip with a track from the position at which one of its frames was taken."""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd

from streetsafe.errors import AnswerRequiredError, Answers, InputError, UserQuestion
from streetsafe.i18n import Message
from streetsafe.imagery.video.clips import VideoClip
from streetsafe.spatial.projections import project_to_earth_centred
from streetsafe.spatial.trajectory import TIME_STEP_SECONDS, build_legs, find_true_runs

MAX_DISTANCE_METRES = 50
"""Maximum distance from the position to the track."""
PASS_TOLERANCE_METRES = 25
"""A pass is a candidate if it is at most this much farther from the position than the nearest one."""
STOP_RADIUS_METRES = 5
MAX_STOP_SECONDS = 5
"""A position within `STOP_RADIUS_METRES` of a longer stop does not determine a time."""
_NUMBER = r"\s*(-?\d+(?:\.\d+)?)\s*"
_SYNC_PATTERN = re.compile(rf"(?:(.+)@)?\s*(?:(\d+):)?{_NUMBER},{_NUMBER},{_NUMBER}")


@dataclass(frozen=True)
class SyncPoint:
    """The frame `seconds` into the clip named `clip` was taken at `lat` and `lon` (WGS 84)."""

    seconds: float
    lat: float
    lon: float
    clip: str | None = None
    """None if there is only one clip."""


def parse_sync_point(text: str) -> SyncPoint:
    """Parse `[CLIP@][MINUTES:]SECONDS,LAT,LON`, or raise `InputError`."""
    match = _SYNC_PATTERN.fullmatch(text)
    if not match or abs(float(match[4])) > 90 or abs(float(match[5])) > 180:
        raise InputError(
            Message(
                '"{text}" is not a time in the clip with a latitude and a longitude, such as 1:20,30.511,114.394.',
                text=text,
            )
        )
    return SyncPoint(60 * int(match[2] or 0) + float(match[3]), float(match[4]), float(match[5]), match[1])


def find_sync_clip(clips: list[VideoClip], sync: SyncPoint) -> VideoClip:
    """Return the clip that `sync` refers to, or raise `InputError`."""
    matches = [clip for clip in clips if sync.clip in (None, clip.name, clip.path.name)]
    if len(matches) != 1:
        raise InputError(
            Message(
                "Name the clip that holds the frame, as in {name}@1:20,30.511,114.394.",
                name=clips[0].name,
            )
        )
    if not 0 <= sync.seconds <= matches[0].duration:
        raise InputError(
            Message(
                "{name} is {duration:,.0f} s long, so it has no frame at {seconds:g} s.",
                name=matches[0].name,
                duration=matches[0].duration,
                seconds=sync.seconds,
            )
        )
    return matches[0]


def _find_passes(track: pd.DataFrame, sync: SyncPoint) -> pd.DataFrame:
    """Return `seconds` into `track`, distance in `metres`, and `stop_seconds`, for each pass near `sync`."""
    elapsed_seconds = track["time"] - track["time"].iloc[0]
    target = project_to_earth_centred([sync.lon], [sync.lat])
    rows = []
    for leg in build_legs(track.assign(time=elapsed_seconds), elapsed_seconds.iloc[-1]):
        metres = np.linalg.norm(project_to_earth_centred(leg.lon, leg.lat) - target, axis=1)
        for start, stop in find_true_runs(metres <= min(MAX_DISTANCE_METRES, metres.min() + PASS_TOLERANCE_METRES)):
            index = start + metres[start:stop].argmin()
            is_near = np.abs(leg.cumulative_metres[1:] - leg.cumulative_metres[index]) <= STOP_RADIUS_METRES
            stop_seconds = (is_near & (np.diff(leg.cumulative_metres) == 0)).sum() * TIME_STEP_SECONDS
            rows.append((leg.times[index], metres[index], stop_seconds))
    passes = pd.DataFrame(rows, columns=["seconds", "metres", "stop_seconds"], dtype=float)
    return passes[passes["metres"] <= passes["metres"].min() + PASS_TOLERANCE_METRES]


def find_sync_time(track: pd.DataFrame, sync: SyncPoint, answers: Answers) -> float:
    """Return the Unix time at which `track` is at `sync`. Raise `AnswerRequiredError` if it passes there repeatedly."""
    passes = _find_passes(track, sync)
    if passes.empty:
        raise InputError(
            Message("The track does not pass within {metres} m of that position.", metres=MAX_DISTANCE_METRES)
        )
    options = {
        str(number): Message("Pass {number}, {minutes:.1f} minutes into the track", number=number, minutes=seconds / 60)
        for number, seconds in enumerate(passes["seconds"], 1)
    }
    answer = "1" if len(passes) == 1 else answers.get("sync_pass", "")
    if answer not in options:
        text = Message("The track passes that position {count} times. When was the frame taken?", count=len(passes))
        raise AnswerRequiredError(UserQuestion("sync_pass", text, options))
    selected_pass = passes.iloc[int(answer) - 1]
    if selected_pass["stop_seconds"] > MAX_STOP_SECONDS:
        raise InputError(Message("The track stands still at that position. Choose a frame taken while moving."))
    return track["time"].iloc[0] + selected_pass["seconds"]
