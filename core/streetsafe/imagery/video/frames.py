"""Extraction of the sharpest frame in each time span of a clip. Only a few frames are in memory at a time."""

import io
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from PIL import Image

from streetsafe import settings
from streetsafe.imagery.video.clips import VideoClip, get_duration_seconds, open_clip
from streetsafe.imagery.video.tone_mapping import HLG_TRANSFER, PQ_TRANSFER, tone_map_pixels

if TYPE_CHECKING:
    from av.container import InputContainer
    from av.video.frame import VideoFrame
    from av.video.stream import VideoStream

MAX_SHORT_SIDE = 1080
"""Larger frames are downscaled: no network takes a larger input, and a long ride has thousands of frames."""
JPEG_QUALITY = 90
SHARPNESS_SHORT_SIDE = 360
"""Short side in pixels for comparing sharpness. Downscaling to it removes noise but preserves blur."""
DECODE_BUDGET_PER_SECOND = 100e6
"""Maximum decoding cost, in pixels per second of video. Above it, only part of each span is searched."""
_PIXELS_PER_BIT = 4
_HEVC_COST_FACTOR = 1.3
"""Decoding one bit costs about as much as four pixels, and HEVC costs more than H.264."""
_MAX_THREADS = 8
_MOTION_SHORT_SIDE = 90


class TimeSpan(NamedTuple):
    """The half-open interval [`start`, `stop`), in seconds into a clip."""

    start: float
    stop: float


@dataclass(frozen=True)
class ExtractedFrame:
    time: float
    """Seconds into the clip."""
    image: Image.Image
    """Upright 8-bit RGB."""

    def format_file_name(self, clip: VideoClip) -> str:
        """Return a file name for the frame, such as ride.mp4_03m07.40s.jpg."""
        minutes, hundredths = divmod(round(self.time * 100), 6000)
        return f"{clip.name}_{minutes:02}m{hundredths / 100:05.2f}s.jpg"

    def encode_jpeg(self) -> bytes:
        """Return `image` as JPEG bytes."""
        buffer = io.BytesIO()
        self.image.save(buffer, "JPEG", quality=JPEG_QUALITY)
        return buffer.getvalue()


def _compute_scaled_size(frame: VideoFrame, short_side: int) -> tuple[int, int]:
    scale = min(1, short_side / min(frame.width, frame.height))
    return round(frame.width * scale), round(frame.height * scale)


