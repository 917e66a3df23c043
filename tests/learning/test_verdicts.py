import numpy as np
import pandas as pd
import pytest

from streetsafe.learning.verdicts import VERDICTS, classify_score, classify_scores, round_score
from streetsafe.plotting import palette

BOUNDARY_CASES = [
    (0.0, "unsafe"),
    (0.44994, "unsafe"),
    (0.44996, "borderline"),
    (0.45, "borderline"),
    (0.54994, "borderline"),
    (0.54996, "safe"),
    (0.55, "safe"),
    (1.0, "safe"),
]


@pytest.mark.parametrize(("score", "expected"), BOUNDARY_CASES)
def test_verdict_uses_rounded_score(score, expected):
    assert classify_score(score) == expected


@pytest.mark.parametrize(("score", "expected"), BOUNDARY_CASES)
def test_legend_label_matches_verdict(score, expected):
    scale = palette.build_score_scale()
    (class_index,) = scale.classify_values(pd.Series([score]))
    assert scale.labels[class_index].startswith(VERDICTS[expected])


def test_missing_score_has_no_verdict():
    assert classify_scores(pd.Series([None, 0.1])).isna().tolist() == [True, False]


def test_displayed_score_has_verdict_of_exact_score():
    scores = pd.Series(np.linspace(0, 1, 20_001))
    displayed_scores = scores.map(round_score)
    assert classify_scores(displayed_scores).equals(classify_scores(scores))
    assert (displayed_scores - scores).abs().max() < 0.01
    assert list(map(round_score, [0.447, 0.44996, 0.549, 0.567])) == [0.44, 0.45, 0.54, 0.57]
