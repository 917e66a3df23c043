"""The progress callback of long-running workflows."""

from collections.abc import Callable
from typing import NamedTuple


class ProgressUpdate(NamedTuple):
    """The progress of a long workflow: `done` of `total` items in `stage`."""

    stage: str
    done: int
    total: int
    value: float | None = None
    """A point on this stage's training curve."""


ProgressCallback = Callable[[ProgressUpdate], None]
"""Receives each `ProgressUpdate`. It may raise to cancel the workflow."""


def ignore_progress(_update: ProgressUpdate) -> None:
    """The no-op `ProgressCallback`."""
