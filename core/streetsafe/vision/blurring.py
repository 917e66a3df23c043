"""Privacy blurring (anonymisation) of the faces and number plates in a view.

The detectors miss small, rotated or occluded objects, so segmented regions are blurred too: people strongly, and
vehicles just enough to make small text illegible. Detections in those regions have a lower score threshold.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from PIL import Image, ImageFilter
from scipy import ndimage

from streetsafe.arrays import BoolArray, FloatArray
from streetsafe.photo_features import SEGMENTATION_CLASSES, SegmentationMask
from streetsafe.vision.faces_and_plates import Detections, detect_faces, detect_plates

BLUR_VERSION = 4
"""Increment when the blurring changes, to invalidate cached images."""
PERSON_CLASS_IDS = [SEGMENTATION_CLASSES.index(name) for name in ("person", "rider")]
VEHICLE_CLASS_IDS = [
    SEGMENTATION_CLASSES.index(name) for name in ("car", "truck", "bus", "train", "motorcycle", "bicycle")
]
LARGE_BOX_FRACTION = 1 / 10
"""A detection is large if its longer side exceeds this fraction of the view's longer side."""
BOX_MARGIN_FRACTION = 0.15
"""Each side of a detection is padded by this fraction of its size."""
DETECTION_BLUR_FRACTION = 1 / 4
"""Standard deviation of the Gaussian blur, as a fraction of a detection's shorter side."""
PERSON_BLUR_FRACTION = 1 / 30
"""Standard deviation of the Gaussian blur, as a fraction of a person's height."""
VEHICLE_BLUR_FRACTION = 1 / 320
"""Standard deviation as a fraction of the view's longer side. It is also the minimum for every other blur."""

PixelBox = tuple[int, int, int, int]
_OUTWARD_SIGNS = np.array([-1, -1, 1, 1])


class _DetectionThresholds(NamedTuple):
    """Minimum scores for small and large detections, on a person or vehicle and on the background."""

    small: float
    large: float
    small_background: float
    large_background: float


_FACE_THRESHOLDS = _DetectionThresholds(0.1, 0.25, 0.4, 0.6)
_PLATE_THRESHOLDS = _DetectionThresholds(0.02, 0.25, 0.4, 0.85)
"""Railings and blue road signs resemble large plates, and reach scores of about 0.8."""


def _select_dilated_region(mask: SegmentationMask, class_ids: list[int]) -> BoolArray:
    """Return the cells of `mask` in `class_ids`, dilated by one cell because segmentation boundaries are coarse."""
    return ndimage.binary_dilation(np.isin(mask, class_ids), np.ones((3, 3)))


def _resize_region(region: BoolArray, size: tuple[int, int]) -> Image.Image:
    return Image.fromarray(region).convert("L").resize(size, Image.Resampling.BILINEAR)


def _clip_box(corners: FloatArray, view: Image.Image) -> PixelBox:
    left, top, right, bottom = np.clip(corners, 0, view.size * 2)
    return int(left), int(top), math.ceil(right), math.ceil(bottom)


def _filter_detections(
    detections: Detections, foreground_mask: Image.Image, thresholds: _DetectionThresholds
) -> list[PixelBox]:
    """Return the padded boxes of the `detections` that pass `thresholds`.

    `foreground_mask` marks people and vehicles.
    """
    boxes = []
    for corners, score in zip(detections.boxes, detections.scores, strict=True):
        size = corners[2:] - corners[:2]
        is_large = size.max() > LARGE_BOX_FRACTION * max(foreground_mask.size)
        mask_crop = np.asarray(foreground_mask.crop(_clip_box(corners, foreground_mask)))
        if not mask_crop.size:
            continue
        if mask_crop.mean() > 127:
            threshold = thresholds.large if is_large else thresholds.small
        else:
            threshold = thresholds.large_background if is_large else thresholds.small_background
        if score >= threshold:
            boxes.append(_clip_box(corners + BOX_MARGIN_FRACTION * np.tile(size, 2) * _OUTWARD_SIGNS, foreground_mask))
    return boxes


