import numpy as np
import pytest

from streetsafe.photo_features import SEGMENTATION_CLASSES
from training.quality import compute_share_errors


def test_unlabelled_pixels_affect_only_whole_image_error():
    sky, road = SEGMENTATION_CLASSES.index("sky"), SEGMENTATION_CLASSES.index("road")
    label_masks = [np.array([[sky, 255, road, road]], np.uint8), np.array([[sky, sky, 255, road]], np.uint8)]
    errors = compute_share_errors(
        label_masks, [np.where(label_mask == 255, sky, label_mask) for label_mask in label_masks]
    )
    assert errors.loc["sky"].tolist() == pytest.approx([0.375, 0.25, 1, 0])
