import pandas as pd
import pytest

from streetsafe.vision.conditions import CONDITIONS
from streetsafe.vision.reasons import select_reasons
from streetsafe.vision.variables import VARIABLES


def get_reason_phrases(rewards, side, deviations=None, seen=(), sky=0.3):
    reasons = select_reasons(pd.Series(rewards), pd.Series({"sky": sky}), pd.Series(deviations), seen, side)
    return [reason.phrase for reason in reasons]


def test_reasons_are_sorted_by_magnitude_and_exclude_embedding_term():
    rewards = {"wall": -0.2, "hoarding": -0.5, "cues": -0.9}
    assert get_reason_phrases(rewards, -1, {"wall": 2}, ["hoarding"]) == [CONDITIONS["hoarding"].phrase, "long walls"]


def test_undetected_condition_is_not_a_reason():
    assert get_reason_phrases({"hoarding": -0.5}, -1) == []


@pytest.mark.parametrize(("name", "deviation"), [("cars", 2), ("wall", -1), ("wire", -1)])
def test_cars_and_absent_defects_are_not_positive_reasons(name, deviation):
    assert get_reason_phrases({name: 0.5}, 1, {name: deviation}) == []


def test_variable_near_mean_is_not_a_reason():
    assert get_reason_phrases({"wall": -0.5}, -1, {"wall": 0.1}) == []


def test_low_greenery_is_a_reason_on_open_street():
    assert get_reason_phrases({"greenery": -0.5}, -1, {"greenery": -1}) == ["less greenery than usual"]


@pytest.mark.parametrize("setting", [{"seen": ["tunnel"]}, {"seen": ["flyover"]}, {"sky": 0.0}])
def test_low_greenery_is_not_a_reason_on_covered_street(setting):
    assert get_reason_phrases({"greenery": -0.5}, -1, {"greenery": -1}, **setting) == []


def test_condition_and_variable_names_are_disjoint():
    assert not set(CONDITIONS) & set(VARIABLES)


def test_visible_sidewalk_is_no_reason_where_no_footway_is_detected():
    assert get_reason_phrases({"sidewalk": 0.5}, 1, {"sidewalk": 2}, []) == ["a clearly visible sidewalk"]
    assert get_reason_phrases({"sidewalk": 0.5}, 1, {"sidewalk": 2}, ["no_footway"]) == []
