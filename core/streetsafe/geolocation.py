"""The capture position of a photo, and the conversion between degrees and metres."""

from dataclasses import dataclass

METRES_PER_DEGREE = 111_200
"""Along a meridian, to within 0.6%. Changing it would change every study's spatial blocks and folds."""


@dataclass(frozen=True)
class CaptureMetadata:
    """The position, heading and capture time of a photo. Unknown values are None."""

    lat: float | None = None
    lon: float | None = None
    heading: float | None = None
    taken: str | None = None
    """ISO 8601, at the available precision."""