class _FrameReader:
    """Decodes a clip sequentially, and seeks forward where a keyframe allows it."""

    def __init__(self, container: InputContainer, stream: VideoStream) -> None:
        from av.video.reformatter import VideoReformatter

        self._container = container
        self._stream = stream
        stream.cctx.thread_type = "AUTO"
        stream.cctx.thread_count = min(settings.get_cpu_count(), _MAX_THREADS)
        self._time_base = float(stream.time_base)
        self._start_pts = stream.start_time or 0
        # The index holds decoding timestamps, which precede the presentation timestamps by a few frames.
        first_timestamp = next((entry.timestamp for entry in stream.index_entries if not entry.is_discard), 0)
        keyframes = [entry.timestamp - first_timestamp for entry in stream.index_entries if entry.is_keyframe]
        self._keyframe_times = np.array(keyframes) * self._time_base
        self._frames: Iterator[VideoFrame] = iter(())
        self._next_frame: VideoFrame | None = None
        self._grey_reformatter = VideoReformatter()
        self._decode_fraction = self._compute_decode_fraction()

    def _compute_decode_fraction(self) -> float:
        codec = self._stream.cctx
        pixels_per_second = codec.width * codec.height * float(self._stream.average_rate or 30)
        decode_cost = (pixels_per_second + _PIXELS_PER_BIT * (codec.bit_rate or 0)) * (
            _HEVC_COST_FACTOR if codec.name == "hevc" else 1
        )
        return min(1, DECODE_BUDGET_PER_SECOND / max(decode_cost, 1))

    def get_frame_time(self, frame: VideoFrame) -> float:
        return round(((frame.pts or 0) - self._start_pts) * self._time_base, 6)

    def select_search_span(self, span: TimeSpan) -> TimeSpan:
        """Return the part of `span` that fits the decoding budget, from the keyframe that best centres it."""
        frame_seconds = get_duration_seconds(self._stream) / len(self._stream.index_entries)
        search_seconds = max(self._decode_fraction * (span.stop - span.start), 4 * frame_seconds)
        if self._decode_fraction == 1 or span.start + search_seconds >= span.stop:
            return span
        candidate_starts = self._keyframe_times[
            (self._keyframe_times >= span.start) & (self._keyframe_times < span.stop - search_seconds / 2)
        ]
        centred_start = (span.start + span.stop - search_seconds) / 2
        start = (
            candidate_starts[np.abs(candidate_starts - centred_start).argmin()] if len(candidate_starts) else span.start
        )
        return TimeSpan(start, min(span.stop, start + search_seconds))

    def _decode_frames_from(self, time: float) -> Iterator[VideoFrame]:
        """Yield frames from the keyframe before `time`, skipping corrupt frames and those that depend on them."""
        import av

        try:
            self._container.seek(round(time / self._time_base) + self._start_pts, stream=self._stream)
        except av.error.PermissionError:  # FFmpeg returns EPERM if the timestamp is not in the index.
            return
        is_corrupt = False
        for packet in self._container.demux(self._stream):
            try:
                frames = self._stream.decode(packet)
            except av.FFmpegError as error:
                if isinstance(error, MemoryError):
                    raise
                is_corrupt = True
                continue
            for frame in frames:
                is_corrupt = frame.is_corrupt or (is_corrupt and not frame.key_frame)
                if not is_corrupt:
                    yield frame

    def _seek_to_time(self, time: float) -> None:
        preceding_keyframes = self._keyframe_times[self._keyframe_times <= time]
        if self._next_frame is None or (
            len(preceding_keyframes) and preceding_keyframes[-1] > self.get_frame_time(self._next_frame)
        ):
            self._frames = self._decode_frames_from(time)
            self._next_frame = next(self._frames, None)

    def read_frames(self, span: TimeSpan) -> Iterator[VideoFrame]:
        """Yield the frames in `span`, which must be later than all previously read spans."""
        self._seek_to_time(span.start)
        while self._next_frame is not None and self.get_frame_time(self._next_frame) < round(span.stop, 6):
            frame, self._next_frame = self._next_frame, next(self._frames, None)
            if self.get_frame_time(frame) >= round(span.start, 6):
                yield frame

    def compute_sharpness(self, frame: VideoFrame) -> float:
        """Return the sum of the horizontal and vertical mean squared second differences of luminance."""
        width, height = _compute_scaled_size(frame, SHARPNESS_SHORT_SIDE)
        grey = self._grey_reformatter.reformat(frame, width, height, "gray", interpolation="FAST_BILINEAR", threads=1)
        pixels = grey.to_ndarray().astype(np.float32)
        return sum(float(np.square(np.diff(pixels, 2, axis)).mean()) for axis in (0, 1))

    def convert_frame(self, frame: VideoFrame, short_side: int) -> ExtractedFrame:
        width, height = _compute_scaled_size(frame, short_side)
        if frame.color_trc in (PQ_TRANSFER, HLG_TRANSFER):
            hdr_frame = frame.reformat(width, height, "rgb48le", interpolation="AREA", threads=1)
            image = Image.fromarray(tone_map_pixels(np.asarray(hdr_frame.to_ndarray(), np.uint16), frame.color_trc))
        else:
            image = frame.to_image(width=width, height=height, interpolation="AREA", threads=1)
        return ExtractedFrame(self.get_frame_time(frame), image.rotate(frame.rotation, expand=True))


def extract_sharpest_frames(clip: VideoClip, spans: Iterable[TimeSpan]) -> Iterator[ExtractedFrame | None]:
    """Yield the sharpest frame of each of the ascending `spans`, or None for a span with no decodable frame."""
    with open_clip(clip.path) as (container, stream):
        reader = _FrameReader(container, stream)
        for span in spans:
            sharpest_frame = max(
                reader.read_frames(reader.select_search_span(span)), key=reader.compute_sharpness, default=None
            )
            yield (None if sharpest_frame is None else reader.convert_frame(sharpest_frame, MAX_SHORT_SIDE))


def read_preview_frame(clip: VideoClip, time: float, short_side: int) -> ExtractedFrame | None:
    """Return the first frame at or after `time` seconds, downscaled to `short_side`."""
    with open_clip(clip.path) as (container, stream):
        reader = _FrameReader(container, stream)
        frame = next(reader.read_frames(TimeSpan(time, clip.duration)), None)
        return None if frame is None else reader.convert_frame(frame, short_side)


def measure_picture_change(clip: VideoClip, start: float, stop: float) -> float:
    """Return the median grey level change between the frames at `start` and `stop` seconds, or NaN if one is missing.

    The median ignores traffic that passes a stationary camera.
    """
    with open_clip(clip.path) as (container, stream):
        reader = _FrameReader(container, stream)
        frames = [next(reader.read_frames(TimeSpan(max(time, 0), clip.duration)), None) for time in (start, stop)]
        images = [reader.convert_frame(frame, _MOTION_SHORT_SIDE).image.convert("L") for frame in frames if frame]
    if len(images) < 2 or images[0].size != images[1].size:
        return np.nan
    return float(np.median(np.abs(np.asarray(images[0], float) - np.asarray(images[1]))))
