"""Synthetic video clips, GPX tracks and GPMF and CAMM telemetry, built from the fixture photos."""

import struct
from datetime import UTC, datetime
from fractions import Fraction
from functools import cache

import av
import numpy as np
from PIL import Image, ImageFilter

from tests.support.frames import FRAME_PATHS

START_TIMESTAMP = datetime(2024, 5, 1, 1, tzinfo=UTC).timestamp()
"""09:00 China Standard Time."""
ORIGIN = (31.0, 103.6)
METRES_PER_DEGREE = (110_870, 95_504)
"""North and east, at `ORIGIN`."""
FRAME_SIZE = (160, 120)
FPS = 5


def convert_offset_to_lat_lon(north_metres, east_metres=0):
    """Return the latitude and longitude at an offset of `north_metres` and `east_metres` from `ORIGIN`."""
    return ORIGIN[0] + north_metres / METRES_PER_DEGREE[0], ORIGIN[1] + east_metres / METRES_PER_DEGREE[1]


def convert_latitude_to_metres(lat):
    return (lat - ORIGIN[0]) * METRES_PER_DEGREE[0]


def format_iso_timestamp(timestamp):
    return f"{datetime.fromtimestamp(timestamp, UTC):%Y-%m-%dT%H:%M:%SZ}"


def write_track(path, locations, start=START_TIMESTAMP):
    """Write a GPX file from `locations`, one (lat, lon) per second from `start`. None omits that second."""
    points = "".join(
        f'<trkpt lat="{location[0]}" lon="{location[1]}"><time>{format_iso_timestamp(start + second)}</time></trkpt>'
        for second, location in enumerate(locations)
        if location
    )
    path.write_text(f'<gpx version="1.1"><trk><trkseg>{points}</trkseg></trk></gpx>')
    return path


def generate_northward_track(duration_seconds, speed=10):
    """Return one (lat, lon) per second, moving north from `ORIGIN` at `speed` metres per second."""
    return [convert_offset_to_lat_lon(speed * second) for second in range(duration_seconds + 1)]


@cache
def _load_source_image(index):
    return Image.open(FRAME_PATHS[index % len(FRAME_PATHS)]).convert("RGB").crop((0, 100, 480, 410)).resize((240, 155))


def generate_frames(duration_seconds, sharp_indices=None):
    """Yield `FPS` distinct images per second. If `sharp_indices` is given, all other frames are blurred."""
    for index in range(duration_seconds * FPS):
        left = index % 79
        image = _load_source_image(index // (2 * FPS)).crop((left, 30, left + FRAME_SIZE[0], 30 + FRAME_SIZE[1]))
        yield image if sharp_indices is None or index in sharp_indices else image.filter(ImageFilter.GaussianBlur(1.5))


def write_clip(
    path, images, *, tags=None, times=None, codec="libx264", rotation=0, samples=(), flags="", **codec_attributes
):
    """Encode `images` (PIL images or video frames) as a clip created at `START_TIMESTAMP`, unless `tags` is given.

    `times` has each frame's timestamp in seconds. `samples` has one data track payload or None per second.
    `codec_attributes` are set on the codec context.
    """
    with av.open(str(path), "w", options={"movflags": "use_metadata_tags" + flags}) as container:
        container.metadata.update({"creation_time": format_iso_timestamp(START_TIMESTAMP)} if tags is None else tags)
        options = {"preset": "veryfast", "crf": "18", "g": "10"}
        options |= {"x265-params": "log-level=none:pools=none"} if codec == "libx265" else {"sc_threshold": "0"}
        stream = container.add_stream(codec, FPS, options)
        stream.set_display_rotation(rotation)
        data_stream = container.add_data_stream("bin_data") if samples else None
        for index, image in enumerate(images):
            frame = image if isinstance(image, av.VideoFrame) else av.VideoFrame.from_image(image)
            if index == 0:
                codec_attributes = {
                    "width": frame.width,
                    "height": frame.height,
                    "time_base": Fraction(1, 1000),
                } | codec_attributes
                for name, value in codec_attributes.items():
                    setattr(stream.cctx, name, value)
            frame.time_base = Fraction(1, 1000)
            frame.pts = round(1000 * (index / FPS if times is None else times[index]))
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
        for second, sample in enumerate(samples):
            if sample is None:
                continue
            packet = av.Packet(sample)
            packet.stream, packet.time_base, packet.duration = data_stream, Fraction(1), 1
            packet.pts = packet.dts = second
            container.mux(packet)
    return path


def _pack_gpmf_entry(key, type_code, size, value):
    return struct.pack(">4scBH", key, type_code, size, len(value) // size) + value + bytes(-len(value) % 4)


def _pack_gpmf_device(*entries):
    return _pack_gpmf_entry(b"DEVC", b"\0", 4, _pack_gpmf_entry(b"STRM", b"\0", 4, b"".join(entries)))


def pack_gps5(locations, fix_type=3, dilution=1.5, utc=START_TIMESTAMP):
    """Return a GPMF payload as a HERO5 to HERO10 writes it."""
    return _pack_gpmf_device(
        _pack_gpmf_entry(b"GPSF", b"L", 4, struct.pack(">L", fix_type)),
        _pack_gpmf_entry(b"GPSU", b"U", 16, f"{datetime.fromtimestamp(utc, UTC):%y%m%d%H%M%S}.000".encode()),
        _pack_gpmf_entry(b"GPSP", b"S", 2, struct.pack(">H", round(100 * dilution))),
        _pack_gpmf_entry(b"SCAL", b"l", 4, struct.pack(">5l", 10**7, 10**7, 1000, 1000, 100)),
        _pack_gpmf_entry(
            b"GPS5",
            b"l",
            20,
            b"".join(struct.pack(">5l", *_to_fixed_point(location), 0, 0, 0) for location in locations),
        ),
    )


def pack_gps9(locations, fix_type=3, dilution=1.5, utc=START_TIMESTAMP):
    """Return a GPMF payload as a HERO11 or HERO13 writes it."""
    days, seconds = divmod(round(utc - datetime(2000, 1, 1, tzinfo=UTC).timestamp()), 86_400)
    trailing_fields = (0, 0, 0, days, 1000 * seconds, round(100 * dilution), fix_type)
    return _pack_gpmf_device(
        _pack_gpmf_entry(b"SCAL", b"l", 4, struct.pack(">9l", 10**7, 10**7, 1000, 1000, 100, 1, 1000, 100, 1)),
        _pack_gpmf_entry(b"TYPE", b"c", 9, b"lllllllSS"),
        _pack_gpmf_entry(
            b"GPS9",
            b"?",
            32,
            b"".join(struct.pack(">7l2H", *_to_fixed_point(location), *trailing_fields) for location in locations),
        ),
    )


def _to_fixed_point(location):
    return np.round(np.multiply(location, 10**7)).astype(int).tolist()


def pack_camm5(location):
    return struct.pack("<HH3d", 0, 5, *location, 700)


def pack_camm6(location, fix_type=3, error=4):
    return struct.pack("<HHdidd7f", 0, 6, 1.4e9, fix_type, *location, 700, error, 8, 0, 10, 0, 1)