def _blur_box(
    source: Image.Image, target: Image.Image, box: PixelBox, radius: float, mask: Image.Image | None = None
) -> None:
    """Blur `box` of `source`, including its surrounding pixels, and paste it at the same location in `target`."""
    radius = max(float(radius), VEHICLE_BLUR_FRACTION * max(source.size))
    padded_box = _clip_box(np.add(box, 2 * radius * _OUTWARD_SIGNS), source)
    patch = source.crop(padded_box).filter(ImageFilter.GaussianBlur(radius))
    target.paste(patch.crop(np.subtract(box, padded_box[:2] * 2).tolist()), box, mask and mask.crop(box))


def _get_shorter_side(box: PixelBox) -> int:
    return min(box[2] - box[0], box[3] - box[1])


def _detect_private_boxes(view: Image.Image, foreground_mask: Image.Image) -> list[PixelBox]:
    faces = detect_faces(view, _FACE_THRESHOLDS.small)
    plates = detect_plates(view, _PLATE_THRESHOLDS.small)
    return [
        *_filter_detections(faces, foreground_mask, _FACE_THRESHOLDS),
        *_filter_detections(plates, foreground_mask, _PLATE_THRESHOLDS),
    ]


def _blur_detections(image: Image.Image, boxes: list[PixelBox]) -> Image.Image:
    result = image.copy()
    # Where detections overlap, the strongest blur is applied last.
    for box in sorted(boxes, key=_get_shorter_side):
        _blur_box(image, result, box, DETECTION_BLUR_FRACTION * _get_shorter_side(box))
    return result


def anonymise_view(view: Image.Image, mask: SegmentationMask) -> Image.Image:
    """Return a copy of the RGB `view` with faces and number plates blurred. `mask` is its segmentation mask."""
    person_region = _select_dilated_region(mask, PERSON_CLASS_IDS)
    vehicle_region = _select_dilated_region(mask, VEHICLE_CLASS_IDS)
    foreground_mask = _resize_region(person_region | vehicle_region, view.size)
    result = view.copy()
    foreground_box = foreground_mask.getbbox()
    if foreground_box:
        _blur_box(view, result, foreground_box, 0, foreground_mask)
    person_mask = _resize_region(person_region, view.size)
    cell_size = np.divide(view.size, mask.shape[::-1])
    for rows, columns in ndimage.find_objects(ndimage.label(person_region)[0]):
        corners = np.add([columns.start, rows.start, columns.stop, rows.stop], _OUTWARD_SIGNS) * np.tile(cell_size, 2)
        _blur_box(
            result, result, _clip_box(corners, view), PERSON_BLUR_FRACTION * (corners[3] - corners[1]), person_mask
        )
    return _blur_detections(result, _detect_private_boxes(view, foreground_mask))


def _join_halves(left: Image.Image, right: Image.Image) -> Image.Image:
    """Return the right half of `left` beside the left half of `right`. Both have the same size."""
    joined = left.copy()
    half_width = left.width // 2
    joined.paste(left, (half_width - left.width, 0))
    joined.paste(right, (half_width, 0))
    return joined


def anonymise_views(views: Sequence[Image.Image], masks: Sequence[SegmentationMask]) -> list[Image.Image]:
    """Return `anonymise_view` of each of a photo's `views`, also blurring what the seam between two views splits.

    The detectors miss half a face, so they also run on each seam of a panorama, with the halves joined.
    """
    results = list(map(anonymise_view, views, masks, strict=True))
    if len(views) == 1:
        return results
    foreground_masks = [
        _resize_region(_select_dilated_region(mask, PERSON_CLASS_IDS + VEHICLE_CLASS_IDS), view.size)
        for view, mask in zip(views, masks, strict=True)
    ]
    for right in range(len(views)):
        left = right - 1
        seam_mask = _join_halves(foreground_masks[left], foreground_masks[right])
        boxes = _detect_private_boxes(_join_halves(views[left], views[right]), seam_mask)
        seam = _blur_detections(_join_halves(results[left], results[right]), boxes)
        half_width = seam.width // 2
        results[left].paste(seam, (seam.width - half_width, 0))
        results[right].paste(seam, (-half_width, 0))
    return results


MIN_BLUR_SIDE_PIXELS = 360
"""Smaller images are blurred at this size and then downscaled, as detector recall is too low below it."""
