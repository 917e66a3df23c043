"""Speed and memory benchmark of frame extraction from 1080p video: `python -m benchmarks.video`.

A short clip is encoded with camera-like settings from a fixture photo plus noise, then looped to the target duration.
"""

import os
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path

import av
import numpy as np
from PIL import Image

from benchmarks.timing import time_command, use_temporary_home
from tests.support import clips
from tests.support.frames import FRAME_PATHS

ENCODED_SECONDS = 2
SPEED_METRES_PER_SECOND = 5
"""A typical cycling speed."""


@dataclass(frozen=True)
class VideoProfile:
    codec: str
    fps: int
    megabits_per_second: float
    size: tuple[int, int] = (1920, 1080)

    def __str__(self) -> str:
        name = "HEVC" if self.codec == "libx265" else "H.264"
        return f"{self.size[1]}p {name}, {self.fps} frames and {self.megabits_per_second:g} Mbit a second"


VIDEO_PROFILES = [
    VideoProfile("libx264", 30, 4),
    VideoProfile("libx264", 30, 16),
    VideoProfile("libx265", 30, 8),
    VideoProfile("libx264", 60, 45),
]
LOW_RESOLUTION_PROFILE = VideoProfile("libx264", 30, 0.5, (320, 180))
"""For the one-hour clip, which would take gigabytes at 1080p. It tests how memory scales with the frame count."""


def encode_clip(profile: VideoProfile, path: Path) -> Path:
    """Write a clip that zooms into a fixture photo, with one keyframe per second."""
    rng = np.random.default_rng(0)
    photo = Image.open(FRAME_PATHS[1])
    with av.open(str(path), "w") as container:
        options = {"preset": "superfast", "g": str(profile.fps), "bf": "0"}
        options |= {"x265-params": "log-level=none:open-gop=0:bframes=0"} if profile.codec == "libx265" else {}
        stream = container.add_stream(profile.codec, profile.fps, options)
        assert isinstance(stream, av.VideoStream)
        stream.cctx.width, stream.cctx.height = profile.size
        stream.cctx.bit_rate = round(profile.megabits_per_second * 1e6)
        for frame_index in range(ENCODED_SECONDS * profile.fps):
            inset = 20 * frame_index / profile.fps
            view = photo.resize(profile.size, box=(inset, 140 + inset / 2, 480 - inset, 410 - inset / 2))
            noise = rng.integers(0, 8, (profile.size[1], profile.size[0], 1), np.uint8)
            container.mux(stream.encode(av.VideoFrame.from_ndarray(np.asarray(view).clip(0, 247) + noise, "rgb24")))
        container.mux(stream.encode())
    return path


def loop_clip(source: Path, duration_seconds: int) -> Path:
    """Write a clip of `duration_seconds` by remuxing the packets of `source` repeatedly, and return its path."""
    path = source.with_stem(f"{source.stem}-{duration_seconds}")
    with av.open(str(path), "w") as target:
        target.metadata["creation_time"] = clips.format_iso_timestamp(clips.START_TIMESTAMP)
        for start in range(0, duration_seconds, ENCODED_SECONDS):
            with av.open(str(source), "r") as container:
                if not start:
                    stream = target.add_stream_from_template(container.streams.video[0])
                for packet in container.demux(video=0):
                    if packet.pts is not None and packet.dts is not None:
                        timestamp_offset = round(Fraction(start) / packet.time_base)
                        packet.pts, packet.dts, packet.stream = (
                            packet.pts + timestamp_offset,
                            packet.dts + timestamp_offset,
                            stream,
                        )
                        target.mux(packet)
    return path


def benchmark_import(clip: Path, duration_seconds: int) -> str:
    """Return a Markdown table row that times the `import` command, including interpreter start-up."""
    track = clips.write_track(
        clip.with_suffix(".gpx"), clips.generate_northward_track(duration_seconds, SPEED_METRES_PER_SECOND)
    )
    times_start = os.times()
    elapsed, peak_memory_gb = time_command("import", clip.stem, clip, "--locations", track, "--utc-offset=0")
    times_end = os.times()
    cpu_seconds = (
        times_end.children_user + times_end.children_system - times_start.children_user - times_start.children_system
    )
    megabits = clip.stat().st_size * 8 / 1e6 / duration_seconds
    cells = [f"{value:.1f}" for value in (megabits, cpu_seconds, elapsed, duration_seconds / elapsed)]
    return f"{duration_seconds} | {' | '.join(cells)} | {peak_memory_gb * 1024:.0f} |"


def main() -> None:
    print("| Clip | Length, s | Real Mbit/s | CPU, s | Elapsed, s | Times real time | Peak memory, MB |")
    print("|---" * 7 + "|")
    with use_temporary_home() as temporary_directory:
        for index, profile in enumerate([*VIDEO_PROFILES, LOW_RESOLUTION_PROFILE]):
            short_clip = encode_clip(profile, temporary_directory / f"{index}.mp4")
            for duration_seconds in (
                (60, 3600) if profile is LOW_RESOLUTION_PROFILE else (60, 300) if index == 0 else (60,)
            ):
                clip = loop_clip(short_clip, duration_seconds)
                print(f"| {profile} | {benchmark_import(clip, duration_seconds)}", flush=True)
                clip.unlink()


if __name__ == "__main__":
    main()
