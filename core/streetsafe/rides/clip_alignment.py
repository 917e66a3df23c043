"""Aligns video clips with a track in time, and asks the user where the evidence allows several alignments."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace

import pandas as pd

from streetsafe.errors import AnswerRequiredError, Answers
from streetsafe.i18n import Message
from streetsafe.imagery.video.clips import VideoClip
from streetsafe.imagery.video.start_times import CLOCK_TOLERANCE_SECONDS, infer_utc_offset
from streetsafe.rides import timing_ambiguities
from streetsafe.rides.clip_sync import SyncPoint, find_sync_clip, find_sync_time
from streetsafe.rides.clip_time_zones import convert_to_utc, infer_time_zone
from streetsafe.rides.clip_timing import ClipTiming, ClipTimings
from streetsafe.rides.motion_check import MotionEvidence, check_motion
from streetsafe.rides.sampling_options import FrameSampling
from streetsafe.rides.timing_ambiguities import SKIP_OPTION, TimingAmbiguity

DURATION_TOLERANCE_SECONDS = 5
"""A clip with no timestamp starts with the track if their durations differ by at most this."""


@dataclass
class ClipAlignment:
    timings: ClipTimings = field(default_factory=dict)
    """Clips with an unknown start are omitted."""
    utc_offset: float | None = None
    """UTC offset in hours of the clips whose timestamps have no time zone."""
    notes: list[Message] = field(default_factory=list)
    skipped_clips: set[VideoClip] = field(default_factory=set)


def _read_clock_timings(clips: list[VideoClip], sampling: FrameSampling) -> ClipTimings:
    """Return the timing of each clip that has a timestamp, on the camera's clock."""
    speeds = {clip: sampling.speed or clip.speed for clip in clips}
    return {
        clip: ClipTiming(clip.clock.start + clip.clock.lead_seconds * speed + (sampling.shift or 0), speed)
        for clip, speed in speeds.items()
        if clip.clock
    }


def _align_untimed_clip(clip: VideoClip, track: pd.DataFrame, sampling: FrameSampling) -> ClipAlignment:
    """Start `clip` with `track`, if there is a shift or their durations match."""
    speed = sampling.speed or clip.speed
    track_start, track_stop = track["time"].iloc[[0, -1]]
    if sampling.shift is None and abs(track_stop - track_start - clip.duration * speed) > DURATION_TOLERANCE_SECONDS:
        return ClipAlignment()
    note = Message("The clip does not say when it was recorded, so its time is counted from the start of the track.")
    return ClipAlignment({clip: ClipTiming(track_start + (sampling.shift or 0), speed)}, notes=[note])


def _resolve_ambiguity(
    alignment: ClipAlignment, ambiguity: TimingAmbiguity | None, track: pd.DataFrame, answers: Answers
) -> None:
    """Apply the answer, or else the only option that the picture confirms, to `alignment`. Otherwise ask."""
    if ambiguity is None:
        return
    option = answers.get(ambiguity.question.topic, "")
    if option not in ambiguity.question.options:
        # Motion around one stop cannot rule out a pause elsewhere in the clip.
        checked_timings = {} if ambiguity.question.topic == "edit" else ambiguity.timings_by_option
        confirmed_options = [
            candidate
            for candidate, timings in checked_timings.items()
            if check_motion(timings, track)[0] is MotionEvidence.CONFIRMED
        ]
        if len(confirmed_options) != 1:
            raise AnswerRequiredError(ambiguity.question)
        (option,) = confirmed_options
    if option == SKIP_OPTION:
        for clip in next(iter(ambiguity.timings_by_option.values())):
            alignment.skipped_clips.add(clip)
            del alignment.timings[clip]
    else:
        alignment.timings |= ambiguity.timings_by_option[option]


def _align_by_clock(
    clips: list[VideoClip], track: pd.DataFrame, utc_offset: float | None, sampling: FrameSampling, answers: Answers
) -> ClipAlignment:
    alignment = ClipAlignment(_read_clock_timings(clips, sampling), utc_offset)
    local_timings = {clip: timing for clip, timing in alignment.timings.items() if clip.clock and not clip.clock.is_utc}
    is_end_time = False
    if local_timings:
        alignment.utc_offset, is_end_time = infer_time_zone(local_timings, track, utc_offset)
        alignment.timings |= convert_to_utc(local_timings, alignment.utc_offset, is_end_time=is_end_time)
    if local_timings and utc_offset is None:
        alignment.notes.append(
            Message(
                "The camera's clock was taken to be at UTC{offset:+g}, the only time zone in which the video overlaps "
                "the track.",
                offset=alignment.utc_offset,
            )
        )
    if is_end_time:
        alignment.notes.append(Message("The video overlaps the track only if its time is the end of the recording."))
    # A shift is relative to the start that the clip states, so it already settles where the clip starts.
    default_answers = {} if sampling.shift is None else {"stamp": "start", "chapter": "start"}
    finders: list[Callable[..., timing_ambiguities.TimingAmbiguity | None]] = [
        timing_ambiguities.find_edit_ambiguity,
        timing_ambiguities.find_chapter_ambiguity,
    ]
    finders += [] if is_end_time else [timing_ambiguities.find_stamp_ambiguity]
    finders += [] if sampling.speed else [timing_ambiguities.find_speed_ambiguity]
    for find_ambiguity in finders:
        _resolve_ambiguity(alignment, find_ambiguity(alignment.timings, track), track, {**default_answers, **answers})
    return alignment


