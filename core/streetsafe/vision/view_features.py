"""Extracts the features of one segmented view: class shares, entropy, saturation and object counts."""

import numpy as np
from PIL import Image, ImageStat
from scipy import ndimage

from streetsafe.arrays import FloatArray
from streetsafe.photo_features import FEATURE_NAMES, SEGMENTATION_CLASSES, SegmentationMask, compute_class_shares

TONE_IMAGE_SIZE = (160, 120)
"""Entropy and saturation are computed at this size, so that they do not depend on camera resolution."""
MIN_CAR_SHARE = 0.001
MIN_PERSON_SHARE = 0.0004


def count_regions(mask: SegmentationMask, class_name: str, min_share: float) -> int:
    """Count the connected regions of a class that cover at least `min_share`. Touching objects merge."""
    regions, _ = ndimage.label(mask == SEGMENTATION_CLASSES.index(class_name))
    return int((np.bincount(regions.ravel())[1:] >= min_share * mask.size).sum())


def extract_features(view: Image.Image, mask: SegmentationMask, cropped_fraction: float = 0) -> FloatArray:
    """Return the values of `FEATURE_NAMES`. Entropy is Shannon's, in bits, of the 256-level grey histogram.

    `cropped_fraction` is the fraction of the photo's height that was cropped to remove a dashboard or bonnet. It counts
    as road. Otherwise the crop would inflate every other class share, including greenery.
    """
    shares = compute_class_shares(mask) * (1 - cropped_fraction)
    shares[SEGMENTATION_CLASSES.index("road")] += cropped_fraction
    thumbnail = view.resize(TONE_IMAGE_SIZE, Image.Resampling.BILINEAR)
    features = {
        **dict(zip(SEGMENTATION_CLASSES, shares.tolist(), strict=True)),
        "entropy": thumbnail.convert("L").entropy(),
        "saturation": ImageStat.Stat(thumbnail.convert("HSV")).mean[1] / 255,
        "cars": count_regions(mask, "car", MIN_CAR_SHARE / (1 - cropped_fraction)),
        "people": count_regions(mask, "person", MIN_PERSON_SHARE / (1 - cropped_fraction)),
    }
    return np.array([features[name] for name in FEATURE_NAMES])
