"""Detection and cropping of letterbox bars and of black or white padding."""

from typing import NamedTuple

import numpy as np
from PIL import Image

from streetsafe.arrays import BoolArray, FloatArray

MAX_BLACK_LEVEL = 16
"""Maximum grey level of a letterbox bar, allowing for JPEG noise."""
NOISE_TOLERANCE = 6
RINGING_PIXELS = 8
"""Width of the JPEG ringing artefacts beside an edge."""
MIN_MARGIN_FRACTION = 0.015
MAX_MARGIN_FRACTION = 0.6


def _get_border_pixels(image: Image.Image, side: int) -> FloatArray:
    """Return the grey levels on `side` (0 to 3: left, top, right, bottom). They rule out margins in most images."""
    width, height = image.size
    boxes = (0, 0, 1, height), (0, 0, width, 1), (width - 1, 0, width, height), (0, height - 1, width, height)
    return np.asarray(image.crop(boxes[side]).convert("L"), np.float32)


def _find_content_range(is_black: BoolArray) -> tuple[int, int]:
    """Return the index range between two bars of similar depth. A single dark side may be a night sky."""
    leading_count = int(is_black.argmin())
    trailing_count = int(is_black[::-1].argmin())
    is_symmetric = (
        min(leading_count, trailing_count) > 0 and abs(leading_count - trailing_count) <= 0.03 * len(is_black) + 1
    )
    return (leading_count, len(is_black) - trailing_count) if is_symmetric else (0, len(is_black))


def crop_letterbox(image: Image.Image) -> Image.Image:
    """Return `image` without black bars on two opposite sides, if it has any."""
    if all((_get_border_pixels(image, side) > MAX_BLACK_LEVEL).mean() >= 0.02 for side in (0, 1)):
        return image
    non_black_mask = np.asarray(image.convert("L")) > MAX_BLACK_LEVEL
    (top, bottom), (left, right) = (_find_content_range(non_black_mask.mean(axis) < 0.02) for axis in (1, 0))
    return image.crop((left, top, right, bottom))


class _ImageMargin(NamedTuple):
    depth: int = 0
    is_sharp: bool = False
    """Padding ends in a straight edge, and a sky does not."""


def _detect_margin(image: Image.Image, side: int, level: int) -> _ImageMargin:
    """Return the margin of uniform grey `level` on `side` of `image`."""
    if np.abs(_get_border_pixels(image, side) - level).mean() > NOISE_TOLERANCE / 2:
        return _ImageMargin()
    grey = np.asarray(image.convert("L"), np.float32)
    distance = np.abs((grey.T, grey, grey.T[::-1], grey[::-1])[side] - level)
    uniform_depth = int(((distance > NOISE_TOLERANCE).mean(axis=1) < 0.01).argmin())
    if (
        uniform_depth == 0
        or not MIN_MARGIN_FRACTION < (uniform_depth + RINGING_PIXELS / 2) / len(distance) < MAX_MARGIN_FRACTION
    ):
        return _ImageMargin()
    # Exclude the columns that are padding of an adjacent side.
    boundary_strip = distance[
        uniform_depth : uniform_depth + RINGING_PIXELS + 4, (distance > 2 * NOISE_TOLERANCE).mean(axis=0) > 0.05
    ]
    content_fractions = (boundary_strip > 2 * NOISE_TOLERANCE).mean(axis=1) if boundary_strip.size else np.zeros(1)
    edge_index = int((content_fractions > 0.6).argmax())
    if content_fractions[edge_index] <= 0.6 or (edge_index >= 2 and content_fractions[edge_index - 2] >= 0.15):
        return _ImageMargin(uniform_depth)
    is_blended = boundary_strip[edge_index].mean() < 0.9 * boundary_strip[edge_index : edge_index + 3].mean()
    return _ImageMargin(uniform_depth + edge_index + int(is_blended), is_sharp=True)


def crop_padding(image: Image.Image) -> Image.Image:
    """Return `image` without black or white padding on any side."""
    black_margins, white_margins = ([_detect_margin(image, side, level) for side in range(4)] for level in (0, 255))
    # One sharp edge is sufficient evidence of padding: a dark car or a shadow may hide the others.
    is_padded = any(margin.is_sharp for margin in black_margins)
    depths = np.array([margin.depth * margin.is_sharp for margin in white_margins])
    if np.count_nonzero(depths) == 1:
        depths[1] = 0  # A white sky can end at a straight roof.
    left, top, right, bottom = (depths + [margin.depth * is_padded for margin in black_margins]).tolist()
    if not 0 < max((left + right) / image.width, (top + bottom) / image.height) < 0.8:
        return image
    cropped_image = image.crop((left, top, image.width - right, image.height - bottom))
    is_document = depths.any() and np.median(np.asarray(cropped_image.convert("L"))) >= 255 - NOISE_TOLERANCE
    return image if is_document else cropped_image
