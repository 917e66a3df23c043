"""Image quality checks (blank, underexposed, overexposed, blurred) and brightness correction."""

from typing import NamedTuple

import numpy as np
from PIL import Image

from streetsafe.rejection_reasons import RejectionReason

TOO_DARK_LEVEL = 40
NIGHT_LEVEL = 60
DIM_LEVEL = 150
"""Thresholds on the 99.5th percentile of the grey levels."""
MIN_SHARPNESS = 0.07


def compute_sharpness(grey_image: Image.Image) -> float:
    """Return the 99th percentile of absolute second differences at 192 × 144, normalised by the standard deviation."""
    pixels = np.asarray(grey_image.resize((192, 144), Image.Resampling.BILINEAR), np.int16)
    edges = np.concatenate([np.abs(np.diff(pixels, 2, axis)).ravel() for axis in (0, 1)])
    return float(np.searchsorted(np.bincount(edges).cumsum(), 0.99 * len(edges)) / (pixels.std() + 1e-6) / 4)


class QualityAssessment(NamedTuple):
    highlight_level: int
    """The 99.5th percentile of the grey levels."""
    rejection_reason: RejectionReason | None


def assess_quality(image: Image.Image) -> QualityAssessment:
    """Return the highlight level of `image` and its rejection reason, if any."""
    grey_image = image.convert("L")
    histogram = np.array(grey_image.histogram()) / (image.width * image.height)
    shadow_level, highlight_level = np.searchsorted(histogram.cumsum(), [0.005, 0.995]).tolist()
    if highlight_level - shadow_level < 12:
        return QualityAssessment(highlight_level, RejectionReason.BLANK)
    if highlight_level < TOO_DARK_LEVEL:
        return QualityAssessment(highlight_level, RejectionReason.TOO_DARK)
    if histogram[232:].sum() > 0.8:
        return QualityAssessment(highlight_level, RejectionReason.OVEREXPOSED)
    return QualityAssessment(
        highlight_level, RejectionReason.BLURRED if compute_sharpness(grey_image) < MIN_SHARPNESS else None
    )


def brighten_image(image: Image.Image, highlight_level: int) -> Image.Image:
    """Scale the levels of `image` linearly so that `highlight_level` maps to `DIM_LEVEL`."""
    return image.point(lambda level: min(255, round(level * DIM_LEVEL / max(1, highlight_level))))
