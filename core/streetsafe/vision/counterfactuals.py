"""Counterfactual features: simulates the effect of fixing a defect on a photo's class shares.

The shares still sum to one, and poles and cars never change.
"""

from collections.abc import Mapping
from dataclasses import dataclass

import pandas as pd

from streetsafe.vision.variables import derive_variables


@dataclass(frozen=True)
class ClassShareTransfer:
    variable: str
    source_classes: tuple[str, ...]
    target_class: str
    added_condition: str | None = None
    """The condition that accompanies an increase of `variable`. If None, the transfer decreases `variable`."""


SHARE_TRANSFERS = {
    "little_greenery": ClassShareTransfer("greenery", ("sky", "building"), "vegetation", added_condition="trees"),
    "no_footway": ClassShareTransfer("sidewalk", ("road",), "sidewalk", added_condition="footway"),
    "blank_wall": ClassShareTransfer("wall", ("wall",), "building"),
}
"""Keyed by defect. No two change the same variable, so no pixel is counted twice. Other defects change none."""
MAX_TRANSFER_FRACTION = 0.5
"""Maximum fraction of the source classes that an increase replaces, so that some road and sky remain."""
MEAN_OVERSHOOT = 0.01
"""A fixed variable passes its mean by this fraction of the mean, because the B-VCB bit flips at the mean."""


def simulate_fix(features: pd.DataFrame, defect: str, means: Mapping[str, float]) -> pd.DataFrame:
    """Return `features` with the variable of `defect` improved to its training mean in `means`."""
    transfer = SHARE_TRANSFERS.get(defect)
    if transfer is None or transfer.variable not in means:
        return features
    fixed_features = features.astype(float)
    source_shares = fixed_features[list(transfer.source_classes)]
    available_shares = source_shares.sum(axis=1)
    current_values = derive_variables(fixed_features, [transfer.variable])[transfer.variable]
    mean = means[transfer.variable]
    if transfer.added_condition:
        transferred_shares = (mean * (1 + MEAN_OVERSHOOT) - current_values).clip(
            0, MAX_TRANSFER_FRACTION * available_shares
        )
    else:
        transferred_shares = (current_values - mean * (1 - MEAN_OVERSHOOT)).clip(lower=0)
    fixed_features[list(transfer.source_classes)] = source_shares.mul(
        1 - (transferred_shares / available_shares).fillna(0), axis=0
    )
    fixed_features[transfer.target_class] += transferred_shares
    return fixed_features
