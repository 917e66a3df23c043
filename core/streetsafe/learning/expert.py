"""The hand-designed expert reward of the paper's section 5.2: a threshold and a reward for each variable.

The paper gives no values. These are this project's defaults, which the planner can edit.
"""

import numpy as np
import pandas as pd

from streetsafe.i18n import gettext_noop
from streetsafe.learning.mlp import TanhNetwork
from streetsafe.learning.reward import RewardFunction
from streetsafe.learning.states import StateThresholds

DEFAULT_EXPERT_TABLE = pd.DataFrame.from_dict(
    {
        "greenery": (0.15, 0.4),
        "sky": (0.30, -0.1),
        "wall": (0.02, -0.3),
        "fence": (0.02, -0.2),
        "sidewalk": (0.02, 0.3),
        "wire": (0.5, -0.2),
        "entropy": (7.2, 0.1),
        "cars": (1.5, 0.2),
        "people": (0.5, 0.2),
        "traffic_lights": (0.5, 0.1),
        "saturation": (0.2, 0.1),
        "buildings": (0.15, 0.1),
    },
    orient="index",
    columns=["threshold", "reward"],
)
"""A photo above `threshold` gets `reward`, and one below it gets its negative."""
MAX_REWARD = 10
MAX_THRESHOLDS = pd.Series({"entropy": 8, "cars": 1000, "people": 1000}).reindex(
    DEFAULT_EXPERT_TABLE.index, fill_value=1
)
"""Entropy is in bits, over 256 grey levels. All variables except entropy and the two counts range from 0 to 1."""
_CHENG_CITATION = gettext_noop("None. Cheng et al. (2017) is cited only for the variable.")
SIGN_SOURCES = dict.fromkeys(DEFAULT_EXPERT_TABLE.index, gettext_noop("None. This sign is our own guess.")) | {
    "greenery": _CHENG_CITATION,
    "entropy": _CHENG_CITATION,
    "saturation": _CHENG_CITATION,
    "traffic_lights": gettext_noop("None. Zhou et al. (2021) is cited only for the variable."),
    "wire": gettext_noop("Zhou et al. (2021), on crime: the paper's section 3.3."),
}
"""The source that the paper cites for the sign of each default reward."""


def build_expert_reward(table: pd.DataFrame, variable_names: list[str]) -> RewardFunction:
    """Return `table` as a linear reward on its own thresholds, with the interface of a recovered reward."""
    rows = table.reindex(variable_names, fill_value=0.0)
    placeholders = [1.0] * len(variable_names)
    thresholds = StateThresholds(
        variable_names, rows["threshold"].tolist(), placeholders, (rows["reward"] >= 0).tolist(), placeholders
    )
    # An input of +1 is the less safe side.
    weights = np.outer([-0.5, 0.5], rows["reward"].abs())
    return RewardFunction("paper", thresholds, TanhNetwork([(weights, np.zeros(2))]), np.zeros(len(variable_names)))
