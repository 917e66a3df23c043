from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from benchmarks.progress import NULL_SCENARIOS, TownScenario, measure_scenario, simulate_town
from streetsafe.planning.comparison_streets import select_comparison_stretches
from streetsafe.planning.effect_estimation import estimate_effect

TOWN_COUNT = 40


@pytest.mark.slow
@pytest.mark.parametrize(
    "name", ["worst 90 treated", "worst 30, camera with less contrast", "worst 30, chosen on site"]
)
def test_rebound_and_camera_are_not_reported_as_an_effect(name):
    rates = measure_scenario(NULL_SCENARIOS[name], TOWN_COUNT)
    assert rates["no_estimate"] == 0
    assert rates["improved"] <= 0.05
    assert rates["coverage"] >= 0.9


@pytest.mark.slow
def test_planted_effect_is_found_without_the_bias_of_a_plain_difference():
    rates = measure_scenario(TownScenario(90, 90, camera_shift=-0.3, effect=0.1), TOWN_COUNT)
    assert rates["improved"] >= 0.9
    assert rates["coverage"] >= 0.9
    assert abs(rates["bias"]) < 0.015 < 0.04 < rates["unadjusted_bias"]


def test_shift_by_street_type_and_period_leaves_the_estimate_unchanged():
    town = simulate_town(TownScenario(), 0)
    town["period"] = town["street"] % 2
    shifted = town.assign(after=town["after"] + 0.2 * town["period"] + 0.1 * (town["street_type"] == "lane"))
    assert vars(estimate_effect(shifted).effect) == pytest.approx(vars(estimate_effect(town).effect))


def test_groups_photographed_in_different_periods_give_no_estimate():
    town = simulate_town(TownScenario(effect=0.3), 0)
    assert estimate_effect(town).verdict == "improved"
    assert estimate_effect(town.assign(period=town["is_treated"].astype(int))) is None


def test_latest_period_that_both_groups_share_is_used():
    town = simulate_town(TownScenario(), 0)
    visits = pd.concat([town, town.assign(period=1), town[town["is_treated"]].assign(period=2)])
    assert estimate_effect(visits).stretches["period"].tolist() == [1] * len(town)


def test_stretches_of_two_streets_give_no_estimate():
    town = simulate_town(TownScenario(effect=0.3), 0)
    assert estimate_effect(town.assign(street=town["street"].mask(town["is_treated"], town["street"] % 2))) is None


def test_harm_is_reported():
    assert estimate_effect(simulate_town(replace(TownScenario(), effect=-0.2), 0)).verdict == "worsened"


def test_comparison_stretches_have_the_same_type_and_the_nearest_scores():
    treated = pd.DataFrame({"street_type": "lane", "score": [0.5] * 20})
    candidates = pd.DataFrame({"street_type": ["lane", "local"] * 500, "score": np.linspace(0, 1, 1000)})
    matched = candidates.loc[select_comparison_stretches(treated, candidates)]
    assert matched.index.is_unique
    assert matched["street_type"].tolist() == ["lane"] * 60
    assert matched["score"].between(0.435, 0.565).all()
