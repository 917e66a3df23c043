"""Detects clips whose start or speed has several interpretations, and builds the question for each case."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from streetsafe.arrays import FloatArray
from streetsafe.errors import UserQuestion
from streetsafe.i18n import Message, join_messages
from streetsafe.imagery.video.clips import VideoClip
from streetsafe.imagery.video.start_times import TOLERANCE_SECONDS, get_chapter_index
from streetsafe.rides.clip_timing import ClipTiming, ClipTimings
from streetsafe.spatial.trajectory import compute_recorded_seconds, find_recorded_spans

TIME_LAPSE_SPEEDS = (2, 5, 10, 15, 30, 60)
type _Interpretations = dict[str, tuple[Message, Callable[[VideoClip, ClipTiming], ClipTiming]]]
SKIP_OPTION = "skip"
_MAX_OVERRUN = 1.1
"""A time-lapse speed is offered if the clip then needs at most this multiple of the available time."""


@dataclass(frozen=True)
class TimingAmbiguity:
    question: UserQuestion
    timings_by_option: dict[str, ClipTimings]
    """The timings of the affected clips under each option. The first option leaves them unchanged."""


def _build_ambiguity(
    topic: str,
    text: Message,
    timings: ClipTimings,
    interpretations: _Interpretations,
    *,
    may_skip: bool = False,
) -> TimingAmbiguity:
    """`interpretations` has the label of each option, and a function that returns a clip's timing under it."""
    options = {option: label for option, (label, _) in interpretations.items()}
    timings_by_option = {
        option: {clip: adjust(clip, timing) for clip, timing in timings.items()}
        for option, (_, adjust) in interpretations.items()
    }
    if may_skip:
        options[SKIP_OPTION] = Message("Leave it out")
    other_count = len(timings) - 1
    scope = Message("Other clips to which the answer applies: {count:,}.", count=other_count) if other_count else None
    return TimingAmbiguity(UserQuestion(topic, join_messages(text, scope), options), timings_by_option)


def _keep_timing(_clip: VideoClip, timing: ClipTiming) -> ClipTiming:
    return timing


def _move_to_end_stamp(clip: VideoClip, timing: ClipTiming) -> ClipTiming:
    """Return the timing for which `timing.start` is the time of the last frame."""
    return replace(timing, start=timing.start - clip.duration * timing.speed)


def compute_overlap_seconds(timings: ClipTimings, recorded_spans: FloatArray) -> float:
    """Return the real seconds of video that `recorded_spans`, from `find_recorded_spans`, cover."""
    starts = np.array([timing.start for timing in timings.values()])
    durations = np.array([clip.duration * timing.speed for clip, timing in timings.items()])
    return float(compute_recorded_seconds(recorded_spans, starts, starts + durations).sum())


def find_stamp_ambiguity(timings: ClipTimings, track: pd.DataFrame) -> TimingAmbiguity | None:
    """Detect timestamps that put the clips on `track` both as start times and as end times."""
    affected = {clip: timing for clip, timing in timings.items() if clip.clock and clip.clock.may_be_end}
    spans = find_recorded_spans(track)
    end_timings = {clip: _move_to_end_stamp(clip, timing) for clip, timing in affected.items()}
    if compute_overlap_seconds(end_timings, spans) <= compute_overlap_seconds(affected, spans) / 2:
        return None
    text = Message(
        "The time inside {name} can be the start or the end of the recording, and the track covers both. Most "
        "dashcams write the end, and most other cameras write the start. Which is it?",
        name=next(iter(affected)).name,
    )
    interpretations: _Interpretations = {
        "start": (Message("The start of the recording"), _keep_timing),
        "end": (Message("The end of the recording"), _move_to_end_stamp),
    }
    return _build_ambiguity("stamp", text, affected, interpretations)


def find_chapter_ambiguity(timings: ClipTimings, _track: pd.DataFrame) -> TimingAmbiguity | None:
    """Detect GoPro chapters whose earlier chapters were not found, and whose timestamp may be that of the first."""
    affected = {clip: timing for clip, timing in timings.items() if clip.clock and clip.clock.missing_chapter_count}
    if not affected:
        return None
    # All chapters but the last have the same length.
    chapter_seconds = max(clip.duration for clip in timings if get_chapter_index(clip.name) is not None)

    def follow_missing_chapters(clip: VideoClip, timing: ClipTiming) -> ClipTiming:
        missing_count = clip.clock.missing_chapter_count if clip.clock else 0
        return replace(timing, start=timing.start + missing_count * chapter_seconds * timing.speed)

    text = Message(
        "{name} is a later chapter of a GoPro recording, and may carry the time of the first chapter. Put the earlier "
        "chapters in the same folder, or say when it starts.",
        name=next(iter(affected)).name,
    )
    interpretations: _Interpretations = {
        "start": (Message("At the time that it carries"), _keep_timing),
        "follow": (
            Message("After earlier chapters of {seconds:,.0f} s each", seconds=chapter_seconds),
            follow_missing_chapters,
        ),
    }
    return _build_ambiguity("chapter", text, affected, interpretations, may_skip=True)


