"""Opening and validation of MP4 and MOV clips, and reading of their start time and GPS track.

PyAV is imported lazily, because most commands need no video.
"""

import hashlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from streetsafe.errors import InputError
from streetsafe.i18n import Message, gettext_noop, join_messages
from streetsafe.imagery.video import camera_modes
from streetsafe.imagery.video.embedded_gps import read_embedded_gps
from streetsafe.imagery.video.start_times import (
    ClipStartTime,
    get_chapter_index,
    get_previous_chapter_name,
    read_start_time,
)
from streetsafe.tabular.name_matching import UNSTITCHED_CLIP_SUFFIXES, UNSUPPORTED_CLIP_SUFFIXES

if TYPE_CHECKING:
    from av.container import InputContainer
    from av.video.stream import VideoStream

EMPTY_MESSAGE = gettext_noop("empty: the file has no content")
UNREADABLE_MESSAGE = gettext_noop("unreadable: the file is missing or locked")
NOT_A_VIDEO_MESSAGE = gettext_noop("not a video: the file is not in MP4 or MOV format")
MISSING_INDEX_MESSAGE = gettext_noop(
    "cut off: the end of the file, which lists its frames, is missing. Copy the clip again. If the camera lost power "
    "while it was recording, put the card back in the camera, which may repair the clip"
)
TRUNCATED_MESSAGE = gettext_noop("cut off: the file ends before the clip does. Copy the clip again")
NO_VIDEO_STREAM_MESSAGE = gettext_noop("no picture: the file has no video track")
UNKNOWN_CODEC_MESSAGE = gettext_noop(
    "unreadable: the video is in an encoding that Streetsafe cannot read. Save it as H.264 or HEVC"
)
CORRUPT_MESSAGE = gettext_noop("damaged: no frame of the clip can be read")
LIVE_PHOTO_MESSAGE = gettext_noop("not a ride: this is the moving part of a Live Photo")
UNSTITCHED_MESSAGE = gettext_noop(
    "unstitched 360° video: the clip holds the raw pictures of the lenses, as .360 and .insv files do. Export it from "
    "the camera's app as a stitched or a flat MP4"
)
CONTAINER_MESSAGE = gettext_noop(
    "another format: Streetsafe does not read .TS, .MTS, .AVI or .MKV video. Set the camera to record MP4, or convert "
    "the clip to MP4 and keep its name"
)
_LEADING_BOX_TYPES = (b"ftyp", b"wide", b"mdat", b"moov", b"free", b"skip")
_FINGERPRINT_BYTES = 2**20


class ClipError(InputError):
    """One clip is unusable. Other clips are still processed."""

    def __init__(self, cause: str) -> None:
        super().__init__(Message(cause))
        self.cause = cause
        """The English message, which `tr` can translate."""


@dataclass(frozen=True, eq=False)
class VideoClip:
    path: Path
    name: str
    """The path relative to the scanned directory."""
    fingerprint: str
    """A content hash, identical for every copy of the file."""
    duration: float
    """Seconds."""
    frame_seconds: float
    """Interval between frames. With a variable frame rate, nine in ten intervals are at most this long."""
    start_seconds: float
    """Presentation timestamp of the first frame."""
    clock: ClipStartTime | None
    speed: float
    """Real seconds per second of video according to the metadata, or 1."""
    may_be_time_lapse: bool
    """Whether the clip has signs of a time-lapse, but does not state its speed."""
    gps: pd.DataFrame = field(default_factory=pd.DataFrame)
    """Valid embedded fixes: `clip_time` (seconds of video), `time` (real seconds), `lat`, `lon` and `utc` (or NaN)."""


def _diagnose_open_failure(path: Path) -> str:
    try:
        with path.open("rb") as file:
            header = file.read(8)
    except OSError:
        return UNREADABLE_MESSAGE
    if not header:
        return EMPTY_MESSAGE
    return MISSING_INDEX_MESSAGE if header[4:] in _LEADING_BOX_TYPES else NOT_A_VIDEO_MESSAGE


@contextmanager
def open_clip(path: Path, **options: str) -> Iterator[tuple[InputContainer, VideoStream]]:
    """Yield the container and its largest video stream, or raise `ClipError`. `options` go to FFmpeg's demuxer."""
    import av

    try:
        # An explicit format stops FFmpeg from probing the file as a playlist, which could reference other files or
        # hosts.
        container = av.open(str(path.absolute()), "r", format="mov", container_options=options)
    except av.FFmpegError as error:
        raise ClipError(_diagnose_open_failure(path)) from error
    with container:
        video_streams = [stream for stream in container.streams.video if stream.cctx and len(stream.index_entries)]
        if not video_streams:
            raise ClipError(UNKNOWN_CODEC_MESSAGE if container.streams.video else NO_VIDEO_STREAM_MESSAGE)
        yield container, max(video_streams, key=lambda stream: stream.cctx.width * stream.cctx.height)