def _align_by_sync_point(
    clips: list[VideoClip], track: pd.DataFrame, sync: SyncPoint, sampling: FrameSampling, answers: Answers
) -> ClipAlignment:
    """Place the clip of `sync`, and correct the clock of the other clips by the same amount."""
    synced_clip = find_sync_clip(clips, sync)
    sync_time = find_sync_time(track, sync, answers) + (sampling.shift or 0)
    speed = sampling.speed or synced_clip.speed
    alignment = ClipAlignment({synced_clip: ClipTiming(sync_time - sync.seconds * speed, speed)})
    if not sampling.speed:
        _resolve_sync_speed(alignment, synced_clip, sync, track, answers)
    synced_timing = alignment.timings[synced_clip]
    clock = synced_clip.clock
    if clock and clock.recorded_seconds:
        alignment.notes.append(
            Message("If {name} was paused, only the part with the synced frame is placed right.", name=synced_clip.name)
        )
    # The offset of an edited clip says nothing about the camera's clock.
    if clock is None or clock.recorded_seconds or clock.is_edited:
        return alignment
    same_clock_clips = [clip for clip in clips if clip.clock and clip.clock.is_utc == clock.is_utc]
    clock_timings = _read_clock_timings(same_clock_clips, sampling)
    correction = synced_timing.start - clock_timings.pop(synced_clip).start
    alignment.utc_offset = None if clock.is_utc else infer_utc_offset(-correction, 0, CLOCK_TOLERANCE_SECONDS)
    other_timings = {clip: replace(timing, start=timing.start + correction) for clip, timing in clock_timings.items()}
    alignment.timings |= other_timings
    _resolve_ambiguity(alignment, timing_ambiguities.find_edit_ambiguity(other_timings, track), track, answers)
    return alignment


def _resolve_sync_speed(
    alignment: ClipAlignment, clip: VideoClip, sync: SyncPoint, track: pd.DataFrame, answers: Answers
) -> None:
    """Settle the speed of the synced `clip`, keeping the frame of `sync` at its position."""
    ambiguity = timing_ambiguities.find_speed_ambiguity(alignment.timings, track)
    sync_time = alignment.timings[clip].start + sync.seconds * alignment.timings[clip].speed
    for timings in ambiguity.timings_by_option.values() if ambiguity else ():
        timings[clip] = replace(timings[clip], start=sync_time - sync.seconds * timings[clip].speed)
    _resolve_ambiguity(alignment, ambiguity, track, answers)


def align_clips(
    clips: list[VideoClip], track: pd.DataFrame, utc_offset: float | None, sampling: FrameSampling, answers: Answers
) -> ClipAlignment:
    """Return the timing of `clips` on `track`, with a note on whether their pictures confirm it.

    Raise `InputError` if the time zone cannot be inferred, and `AnswerRequiredError` if a start or speed is ambiguous.
    """
    if not clips:
        return ClipAlignment()
    if sampling.sync:
        alignment = _align_by_sync_point(clips, track, sampling.sync, sampling, answers)
    elif len(clips) == 1 and clips[0].clock is None:
        alignment = _align_untimed_clip(clips[0], track, sampling)
    else:
        alignment = _align_by_clock(clips, track, utc_offset, sampling, answers)
    if alignment.utc_offset is None:
        alignment.utc_offset = utc_offset
    evidence, clip = check_motion(alignment.timings, track)
    if clip and evidence is MotionEvidence.CONFIRMED:
        alignment.notes.append(
            Message("The clock fits the track: the picture in {name} stands still when the track does.", name=clip.name)
        )
    elif clip and evidence is MotionEvidence.CONTRADICTED:
        ambiguity = timing_ambiguities.build_mismatch_ambiguity(clip, alignment.timings[clip])
        _resolve_ambiguity(alignment, ambiguity, track, answers)
    elif alignment.timings and not sampling.sync:
        alignment.notes.append(
            Message("The camera's clock could not be checked against the track. Check the frames in the preview.")
        )
    return alignment
