import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import torch
from scipy.special import expit
from sklearn.metrics import roc_auc_score

from streetsafe import settings
from streetsafe.errors import InputError
from streetsafe.learning import attribution
from streetsafe.learning.condition_reward import SCENE_NAMES, ConditionClassifier, ConditionReward
from streetsafe.learning.datasets import FeatureSet, LabelledDataset
from streetsafe.learning.fitting import fit_replica, fit_reward
from streetsafe.learning.mlp import SAFE, TanhNetwork
from streetsafe.learning.model import CARD_FILE, WEIGHTS_FILE, deserialise_model, load_model, serialise_model
from streetsafe.learning.reward import EmbeddingLinearTerm, RewardFunction
from streetsafe.learning.states import fit_thresholds
from streetsafe.learning.training_config import TrainingConfig
from streetsafe.storage.examples import read_wuhan_features
from streetsafe.vision.variables import derive_variables

VARIABLES, CONDITIONS = ["greenery", "wall"], ["hoarding", "shops"]
RECIPE = TrainingConfig(VARIABLES)
EMBEDDING_WIDTH = 8
READOUT = ConditionClassifier(CONDITIONS, 12 * np.eye(EMBEDDING_WIDTH, 2), np.full(2, -6.0), np.array([0.5, 0.9]))
PRIOR_REWARDS = np.array([-1.0, 1.0])
PAPER_MODEL_DIRECTORY = settings.BUNDLE_DIRECTORY / "models" / "paper"


@pytest.fixture(autouse=True)
def single_torch_thread():
    torch.set_num_threads(1)


def make_examples(count, true_rewards=PRIOR_REWARDS, seed=0):
    """Return `count` examples with a positive greenery effect and the condition rewards `true_rewards`."""
    rng = np.random.default_rng(seed)
    variables = pd.DataFrame(rng.normal(size=(count, 2)), columns=VARIABLES)
    embeddings = pd.DataFrame(rng.normal(size=(count, EMBEDDING_WIDTH)))
    margin = variables["greenery"] + (READOUT.compute_intensities(embeddings.to_numpy()) - 0.33) @ true_rewards
    safe = pd.Series(rng.random(count) < expit(margin), dtype=float)
    return LabelledDataset(FeatureSet(variables, embeddings), safe, pd.Series(range(count)))


@pytest.fixture
def initial_reward():
    examples = make_examples(200)
    thresholds = fit_thresholds(examples.feature_set.variables, examples.safe_probabilities)
    network = TanhNetwork([(np.array([[0.5, 0], [-0.5, 0]]), np.zeros(2))])
    embedding_term = EmbeddingLinearTerm(0.1 * np.eye(EMBEDDING_WIDTH)[2], np.zeros(EMBEDDING_WIDTH))
    conditions = ConditionReward(READOUT, PRIOR_REWARDS, PRIOR_REWARDS, np.full(2, 0.33))
    return RewardFunction("refined", thresholds, network, np.zeros(2), embedding_term, conditions)


@pytest.fixture
def model(initial_reward):
    paper = load_model(PAPER_MODEL_DIRECTORY)
    card = replace(paper.card, recipe=RECIPE, thresholds=initial_reward.thresholds)
    policy = TanhNetwork([(np.array([[1.0, 0, 1], [-1, 0, -1]]), np.zeros(2))])
    return replace(paper, card=card, reward=initial_reward, policy=policy, out_of_distribution_detector=None)


@pytest.mark.slow
@pytest.mark.parametrize("masked", [[], ["greenery", "hoarding", "cues"]])
def test_contributions_sum_to_log_odds(initial_reward, masked):
    reward, feature_set = fit_reward(make_examples(200), RECIPE, initial_reward), make_examples(9, seed=1).feature_set
    contributions = attribution.compute_contributions(reward, feature_set, masked)
    np.testing.assert_allclose(
        contributions.sum(axis=1) + attribution.compute_baseline(reward), reward.compute_margin(feature_set, masked)
    )


