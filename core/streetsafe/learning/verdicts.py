"""Classifies a score as unsafe, borderline or safe. All screens, exports and commands use these thresholds."""

import numpy as np
import pandas as pd

from streetsafe.i18n import gettext_noop

VERDICTS = {
    "unsafe": gettext_noop("Feels unsafe"),
    "borderline": gettext_noop("Borderline"),
    "safe": gettext_noop("Feels safe"),
}
MIN_BORDERLINE_SCORE = 0.45
MIN_SAFE_SCORE = 0.55
"""Another camera can move a score by up to 0.05, so a score that close to 0.5 is borderline."""
SCORE_DECIMALS = 4
"""Precision of exported scores. The verdict uses the rounded score, so that an export is self-consistent."""


def classify_scores(scores: pd.Series) -> pd.Series:
    """Return one of `VERDICTS` for each score, and a missing value where there is no score."""
    classes = np.searchsorted(
        [MIN_BORDERLINE_SCORE, MIN_SAFE_SCORE], scores.round(SCORE_DECIMALS).fillna(0), side="right"
    )
    names = pd.array(list(VERDICTS), "str").take(classes)
    return pd.Series(names, scores.index).where(scores.notna())


def classify_score(score: float) -> str:
    """Return one of `VERDICTS`."""
    return classify_scores(pd.Series([score])).iloc[0]


def round_score(score: float) -> float:
    """Return `score` to two decimals for display, within the range of its verdict: 0.447 becomes 0.44, not 0.45."""
    rounded_score = round(float(score), 2)
    is_rounded_up_to_threshold = rounded_score in (MIN_BORDERLINE_SCORE, MIN_SAFE_SCORE) and (
        np.round(score, SCORE_DECIMALS) < rounded_score
    )
    return round(rounded_score - 0.01, 2) if is_rounded_up_to_threshold else rounded_score
