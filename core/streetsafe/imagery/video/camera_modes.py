"""Detection of a clip's recording mode: unstitched 360° video, time-lapse and slow motion."""

import re
import struct
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

if TYPE_CHECKING:
    from av.container import InputContainer
    from av.video.stream import VideoStream

MIN_TIME_LAPSE_SPEED = 1.5
MAX_SLOW_MOTION_SPEED = 0.3
"""In low light a phone records fewer frames than its nominal rate, so a higher ratio is not slow motion."""
_MIN_TIME_LAPSE_FRAME_RATE = 23
_MAX_MOVIE_BOX_BYTES = 64 * 2**20
_UNSTITCHED_PROJECTION_PATTERN = re.compile(rb"PRJTF\x04\x00\x01(?:EAC|FS)")
"""GPMF's lens projection is EACO in a GoPro MAX's original, and FSFB in its dual-fisheye proxy."""
_TIME_WARP_RATE_PATTERN = re.compile(rb"RATEc...(?:\d+X|AUTO)", re.DOTALL)
_SPHERICAL_MARKERS = (b"sv3d", b"GSpherical:")
_FISHEYE_SAMPLE_PIXELS = 64
_MAX_BLACK_LEVEL = 20


def read_movie_box(path: Path) -> bytes:
    """Return the content of the `moov` box, which holds camera settings that FFmpeg does not expose."""
    with path.open("rb") as file:
        while len(header := file.read(8)) == 8:
            box_size, box_type = struct.unpack(">I4s", header)
            content_size = int.from_bytes(file.read(8)) - 16 if box_size == 1 else box_size - 8
            if not 0 <= content_size <= path.stat().st_size:
                break
            if box_type == b"moov":
                return file.read(min(content_size, _MAX_MOVIE_BOX_BYTES))
            file.seek(content_size, 1)
    return b""


def _shows_fisheye_circles(container: InputContainer, stream: VideoStream) -> bool:
    """Return whether the first frame is one or two bright circles on black."""
    import av

    aspect_ratio = stream.cctx.width / max(stream.cctx.height, 1)
    circle_count = round(aspect_ratio)
    if circle_count not in (1, 2) or abs(aspect_ratio / circle_count - 1) > 0.05:
        return False
    try:
        frame = next(container.decode(stream))
    except av.FFmpegError, StopIteration:
        return False
    pixels = frame.reformat(circle_count * _FISHEYE_SAMPLE_PIXELS, _FISHEYE_SAMPLE_PIXELS, "gray").to_ndarray()
    offsets = np.linspace(-1, 1, _FISHEYE_SAMPLE_PIXELS)
    radii = np.hypot(np.tile(offsets, circle_count), offsets[:, None])
    corner_level, rim_level = np.quantile(pixels[radii > 1.15], 0.9), np.median(pixels[(radii > 0.7) & (radii < 0.9)])
    return bool(corner_level < _MAX_BLACK_LEVEL and rim_level > 2 * _MAX_BLACK_LEVEL)


def is_unstitched(container: InputContainer, stream: VideoStream, movie_box: bytes) -> bool:
    """Return whether `stream` holds the raw lens images of a 360° camera."""
    if any(marker in movie_box for marker in _SPHERICAL_MARKERS):
        return False
    # Stitched exports of a GoPro Fusion are 2:1.
    is_fusion_lens = container.metadata.get("firmware", "").startswith("FS1") and (
        stream.cctx.width < 1.5 * stream.cctx.height
    )
    square_stream_count = sum(
        bool(other.cctx) and other.cctx.width == other.cctx.height == stream.cctx.width
        for other in container.streams.video
    )
    has_raw_projection = bool(_UNSTITCHED_PROJECTION_PATTERN.search(movie_box))
    return has_raw_projection or is_fusion_lens or square_stream_count > 1 or _shows_fisheye_circles(container, stream)


def read_tagged_speed(tags: Mapping[str, str], frame_rate: float) -> float | None:
    """Return the real seconds per second of video from Android's capture rate in `tags`, or None if it is absent."""
    capture_rate = pd.to_numeric(tags.get("com.android.capture.fps", "").partition(";")[0], errors="coerce")
    if not (capture_rate > 0 and frame_rate > 0):
        return None
    speed = frame_rate / float(capture_rate)
    return 1 if MAX_SLOW_MOTION_SPEED < speed < MIN_TIME_LAPSE_SPEED else speed


def has_time_lapse_signs(container: InputContainer, frame_rate: float, movie_box: bytes) -> bool:
    """Return whether the clip has a TimeWarp setting or, like every time-lapse, a full frame rate and no sound."""
    is_silent = frame_rate >= _MIN_TIME_LAPSE_FRAME_RATE and not container.streams.audio
    return is_silent or bool(_TIME_WARP_RATE_PATTERN.search(movie_box))