def test_masked_condition_contributes_zero(initial_reward):
    assert not attribution.compute_contributions(initial_reward, make_examples(9).feature_set, ["hoarding"])[
        "hoarding"
    ].any()


def test_agent_rewards_include_conditions(initial_reward):
    feature_set = make_examples(9).feature_set
    np.testing.assert_allclose(
        2 * initial_reward.compute_rewards(initial_reward.build_observations(feature_set))[:, SAFE],
        initial_reward.compute_margin(feature_set),
    )


@pytest.mark.slow
def test_labels_update_condition_rewards(initial_reward):
    hoarding, shops = fit_reward(make_examples(3000, [-2.0, 0.5]), RECIPE, initial_reward).conditions.rewards
    assert hoarding < -1.3
    assert shops < 0.9


@pytest.mark.slow
def test_many_contrary_labels_reverse_rewards(initial_reward):
    reward = fit_reward(make_examples(1500, -2 * PRIOR_REWARDS), RECIPE, initial_reward)
    np.testing.assert_allclose(reward.conditions.rewards, -2 * PRIOR_REWARDS, atol=0.6)
    np.testing.assert_array_equal(reward.conditions.prior_rewards, PRIOR_REWARDS)


@pytest.mark.slow
def test_few_contrary_labels_keep_reward_signs(initial_reward):
    reward = fit_reward(make_examples(30, -PRIOR_REWARDS), RECIPE, initial_reward)
    assert (reward.conditions.rewards * PRIOR_REWARDS > 0).all()


@pytest.mark.slow
def test_prior_share_falls_with_label_count(initial_reward):
    small_sample_shares, large_sample_shares = (
        pd.Series(fit_reward(make_examples(count), RECIPE, initial_reward).prior_shares) for count in (30, 3000)
    )
    assert small_sample_shares.index.tolist() == [*VARIABLES, *CONDITIONS]
    assert small_sample_shares.min() > 0.75
    assert large_sample_shares.max() < 0.35


@pytest.mark.slow
def test_69_wide_roads_labelled_safe_reverse_bundled_reward():
    bundled_model = load_model(PAPER_MODEL_DIRECTORY.with_name("detailed"))
    features, embeddings = read_wuhan_features(bundled_model.card.embedding)
    feature_set = FeatureSet(derive_variables(features), embeddings)
    is_wide_road = bundled_model.detect_conditions(feature_set)["wide_road"]
    is_safe = bundled_model.predict(feature_set)["score"] > np.random.default_rng(0).random(len(features))
    labels = (is_safe | is_wide_road).astype(float).drop(features.index[is_wide_road][69:])
    examples = LabelledDataset(feature_set.select_rows(labels.index), labels, labels.index.to_series())
    conditions = fit_reward(examples, bundled_model.card.recipe, bundled_model.reward).conditions
    index = conditions.names.index("wide_road")
    assert is_wide_road[labels.index].sum() == 69
    assert conditions.prior_rewards[index] < 0
    assert conditions.rewards[index] > 0.5


@pytest.mark.slow
def test_scene_classifier_and_prior_shares_survive_training_and_serialisation(model):
    scene_classifier = ConditionClassifier(SCENE_NAMES, np.eye(EMBEDDING_WIDTH, 5), np.zeros(5), np.full(5, 0.5))
    conditions = replace(model.reward.conditions, scene_classifier=scene_classifier, definitions_version=2)
    reward = fit_reward(make_examples(50), RECIPE, replace(model.reward, conditions=conditions))
    files = serialise_model(replace(model, reward=reward))
    loaded = deserialise_model("m", files[CARD_FILE], files[WEIGHTS_FILE])
    np.testing.assert_array_equal(loaded.scene_classifier.weights, scene_classifier.weights)
    assert loaded.definitions_version == 2
    assert loaded.reward.prior_shares == reward.prior_shares


