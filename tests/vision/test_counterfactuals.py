import numpy as np
import pandas as pd
import pytest

from streetsafe.photo_features import SEGMENTATION_CLASSES
from streetsafe.planning.problem_types import PROBLEM_TYPES
from streetsafe.vision.counterfactuals import simulate_fix
from streetsafe.vision.variables import derive_variables
from tests.support import synthetic_photos

FEATURES = synthetic_photos.generate_features(50, np.random.default_rng(0))
MEANS = {"greenery": 0.2, "sidewalk": 0.05, "wall": 0.01}


@pytest.mark.parametrize("defect", PROBLEM_TYPES)
def test_repair_keeps_shares_valid_and_preserves_poles_and_cars(defect):
    repaired_features = simulate_fix(FEATURES, defect, MEANS)
    assert (repaired_features >= 0).all(axis=None)
    np.testing.assert_allclose(repaired_features[list(SEGMENTATION_CLASSES)].sum(axis=1), 1)
    pd.testing.assert_frame_equal(
        repaired_features[["pole", "car", "cars"]], FEATURES[["pole", "car", "cars"]], check_dtype=False
    )


def test_greenery_repair_clips_to_just_above_mean():
    greenery = derive_variables(simulate_fix(FEATURES, "little_greenery", MEANS))["greenery"]
    np.testing.assert_allclose(greenery, derive_variables(FEATURES)["greenery"].clip(lower=0.202), atol=0.02)
