import numpy as np
import pandas as pd
import pytest

from streetsafe.survey import groups, ratings, reliability
from streetsafe.survey.simulation import simulate_votes


@pytest.mark.slow
def test_adaptive_pairing_outperforms_random_and_reliability_is_calibrated():
    true_scores, correlations = np.random.default_rng(0).normal(0, 1.2, 300), {}
    for adaptive in (True, False):
        simulations = [simulate_votes(true_scores, 1500, adaptive, seed) for seed in range(3)]
        correlations[adaptive] = np.mean(
            [ratings.compute_ratings(votes)["rating"].corr(pd.Series(true_scores)) for votes in simulations]
        )
    assert correlations[True] > correlations[False]
    assert reliability.compute_split_half_reliability(simulations[0]) == pytest.approx(
        correlations[False] ** 2, abs=0.12
    )
    assert reliability.estimate_remaining_votes(1000, 100, 0.8) == 0
    assert reliability.estimate_remaining_votes(1000, 100, 0.5) > 0
    assert reliability.estimate_remaining_votes(1000, 100, 0.08) >= reliability.estimate_remaining_votes(1000, 100, 0.2)


def make_voter_votes(name, winners, seconds=3.0, pairs=None, **traits):
    left, right = np.transpose(pairs or [(n, n + 100) for n in range(len(winners))])
    return pd.DataFrame(
        {
            "left": left,
            "right": right,
            "winner": winners,
            "voter": name,
            "seconds": seconds,
            "left_out": False,
            **traits,
        }
    )


def test_low_quality_voters_are_flagged_and_repeats_deduplicated():
    mixed, repeats = ["left", "right"] * 8, [(1, 2), (2, 1), (3, 4), (4, 3), (5, 6), (6, 5)]
    votes = pd.concat(
        [
            make_voter_votes("steady", ["left", "right"] * 3, pairs=repeats),
            make_voter_votes("one_side", ["left"] * 16),
            make_voter_votes("too_fast", mixed, seconds=0.5),
            make_voter_votes("contradicts", ["left"] * 6, pairs=repeats),
        ],
        ignore_index=True,
    )
    flags = reliability.compute_voter_flags(votes)[list(reliability.VOTER_FLAG_LABELS)].stack()
    assert set(flags.index[flags]) == {(name, name) for name in reliability.VOTER_FLAG_LABELS}
    assert (ratings.select_valid_votes(votes)["voter"] == "steady").sum() == 3


def test_small_groups_are_suppressed():
    voter_tables = [
        make_voter_votes(f"{gender}{n}", ["left"] * 4, gender=gender)
        for gender, size in (("female", 5), ("male", 4))
        for n in range(size)
    ]
    table = groups.compute_group_preferences(
        pd.concat(voter_tables, ignore_index=True), pd.DataFrame({"sky": -np.arange(200.0)}), "gender"
    )
    assert table[["group", "voters", "share"]].to_dict("records") == [{"group": "female", "voters": 5, "share": 1.0}]
