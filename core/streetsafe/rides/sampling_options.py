"""User options for taking frames from clips and for aligning them with a track."""

import math
from dataclasses import dataclass

from streetsafe.errors import Answers, InputError
from streetsafe.i18n import Message
from streetsafe.imagery.video.embedded_gps import MAX_SPEED
from streetsafe.imagery.video.start_times import SECONDS_PER_HOUR
from streetsafe.rides.clip_sync import SyncPoint

DEFAULT_FRAME_SPACING_METRES = 20.0
MIN_FRAME_SPACING_METRES = 2.0
MAX_SHIFT_SECONDS = 50 * 366 * 24 * SECONDS_PER_HOUR
"""A camera clock that was never set can be decades behind."""
MIN_SPEED = 1 / 64
CLIP_TIME_TOPICS = ("stamp", "edit", "chapter", "mismatch")
"""Topics of the questions about where a clip starts. One option answers them in a command or in Python."""


@dataclass(frozen=True)
class FrameSampling:
    """Options for extracting frames from clips. The field names are stored in job arguments."""

    every: float = DEFAULT_FRAME_SPACING_METRES
    """Frame spacing in metres."""
    shift: float | None = None
    """Seconds added to the clips' timestamps before they are aligned with a track."""
    speed: float | None = None
    """Real seconds per second of the clips that are aligned with a track, or None to infer it."""
    sync: SyncPoint | None = None

    def __post_init__(self) -> None:
        if not (math.isfinite(self.every) and self.every >= MIN_FRAME_SPACING_METRES):
            raise InputError(
                Message(
                    "The distance between frames must be at least {least:g} metres.", least=MIN_FRAME_SPACING_METRES
                )
            )
        if not abs(self.shift or 0) <= MAX_SHIFT_SECONDS:
            raise InputError(Message("The shift of the time must be a number of seconds, such as -12."))
        if self.speed is not None and not MIN_SPEED <= self.speed <= MAX_SPEED:
            raise InputError(
                Message("The speed must be a number such as 15 for a time-lapse, or 0.25 for slow motion.")
            )


DEFAULT_FRAME_SAMPLING = FrameSampling()


def build_timing_answers(clip_time: str | None, sync_pass: int | None) -> Answers:
    """Return the answers for an option of the `CLIP_TIME_TOPICS` questions, and for the one-based `sync_pass`."""
    answers = dict.fromkeys(CLIP_TIME_TOPICS, clip_time) | {"sync_pass": sync_pass}
    return {topic: str(answer) for topic, answer in answers.items() if answer}