def _compute_missing_seconds(clip: VideoClip, timing: ClipTiming) -> float:
    """Return the real seconds that were recorded but are not in `clip`, or 0 if that is unknown."""
    recorded_seconds = clip.clock and clip.clock.recorded_seconds
    return recorded_seconds - clip.duration * timing.speed if recorded_seconds else 0


def find_edit_ambiguity(timings: ClipTimings, _track: pd.DataFrame) -> TimingAmbiguity | None:
    """Detect clips that were paused, trimmed or recorded at another speed, from their two timestamps or their name."""
    affected = {
        clip: timing
        for clip, timing in timings.items()
        if abs(_compute_missing_seconds(clip, timing)) > TOLERANCE_SECONDS or (clip.clock and clip.clock.is_edited)
    }
    if not affected:
        return None

    def align_end(clip: VideoClip, timing: ClipTiming) -> ClipTiming:
        return replace(timing, start=timing.start + _compute_missing_seconds(clip, timing))

    def spread_evenly(clip: VideoClip, timing: ClipTiming) -> ClipTiming:
        return replace(timing, speed=timing.speed + _compute_missing_seconds(clip, timing) / clip.duration)

    clip, timing = next(iter(affected.items()))
    interpretations: _Interpretations = {"start": (Message("It starts where the recording started"), _keep_timing)}
    if abs(missing_seconds := _compute_missing_seconds(clip, timing)) > TOLERANCE_SECONDS:
        cause = Message(
            "{name} is {duration:,.0f} s long, but its name and the time inside it are {recorded:,.0f} s apart. It was "
            "paused, trimmed or filmed at another speed. Frames after a pause cannot be placed: cut the clip there.",
            name=clip.name,
            duration=clip.duration,
            recorded=clip.duration * timing.speed + missing_seconds,
        )
        interpretations["end"] = Message("It ends where the recording ended"), align_end
        interpretations["spread"] = Message("It covers the whole recording, at another speed"), spread_evenly
    else:
        cause = Message("The name of {name} says that it was edited, so its start may be missing.", name=clip.name)
    return _build_ambiguity("edit", cause, affected, interpretations, may_skip=True)


def find_speed_ambiguity(timings: ClipTimings, track: pd.DataFrame) -> TimingAmbiguity | None:
    """Detect clips with the signs of a time-lapse, which leave time for one before the next clip or the track's end."""
    starts = np.array([timing.start for timing in timings.values()])
    ends = starts + [clip.duration for clip in timings]
    max_speeds = {}
    for clip, timing in timings.items():
        # A clip that starts where another ends at normal speed is part of a continuous recording.
        is_continuation = ((np.abs(ends - timing.start) <= TOLERANCE_SECONDS) & (starts < timing.start)).any()
        available_seconds = starts[starts > timing.start].min(initial=track["time"].iloc[-1]) - timing.start
        max_speed = _MAX_OVERRUN * available_seconds / max(clip.duration, clip.frame_seconds)
        if clip.may_be_time_lapse and max_speed >= TIME_LAPSE_SPEEDS[0] and not is_continuation:
            max_speeds[clip] = max_speed
    if not max_speeds:
        return None

    def build_speed_setter(speed: float) -> Callable[[VideoClip, ClipTiming], ClipTiming]:
        def set_speed(clip: VideoClip, timing: ClipTiming) -> ClipTiming:
            lead_seconds = clip.clock.lead_seconds if clip.clock else 0
            return ClipTiming(timing.start + lead_seconds * (speed - timing.speed), speed)

        return set_speed

    clip = next(iter(max_speeds))
    text = Message(
        "{name} may be a time-lapse: it is {duration:,.0f} s long, and the track leaves {available:,.0f} s for it. At "
        "what speed was it filmed?",
        name=clip.name,
        duration=clip.duration,
        available=max_speeds[clip] * clip.duration / _MAX_OVERRUN,
    )
    interpretations: _Interpretations = {"1": (Message("Normal speed"), build_speed_setter(1))} | {
        str(speed): (Message("{speed} times as fast", speed=speed), build_speed_setter(speed))
        for speed in TIME_LAPSE_SPEEDS
        if speed <= max_speeds[clip]
    }
    return _build_ambiguity("speed", text, {clip: timings[clip] for clip in max_speeds}, interpretations)


def build_mismatch_ambiguity(clip: VideoClip, timing: ClipTiming) -> TimingAmbiguity:
    """Return the question for a `clip` whose picture contradicts the track."""
    text = Message(
        "The picture in {name} stands still while the track moves, and moves while the track stands still. The "
        "camera's clock is probably wrong.",
        name=clip.name,
    )
    interpretations: _Interpretations = {"start": (Message("Use the clock anyway"), _keep_timing)}
    return _build_ambiguity("mismatch", text, {clip: timing}, interpretations, may_skip=True)
