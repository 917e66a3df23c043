"""The model-labelled photos that train and test the conditions. Their split was fixed before any fitting."""

from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from streetsafe.learning.condition_reward import SCENE_NAMES
from streetsafe.vision.conditions import CONDITIONS

PACKAGE_DIRECTORY = Path(__file__).parent
WUHAN_PREFIX = "plain/wuhan/"
HANGZHOU_PREFIX = "plain/hangzhou/"
MAINLAND_PREFIXES = (WUHAN_PREFIX, HANGZHOU_PREFIX, "plain/baidu/", "plain/ride/")
SIDEWAYS_NAME, *STREET_TYPE_NAMES = SCENE_NAMES


@dataclass(frozen=True)
class ConditionLabels:
    """Both fields are indexed by the photo's path relative to the photo directory."""

    targets: pd.DataFrame
    """One column per condition and per name in `SCENE_NAMES`: 1, 0, or NaN where the photo is ambiguous."""
    groups: pd.Series
    """The source and location. No group has photos in two splits or in two folds."""

    @property
    def photos(self) -> pd.Index:
        return self.targets.index


def read_condition_labels(split: str) -> ConditionLabels:
    """Return the labels of `split`, "train" or "test"."""
    table = pd.read_csv(PACKAGE_DIRECTORY / "labels.csv", index_col="photo")
    table = table[table["split"] == split]
    is_sideways = table["view"].map({"along": 0, "sideways": 1}).rename(SIDEWAYS_NAME)
    street_types = pd.get_dummies(table["street_type"].dropna(), prefix="type")[STREET_TYPE_NAMES]
    targets = table[list(CONDITIONS)].join([is_sideways, street_types]).astype(float)
    return ConditionLabels(targets, table["group"])


def read_held_out_photos() -> set[str]:
    """Return the photos that are excluded from distillation, apart from sources that it never uses."""
    return set((PACKAGE_DIRECTORY / "held-out.txt").read_text(encoding="utf-8").split())
