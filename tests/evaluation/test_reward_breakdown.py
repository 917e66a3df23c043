import numpy as np
import pandas as pd
import pytest

from streetsafe.evaluation import reward_breakdown
from streetsafe.learning.attribution import compute_baseline
from streetsafe.learning.expert import DEFAULT_EXPERT_TABLE, build_expert_reward
from streetsafe.learning.reward import EMBEDDING_TERM_NAME
from streetsafe.storage import registry
from streetsafe.vision.conditions import CONDITIONS
from streetsafe.workflows.results.study_scores import compute_study_results
from tests.support import synthetic_photos


@pytest.fixture(scope="module")
def wuhan_results():
    return compute_study_results(registry.open_study("Wuhan"))


@pytest.fixture(scope="module")
def breakdown_feature_set(wuhan_results):
    return reward_breakdown.decompose_reward(wuhan_results.model.reward, wuhan_results.feature_set)


@pytest.fixture
def masked_terms(wuhan_results):
    return ["greenery", wuhan_results.model.condition_names[0], EMBEDDING_TERM_NAME]


def test_unmasked_scores_match_study_scores(wuhan_results, breakdown_feature_set):
    np.testing.assert_allclose(
        reward_breakdown.evaluate_reward(breakdown_feature_set, pd.Series(dtype=float)).scores,
        wuhan_results.scored_photos["score"],
    )


def test_breakdown_masking_matches_reward_margins(wuhan_results, breakdown_feature_set, masked_terms):
    np.testing.assert_allclose(
        breakdown_feature_set.compute_margins(masked_terms),
        wuhan_results.model.reward.compute_margin(wuhan_results.feature_set, masked_terms),
        atol=1e-9,
    )


def test_photo_contributions_sum_to_margin(breakdown_feature_set, masked_terms):
    photo = breakdown_feature_set.select_rows(breakdown_feature_set.variables.index[:1])
    total = reward_breakdown.compute_photo_contributions(photo, masked_terms).sum() + compute_baseline(photo.reward)
    assert total == pytest.approx(photo.compute_margins(masked_terms).iloc[0])


def test_study_contribution_matches_condition_sign(wuhan_results, breakdown_feature_set):
    names = wuhan_results.model.condition_names
    assert np.sign(reward_breakdown.compute_study_effects(breakdown_feature_set)[names]).tolist() == [
        CONDITIONS[name].sign for name in names
    ]


def test_masked_term_has_zero_contribution(breakdown_feature_set, masked_terms):
    assert reward_breakdown.compute_study_effects(breakdown_feature_set, masked_terms)[
        masked_terms[:2]
    ].tolist() == pytest.approx([0, 0])


def test_each_condition_belongs_to_one_group(wuhan_results):
    grouped_names = [
        name for names in reward_breakdown.group_model_conditions(wuhan_results.model).values() for name in names
    ]
    assert sorted(grouped_names) == sorted(wuhan_results.model.condition_names)


def test_negated_expert_table_inverts_accuracy():
    examples = synthetic_photos.generate_examples(300)
    original_outcome, negated_outcome = (
        reward_breakdown.evaluate_reward(
            reward_breakdown.decompose_reward(build_expert_reward(table, ["greenery", "wall"]), examples.feature_set),
            examples.safe_probabilities,
        )
        for table in (DEFAULT_EXPERT_TABLE, DEFAULT_EXPERT_TABLE * [1, -1])
    )
    assert original_outcome.accuracy > 0.6
    assert negated_outcome.accuracy == pytest.approx(1 - original_outcome.accuracy)
    assert negated_outcome.auc == pytest.approx(1 - original_outcome.auc)
