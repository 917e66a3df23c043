"""Cropping of a photo to its street, so that a thumbnail is not mostly sky."""

import numpy as np
from PIL import Image

from streetsafe.photo_features import SEGMENTATION_CLASSES, SegmentationMask

MAX_ZOOM = 2.5
MAX_SKY_SHARE = 0.3
_ZOOM_STEP_COUNT = 16


def compute_street_zoom(mask: SegmentationMask) -> float:
    """Return the smallest zoom, up to `MAX_ZOOM`, at which `crop_to_street` keeps at most `MAX_SKY_SHARE` of sky."""
    is_sky = Image.fromarray(mask == SEGMENTATION_CLASSES.index("sky"))
    zooms = np.linspace(1, MAX_ZOOM, _ZOOM_STEP_COUNT).tolist()
    return next((zoom for zoom in zooms if np.asarray(crop_to_street(is_sky, zoom)).mean() <= MAX_SKY_SHARE), MAX_ZOOM)


def crop_to_street(image: Image.Image, zoom: float) -> Image.Image:
    """Return the bottom centre of `image`, with each side divided by `zoom`."""
    width, height = round(image.width / zoom), round(image.height / zoom)
    left = (image.width - width) // 2
    return image.crop((left, image.height - height, left + width, image.height))
