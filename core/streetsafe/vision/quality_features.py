"""Feature extraction for the photo quality classifiers, from one segmented view."""

from typing import NamedTuple

import numpy as np
from PIL import Image

from streetsafe.arrays import FloatArray
from streetsafe.photo_features import SEGMENTATION_CLASSES, SegmentationMask

THUMBNAIL_SIZE = (96, 72)
BAND_COUNT = 22
BAND_HEIGHT_FRACTION = 2 / THUMBNAIL_SIZE[1]
"""The bottom of a view is divided into `BAND_COUNT` horizontal bands, each this fraction of its height."""
_CLASS_GROUPS = (
    ("road",), ("sidewalk", "terrain"), ("building",), ("wall", "fence"), ("vegetation",), ("sky",),
    ("car", "truck", "bus", "train"), ("person", "rider", "motorcycle", "bicycle"),
)  # fmt: skip
_GROUP_MEMBERSHIP = np.array([[name in group for group in _CLASS_GROUPS] for name in SEGMENTATION_CLASSES], np.float32)


class SegmentedView(NamedTuple):
    """A view's thumbnail, with the mask and patch embeddings from the bundled segmenter."""

    thumbnail: Image.Image
    """The view resized to `THUMBNAIL_SIZE`."""
    mask: SegmentationMask
    patches: FloatArray


def create_thumbnail(view: Image.Image) -> Image.Image:
    """Return `view` resized to `THUMBNAIL_SIZE`."""
    return view.resize(THUMBNAIL_SIZE, Image.Resampling.BOX)


def _compute_pooling_weights(length: int, starts: FloatArray, width: float) -> FloatArray:
    """Return average-pooling weights, (spans, length). `starts` and `width` are fractions of `length`."""
    edges = np.arange(length + 1) / length
    overlaps = np.diff(np.clip(edges, starts[:, None], starts[:, None] + width), axis=1)
    return (overlaps / width).astype(np.float32)


def _pool_to_grid(cells: FloatArray, rows: int, columns: int) -> FloatArray:
    """Average-pool `cells`, (h, w, d), to (rows, columns, d)."""
    height, width, depth = cells.shape
    row_means = _compute_pooling_weights(height, np.arange(rows) / rows, 1 / rows) @ cells.reshape(height, -1)
    return _compute_pooling_weights(width, np.arange(columns) / columns, 1 / columns) @ row_means.reshape(
        rows, width, depth
    )


def _compute_tone_channels(thumbnail: Image.Image) -> FloatArray:
    """Return (h, w, 6): grey, two colour differences, horizontal and vertical gradients, and a highlight flag."""
    red, green, blue = np.asarray(thumbnail, np.float32).transpose(2, 0, 1) / 255
    grey = (red + green + blue) / 3
    horizontal_gradient, vertical_gradient = (np.abs(grey - np.roll(grey, 1, axis)) for axis in (1, 0))
    horizontal_gradient[:, 0] = vertical_gradient[0] = 0
    return np.dstack(
        [grey, red - green, blue - green, np.sqrt(horizontal_gradient), np.sqrt(vertical_gradient), grey > 0.8]
    )


def extract_view_features(segmented_view: SegmentedView) -> FloatArray:
    """Return one feature vector for the spatial layout and the lighting of `segmented_view`."""
    patches = np.asarray(segmented_view.patches, np.float32)
    grid = _pool_to_grid(patches, 3, 3)
    global_mean = grid.mean((0, 1))
    vertical_contrast = grid[0].mean(0) - grid[2].mean(0)
    horizontal_contrast = grid[:, 0].mean(0) - grid[:, 2].mean(0)
    tones = _compute_tone_channels(segmented_view.thumbnail)
    sorted_thirds = np.sort(tones[..., 0].reshape(3, -1))
    grey_quantiles = sorted_thirds[
        :, (np.array([0.05, 0.25, 0.5, 0.75, 0.9, 0.98]) * sorted_thirds.shape[1]).astype(int)
    ]
    class_shares = _pool_to_grid(_GROUP_MEMBERSHIP[segmented_view.mask[::2, ::2]], 6, 3)
    feature_blocks = (
        global_mean,
        vertical_contrast,
        horizontal_contrast,
        patches[-1].mean(0) - global_mean,
        np.sqrt(class_shares),
        _pool_to_grid(tones, 8, 3),
        grey_quantiles,
    )
    return np.concatenate([block.ravel() for block in feature_blocks])


def extract_band_features(segmented_view: SegmentedView) -> FloatArray:
    """Return `BAND_COUNT` feature rows, from the bottom up, for each band and its neighbouring bands."""
    starts = 1 - BAND_HEIGHT_FRACTION * np.arange(1, BAND_COUNT + 1)

    def pool_bands(cells: FloatArray, offset: float, width: float) -> FloatArray:
        rows = cells.reshape(len(cells), -1)
        return _compute_pooling_weights(len(rows), np.clip(starts + offset, 0, 1 - width), width) @ rows

    patches = np.asarray(segmented_view.patches, np.float32).mean(1)
    class_shares = _pool_to_grid(_GROUP_MEMBERSHIP[segmented_view.mask], len(segmented_view.mask), 3)
    tones = _pool_to_grid(_compute_tone_channels(segmented_view.thumbnail), THUMBNAIL_SIZE[1], 3)
    context_features = [
        pool_bands(cells, step * BAND_HEIGHT_FRACTION, BAND_HEIGHT_FRACTION)
        for cells in (class_shares, tones)
        for step in (-3, -1, 0, 1, 3)
    ]
    bottom_difference = np.abs(pool_bands(tones, 0, BAND_HEIGHT_FRACTION) - pool_bands(tones, 1, BAND_HEIGHT_FRACTION))
    return np.hstack(
        [
            pool_bands(patches, -1.5 * BAND_HEIGHT_FRACTION, 4 * BAND_HEIGHT_FRACTION),
            *context_features,
            bottom_difference,
            starts[:, None],
        ],
        dtype=np.float32,
    )
