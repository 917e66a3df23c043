import numpy as np
import pandas as pd
import pytest

from streetsafe.evaluation.agreement import compute_agreement
from streetsafe.survey.simulation import simulate_votes

TRUE_SCORES = pd.Series(np.random.default_rng(0).normal(0, 1.5, 40))


@pytest.fixture(scope="module")
def votes():
    simulated_votes = simulate_votes(TRUE_SCORES.to_numpy(), 800, False, 0)
    return simulated_votes.assign(voter=[f"voter {number % 20}" for number in simulated_votes.index])


def test_oracle_model_matches_inter_rater_agreement(votes):
    result = compute_agreement(TRUE_SCORES, votes)
    assert result.model.value > 0.75
    assert result.residents.value == pytest.approx(result.model.value, abs=0.04)
    assert result.votes == (votes["winner"] != "equal").sum()


def test_constant_model_is_below_inter_rater_agreement(votes):
    assert compute_agreement(TRUE_SCORES * 0, votes).gap.high < 0


def test_random_votes_give_chance_agreement(votes):
    random_winners = np.random.default_rng(1).choice(["left", "right"], len(votes))
    assert compute_agreement(TRUE_SCORES, votes.assign(winner=random_winners)).residents.low < 0.5


def test_single_voter_has_no_inter_rater_agreement(votes):
    assert compute_agreement(TRUE_SCORES, votes.assign(voter="only one")).residents is None


def test_anonymous_votes_count_as_distinct_voters(votes):
    assert compute_agreement(TRUE_SCORES, votes.assign(voter=None)).residents.value > 0.7


def test_agreement_is_none_for_too_few_votes(votes):
    assert compute_agreement(TRUE_SCORES, votes[:20]) is None
