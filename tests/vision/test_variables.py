import numpy as np
import pandas as pd
import pytest
from PIL import Image

from streetsafe.photo_features import FEATURE_NAMES, SEGMENTATION_CLASSES
from streetsafe.vision.variables import derive_variables
from streetsafe.vision.view_features import extract_features


def test_variables_match_synthetic_mask():
    mask = np.full((100, 100), SEGMENTATION_CLASSES.index("road"), np.uint8)
    mask[:20], mask[20:30], mask[30:35] = (
        SEGMENTATION_CLASSES.index(name) for name in ("sky", "vegetation", "terrain")
    )
    mask[50:60, :10] = mask[50:60, 20:30] = mask[90, 90] = SEGMENTATION_CLASSES.index("car")
    mask[35:100, 99] = SEGMENTATION_CLASSES.index("pole")
    two_tone_image = Image.fromarray(np.repeat([[0] * 80 + [255] * 80], 120, axis=0).astype(np.uint8)).convert("RGB")
    variables = derive_variables(pd.DataFrame([extract_features(two_tone_image, mask)], columns=FEATURE_NAMES)).iloc[0]
    expected = {"sky": 0.2, "greenery": 0.15, "cars": 2, "wire": 1, "entropy": 1}
    assert variables[list(expected)].to_dict() == pytest.approx(expected)
