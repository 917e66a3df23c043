from itertools import permutations

import numpy as np
import pandas as pd
import pytest

from streetsafe.learning import attribution, expert
from streetsafe.learning.datasets import FeatureSet
from streetsafe.learning.fitting import fit_reward
from streetsafe.learning.training_config import TrainingConfig
from streetsafe.vision.variables import PAPER_VARIABLES, VARIABLES
from tests.support import synthetic_photos


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["paper", "refined"])
@pytest.mark.parametrize("names", [PAPER_VARIABLES, VARIABLES])
def test_contributions_sum_to_log_odds_and_masked_variable_is_zero(kind, names):
    examples = synthetic_photos.generate_examples(300, embedding_weight=1)
    reward, feature_set = (
        fit_reward(examples, TrainingConfig(list(names), kind)),
        examples.feature_set.select_rows(pd.RangeIndex(9)),
    )
    for masked in ([], ["greenery", "cues"]):
        contributions = attribution.compute_contributions(reward, feature_set, masked)
        np.testing.assert_allclose(
            contributions.sum(axis=1) + attribution.compute_baseline(reward), reward.compute_margin(feature_set, masked)
        )
    np.testing.assert_allclose(contributions["greenery"], 0, atol=1e-9)


@pytest.mark.slow
def test_contributions_equal_shapley_values():
    names, examples = ["greenery", "wall", "sky"], synthetic_photos.generate_examples(200)
    reward, feature_set = (
        fit_reward(examples, TrainingConfig(names)),
        FeatureSet(examples.feature_set.variables.head(1)),
    )
    gains = [
        reward.compute_margin(feature_set, order[order.index("wall") + 1 :])
        - reward.compute_margin(feature_set, order[order.index("wall") :])
        for order in permutations(names)
    ]
    assert attribution.compute_contributions(reward, feature_set).at[0, "wall"] == pytest.approx(np.mean(gains))


def test_expert_contributions_match_table():
    table = pd.DataFrame({"threshold": [0.2, 0.05], "reward": [0.4, -0.3]}, ["greenery", "wall"])
    feature_set = FeatureSet(pd.DataFrame({"greenery": [0.3, 0.1], "wall": [0.1, 0.1]}))
    contributions = attribution.compute_contributions(
        expert.build_expert_reward(table, ["greenery", "wall"]), feature_set
    )
    np.testing.assert_allclose(contributions, [[0.4, -0.3], [-0.4, -0.3]])
