import numpy as np
import pytest
from PIL import Image

from streetsafe.photo_features import SEGMENTATION_CLASSES
from streetsafe.plotting.street_crop import MAX_ZOOM, compute_street_zoom, crop_to_street


@pytest.mark.parametrize(("sky_row_count", "expected_zoom"), [(0, 1), (30, 1), (65, 2), (100, MAX_ZOOM)])
def test_zoom_is_smallest_that_limits_sky(sky_row_count, expected_zoom):
    mask = np.full((100, 160), SEGMENTATION_CLASSES.index("road"), np.uint8)
    mask[:sky_row_count] = SEGMENTATION_CLASSES.index("sky")
    assert compute_street_zoom(mask) == pytest.approx(expected_zoom)


def test_crop_keeps_bottom_centre():
    pixels = np.arange(32, dtype=np.uint8).reshape(4, 8)
    assert np.array_equal(crop_to_street(Image.fromarray(pixels), 2), pixels[2:, 2:6])