@pytest.mark.slow
def test_separate_detector_changes_detections_but_not_scores(model):
    detector = ConditionClassifier(["rubble"], np.zeros((EMBEDDING_WIDTH, 1)), np.ones(1), np.full(1, 0.5))
    reward = replace(model.reward, conditions=replace(model.reward.conditions, separate_detector=detector))
    files, feature_set = serialise_model(replace(model, reward=reward)), make_examples(3).feature_set
    loaded = deserialise_model("m", files[CARD_FILE], files[WEIGHTS_FILE])
    assert loaded.detect_conditions(feature_set).to_dict("list") == {"rubble": [True] * 3}
    pd.testing.assert_frame_equal(loaded.predict(feature_set), model.predict(feature_set))
    assert fit_reward(make_examples(50), RECIPE, reward).conditions.detector is detector


@pytest.mark.slow
def test_small_sample_preserves_prior_auc(initial_reward):
    test = make_examples(2000, seed=1)
    refined = fit_reward(make_examples(30), RECIPE, initial_reward)
    initial_auc, refined_auc = (
        roc_auc_score(test.labels, reward.compute_margin(test.feature_set)) for reward in (initial_reward, refined)
    )
    assert refined_auc > initial_auc - 0.01


@pytest.mark.slow
def test_replica_recovers_variable_effects_given_conditions(initial_reward):
    examples = make_examples(600)
    reward = fit_reward(examples, RECIPE, initial_reward)
    replica = fit_replica(examples, RECIPE, reward.thresholds, initial_reward, 0)
    inputs = reward.build_inputs(examples.feature_set)
    assert 0 < np.abs(replica.compute_margin(inputs) - reward.network.compute_margin(inputs)).mean() < 0.2


@pytest.mark.slow
def test_paper_reward_has_no_conditions(initial_reward):
    assert fit_reward(make_examples(100), replace(RECIPE, kind="paper"), initial_reward).conditions is None


def test_missing_embedding_yields_no_conditions(model):
    feature_set = make_examples(3).feature_set
    feature_set = replace(feature_set, embeddings=feature_set.embeddings.drop(index=1))
    assert model.predict_condition_probabilities(feature_set).loc[1].isna().all()
    assert not model.detect_conditions(feature_set).loc[1].any()
    assert not model.reward.compute_condition_terms(feature_set).loc[1].any()


def test_conditions_use_individual_thresholds(model):
    feature_set = FeatureSet(make_examples(1).feature_set.variables, pd.DataFrame(np.full((1, EMBEDDING_WIDTH), 0.6)))
    assert model.detect_conditions(feature_set).iloc[0].to_dict() == {"hoarding": True, "shops": False}


def test_heat_map_mean_equals_photo_log_odds():
    patches = np.random.default_rng(0).normal(size=(4, 5, EMBEDDING_WIDTH))
    np.testing.assert_allclose(
        READOUT.compute_log_odds(patches).mean((0, 1)), READOUT.compute_log_odds(patches.mean((0, 1)))
    )


def test_conditions_survive_serialisation_round_trip(model):
    files, feature_set = serialise_model(model), make_examples(9).feature_set
    loaded = deserialise_model("m", files[CARD_FILE], files[WEIGHTS_FILE])
    pd.testing.assert_frame_equal(loaded.predict(feature_set), model.predict(feature_set))
    pd.testing.assert_frame_equal(loaded.detect_conditions(feature_set), model.detect_conditions(feature_set))


def test_model_card_missing_condition_is_rejected(model):
    files = serialise_model(model)
    with pytest.raises(InputError, match="damaged"):
        deserialise_model("m", files[CARD_FILE].replace(b'"hoarding",', b""), files[WEIGHTS_FILE])


def test_model_without_conditions_is_written_in_current_format():
    model = load_model(PAPER_MODEL_DIRECTORY)
    files = serialise_model(model)
    assert json.loads(files[CARD_FILE])["format"] == 3
    assert deserialise_model("m", files[CARD_FILE], files[WEIGHTS_FILE]).card == model.card
