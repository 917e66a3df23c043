from dataclasses import replace

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from streetsafe.learning.fitting import fit_reward
from streetsafe.learning.training_config import TrainingConfig
from streetsafe.vision.variables import PAPER_VARIABLES
from tests.support import synthetic_photos

pytestmark = pytest.mark.slow

RECIPE = TrainingConfig(list(PAPER_VARIABLES))


def compute_auc(reward, examples):
    return roc_auc_score(examples.labels, reward.compute_margin(examples.feature_set))


def test_refined_model_recovers_embedding_signal():
    train, test = (
        synthetic_photos.generate_examples(600, 0, embedding_weight=2),
        synthetic_photos.generate_examples(1500, 1, embedding_weight=2),
    )
    reward = fit_reward(train, RECIPE)
    assert np.abs(reward.embedding_term.weights).argmax() == 0
    assert compute_auc(reward, test) > compute_auc(fit_reward(train, replace(RECIPE, kind="paper")), test) + 0.1


def test_scores_are_robust_to_low_variance_embedding_shift():
    train = synthetic_photos.generate_examples(3000, 0, embedding_weight=1)
    embeddings = train.feature_set.embeddings
    embeddings[1] = 0.1 * (embeddings[1] + train.safe_probabilities)
    reward = fit_reward(train, RECIPE)
    shifted_features = replace(train.feature_set, embeddings=embeddings + np.eye(16)[1])
    assert np.abs(reward.compute_margin(shifted_features) - reward.compute_margin(train.feature_set)).max() < 0.3
    assert reward.embedding_term.weights[0] > 0.6


def test_warm_start_helps_small_sample_and_is_overridden_by_large_sample():
    initial_reward, test = (
        fit_reward(synthetic_photos.generate_examples(3000, 0, embedding_weight=1), RECIPE),
        synthetic_photos.generate_examples(1500, 1, embedding_weight=1),
    )
    small_sample = synthetic_photos.generate_examples(40, 2, embedding_weight=1)
    assert compute_auc(fit_reward(small_sample, RECIPE, initial_reward), test) > max(
        compute_auc(fit_reward(small_sample, RECIPE), test), compute_auc(initial_reward, test) - 0.02
    )
    large_sample = synthetic_photos.generate_examples(400, 3, embedding_weight=1)
    assert (
        compute_auc(
            fit_reward(
                replace(large_sample, safe_probabilities=1 - large_sample.safe_probabilities), RECIPE, initial_reward
            ),
            test,
        )
        < 0.2
    )
