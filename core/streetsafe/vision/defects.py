"""Defect detection: problems inferred from the class shares of the segmentation."""

import pandas as pd

from streetsafe.vision.reasons import MIN_OUTDOOR_SKY_SHARE
from streetsafe.vision.variables import derive_variables

# Fractions of the view's pixels. They are constants, so that they mean the same under every model.
MIN_GREENERY_SHARE = 0.08
MIN_BLANK_WALL_SHARE = 0.1
_GREENERY_EXEMPTIONS = ["trees", "planting", "lawn", "tunnel", "flyover", "expressway", "alley"]


def compute_share_defects(features: pd.DataFrame, detected: pd.DataFrame) -> pd.DataFrame:
    """Return `little_greenery` and `blank_wall`: a confidence where a photo's `features` show it, else NaN.

    `detected` has one column per condition of the model, possibly none.
    """
    greenery = derive_variables(features, ["greenery"])["greenery"]
    is_exempt = detected.filter(items=_GREENERY_EXEMPTIONS).any(axis=1)
    lacks_greenery = (greenery < MIN_GREENERY_SHARE) & (features["sky"] >= MIN_OUTDOOR_SKY_SHARE) & ~is_exempt
    return pd.DataFrame(
        {
            "little_greenery": (1 - greenery).where(lacks_greenery),
            "blank_wall": features["wall"].where(features["wall"] >= MIN_BLANK_WALL_SHARE),
        }
    )
