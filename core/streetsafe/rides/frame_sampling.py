"""Ride planning: locates video clips on their route and selects one time span per frame. Decodes no video."""

import hashlib
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta, timezone
from pathlib import Path

import numpy as np
import pandas as pd

from streetsafe.errors import NO_ANSWERS, Answers, InputError
from streetsafe.i18n import Message, gettext_noop, tr
from streetsafe.imagery.discovery import find_clips
from streetsafe.imagery.video.clips import VideoClip, read_clips
from streetsafe.imagery.video.frames import TimeSpan
from streetsafe.imagery.video.start_times import CLOCK_TOLERANCE_SECONDS, infer_utc_offset
from streetsafe.rides.clip_alignment import ClipAlignment, align_clips
from streetsafe.rides.clip_time_zones import format_time_ranges
from streetsafe.rides.clip_timing import build_embedded_legs, build_track_legs
from streetsafe.rides.sampling_options import DEFAULT_FRAME_SAMPLING, FrameSampling
from streetsafe.spatial.trajectory import TrajectoryLeg

NO_POSITION_MESSAGE = gettext_noop(
    "no position: the clip has no GPS fix that Streetsafe can read. Import it with a GPX track of the ride, or score "
    "it without a map with `streetsafe score`"
)
NO_TIMESTAMP_MESSAGE = gettext_noop(
    "no time: it is not known when the clip was recorded. Use the camera's original file, or sync the clip by giving "
    "the position of one frame"
)
SKIPPED_MESSAGE = gettext_noop("left out: its place on the track is uncertain")
OUTSIDE_TRACK_MESSAGE = gettext_noop("not on the track: the track has no positions for the time of the clip")
STATIONARY_MESSAGE = gettext_noop("no movement: the camera stays in one place")
_GAP_WARNING_SECONDS = 5
"""Mean duration per clip without a position above which a note is added."""


@dataclass(frozen=True, eq=False)
class LocatedClip:
    clip: VideoClip
    legs: list[TrajectoryLeg]
    spans: list[tuple[TrajectoryLeg, TimeSpan]]
    """One frame is extracted from each span."""
    start_time: datetime | None
    """In local time."""
    uses_track: bool
    """Whether the positions come from the track rather than the clip's embedded GPS."""

    @property
    def sampling_fingerprint(self) -> str:
        """Hash of the spans and their legs' start positions.

        It changes with the track, time shift and frame spacing.
        """
        span_keys = [(*span, leg.lat[0], leg.lon[0]) for leg, span in self.spans]
        return hashlib.sha256(np.round(span_keys, 5).tobytes()).hexdigest()[:8]


@dataclass(frozen=True)
class Ride:
    """Import plan for a set of clips."""

    clips: list[LocatedClip]
    refused: dict[str, str]
    """Error message by clip name."""
    notes: list[Message] = field(default_factory=list)

    @property
    def frame_count(self) -> int:
        return sum(len(located_clip.spans) for located_clip in self.clips)

    @property
    def legs(self) -> list[TrajectoryLeg]:
        return [leg for located_clip in self.clips for leg in located_clip.legs]

    def compute_span_positions(self) -> pd.DataFrame:
        """Return `lat` and `lon` at the start of each span."""
        starts = [(leg, span.start) for located_clip in self.clips for leg, span in located_clip.spans]
        rows = [[np.interp(time, leg.times, axis) for axis in (leg.lat, leg.lon)] for leg, time in starts]
        return pd.DataFrame(rows, columns=["lat", "lon"], dtype=float)

    def format_headline(self) -> str:
        """Return a message with the clip count, route length and frame count."""
        return tr(
            "Clips: {clips:,}. Route: {km:,.2f} km. Frames to take: {frames:,}.",
            clips=len(self.clips),
            km=sum(leg.cumulative_metres[-1] for leg in self.legs) / 1000,
            frames=self.frame_count,
        )


@dataclass(frozen=True)
class ClipSet:
    """The readable clips in a set of sources, and an error message by name for each other clip."""

    clips: list[VideoClip]
    refused: dict[str, str]

    def __bool__(self) -> bool:
        return bool(self.clips or self.refused)


def read_clip_set(sources: list[Path]) -> ClipSet:
    """Return the clips in the files and directories `sources`, deduplicated by fingerprint. The first copy is used."""
    clips: dict[str, VideoClip] = {}
    refused: dict[str, str] = {}
    for source in sources:
        readable_clips, error_messages = read_clips(find_clips(source))
        refused |= error_messages
        for clip in readable_clips:
            clips.setdefault(clip.fingerprint, clip)
    return ClipSet(list(clips.values()), refused)


def _sum_leg_seconds(route_legs: list[TrajectoryLeg]) -> float:
    return sum(leg.times[-1] - leg.times[0] for leg in route_legs)