def get_duration_seconds(stream: VideoStream) -> float:
    """Return the duration of `stream` in seconds."""
    return float((stream.duration or 0) * stream.time_base)


def _compute_fingerprint(path: Path, file_size: int) -> str:
    """Hash `file_size` and three chunks. Reading all of a long clip from a memory card would take minutes."""
    digest = hashlib.sha256(str(file_size).encode())
    with path.open("rb") as file:
        for offset in (0, file_size // 2, max(0, file_size - _FINGERPRINT_BYTES)):
            file.seek(offset)
            digest.update(file.read(_FINGERPRINT_BYTES))
    return digest.hexdigest()[:16]


def _compute_frame_interval(stream: VideoStream) -> float:
    intervals = np.diff([entry.timestamp for entry in stream.index_entries]) * float(stream.time_base)
    return float(np.quantile(intervals, 0.9)) if len(intervals) else get_duration_seconds(stream)


def _read_clip_metadata(path: Path, name: str) -> VideoClip:
    """Return the clip at `path` without its GPS, and with the start time that it states itself."""
    if path.suffix.lower() in UNSUPPORTED_CLIP_SUFFIXES:
        raise ClipError(UNSTITCHED_MESSAGE if path.suffix.lower() in UNSTITCHED_CLIP_SUFFIXES else CONTAINER_MESSAGE)
    with open_clip(path) as (container, video_stream):
        tags = container.metadata
        if "com.apple.quicktime.content.identifier" in tags:
            raise ClipError(LIVE_PHOTO_MESSAGE)
        file_size = path.stat().st_size
        last_entry = video_stream.index_entries[len(video_stream.index_entries) - 1]
        if last_entry.pos + last_entry.size > file_size:
            raise ClipError(TRUNCATED_MESSAGE)
        movie_box = camera_modes.read_movie_box(path)
        if camera_modes.is_unstitched(container, video_stream, movie_box):
            raise ClipError(UNSTITCHED_MESSAGE)
        frame_rate = float(video_stream.average_rate or 0)
        tagged_speed = camera_modes.read_tagged_speed(tags, frame_rate)
        duration = get_duration_seconds(video_stream)
        return VideoClip(
            path,
            name,
            _compute_fingerprint(path, file_size),
            duration,
            frame_seconds=_compute_frame_interval(video_stream),
            start_seconds=float((video_stream.start_time or 0) * video_stream.time_base),
            clock=read_start_time(tags, path.name, duration, tagged_speed or 1),
            speed=tagged_speed or 1,
            may_be_time_lapse=not tagged_speed and camera_modes.has_time_lapse_signs(container, frame_rate, movie_box),
        )


def _resolve_chapter_clock(clip: VideoClip) -> ClipStartTime | None:
    """Return the clock of `clip`, continued from earlier GoPro chapters in its directory with the same time."""
    previous_name = get_previous_chapter_name(clip.path.name)
    if clip.clock is None or previous_name is None:
        return clip.clock
    try:
        previous_chapter = _read_clip_metadata(clip.path.with_name(previous_name), previous_name)
    except ClipError:
        return replace(clip.clock, missing_chapter_count=get_chapter_index(clip.path.name) or 0)
    previous_clock = _resolve_chapter_clock(previous_chapter)
    if previous_clock is None or previous_chapter.clock != clip.clock:
        return clip.clock
    return replace(previous_clock, lead_seconds=previous_clock.lead_seconds + previous_chapter.duration)


def read_clip(path: Path, name: str) -> VideoClip:
    """Read the metadata and GPS track at `path`, or raise `ClipError`."""
    import av

    clip = _read_clip_metadata(path, name)
    # Mapillary's tools write a GPS edit list that has only a delay. Advanced edit list handling would drop every fix.
    with open_clip(path, advanced_editlist="0") as (container, _):
        try:
            gps = read_embedded_gps(container, clip.start_seconds, clip.speed)
        except av.FFmpegError as error:
            raise ClipError(TRUNCATED_MESSAGE) from error
    return replace(clip, clock=_resolve_chapter_clock(clip), gps=gps)


def read_clips(paths: Mapping[str, Path]) -> tuple[list[VideoClip], dict[str, str]]:
    """Return the usable clips in `paths`, sorted by name, and the rejection reason of each other clip by name."""
    clips = []
    rejection_reasons = {}
    for name in sorted(paths):
        try:
            clips.append(read_clip(paths[name], name))
        except ClipError as error:
            rejection_reasons[name] = error.cause
    return clips, rejection_reasons


def raise_for_single_rejection(rejection_reasons: Mapping[str, str], *notes: Message) -> None:
    """Raise `InputError` if `rejection_reasons` has exactly one entry.

    Call this when no clip is usable. The caller lists multiple rejections itself.
    """
    if len(rejection_reasons) == 1:
        ((name, reason),) = rejection_reasons.items()
        raise InputError(join_messages(Message("{name}: {cause}.", name=name, cause=Message(reason)), *notes))