def _convert_to_local_time(unix_time: float, utc_offset: float | None) -> datetime:
    """Convert `unix_time` to `utc_offset` hours or, if that is None or 0, to the system time zone."""
    return datetime.fromtimestamp(unix_time, UTC).astimezone(
        timezone(timedelta(hours=utc_offset)) if utc_offset else None
    )


def _infer_start_time(clip: VideoClip) -> datetime | None:
    """Return the local start time of `clip`. GPS time is preferred, since the camera clock may never have been set."""
    clock = clip.clock
    utc = (clip.gps["utc"] - clip.gps["time"]).median()
    if pd.notna(utc):
        return _convert_to_local_time(
            utc, infer_utc_offset(clock.start + clock.lead_seconds, utc, CLOCK_TOLERANCE_SECONDS) if clock else None
        )
    if clock is None:
        return None
    start = clock.start + clock.lead_seconds * clip.speed
    return _convert_to_local_time(start, clock.utc_offset_hours) if clock.is_utc else datetime.fromtimestamp(start, UTC)


def _locate_clip(
    clip: VideoClip,
    embedded_legs: list[TrajectoryLeg],
    track: pd.DataFrame | None,
    alignment: ClipAlignment,
    spacing_metres: float,
) -> LocatedClip | str:
    """Return `clip` located on its route, or an error message if it has no route."""
    if clip in alignment.skipped_clips:
        return SKIPPED_MESSAGE
    timing = alignment.timings.get(clip)
    track_legs = [] if track is None or timing is None else build_track_legs(track, clip, timing)
    uses_track = _sum_leg_seconds(track_legs) > _sum_leg_seconds(embedded_legs)
    route_legs = track_legs if uses_track else embedded_legs
    if not route_legs:
        if track is None:
            return NO_POSITION_MESSAGE
        return NO_TIMESTAMP_MESSAGE if timing is None else OUTSIDE_TRACK_MESSAGE
    spans = [
        (leg, TimeSpan(*span))
        for leg in route_legs
        for span in leg.split_into_spans(spacing_metres, clip.frame_seconds)
    ]
    if not spans:
        return STATIONARY_MESSAGE
    if uses_track and timing is not None:
        local_start_time: datetime | None = _convert_to_local_time(
            timing.start, (clip.clock.utc_offset_hours if clip.clock else None) or alignment.utc_offset
        )
    else:
        local_start_time = _infer_start_time(clip)
    return LocatedClip(clip, route_legs, spans, local_start_time, uses_track)


def plan_ride(
    clip_set: ClipSet,
    track: pd.DataFrame | None,
    utc_offset: float | None,
    sampling: FrameSampling = DEFAULT_FRAME_SAMPLING,
    answers: Answers = NO_ANSWERS,
) -> Ride:
    """Locate the clips on their routes. Embedded GPS is used unless it covers less than half of the clip.

    Raise `AnswerRequiredError` if the start or speed of a clip is ambiguous and `answers` does not settle it.
    """
    embedded_legs = {clip: build_embedded_legs(clip) for clip in clip_set.clips}
    without_gps = [clip for clip in embedded_legs if _sum_leg_seconds(embedded_legs[clip]) < clip.duration / 2]
    alignment = ClipAlignment() if track is None else align_clips(without_gps, track, utc_offset, sampling, answers)
    results = {
        clip: _locate_clip(clip, embedded_legs[clip], track, alignment, sampling.every) for clip in embedded_legs
    }
    located_clips = [result for result in results.values() if isinstance(result, LocatedClip)]
    refused = {clip.name: result for clip, result in results.items() if isinstance(result, str)}
    notes = list(alignment.notes)
    if track is not None and OUTSIDE_TRACK_MESSAGE in refused.values():
        notes.append(format_time_ranges(alignment.timings, track))
    if (track is not None or sampling.shift) and not all(located_clip.uses_track for located_clip in located_clips):
        notes.append(Message("A clip with GPS of its own keeps those positions. No track or shift applies to it."))
    if sampling.sync and track is None:
        raise InputError(Message("A clip can be synced only with a track. Add the track."))
    notes += [
        Message("{name} was placed at {speed:.3g} times normal speed.", name=clip.name, speed=timing.speed)
        for clip, timing in alignment.timings.items()
        if timing.speed != 1
    ]
    unlocated_seconds = sum(
        located_clip.clip.duration - _sum_leg_seconds(located_clip.legs) for located_clip in located_clips
    )
    if unlocated_seconds > _GAP_WARNING_SECONDS * len(located_clips):
        notes.append(
            Message(
                "There is no position for {seconds:,.0f} s of the video, so no frames are taken there.",
                seconds=unlocated_seconds,
            )
        )
    return Ride(located_clips, clip_set.refused | refused, notes)
