"""Selects the reasons for a score from the variables and the conditions detected in the photo."""

from collections.abc import Collection
from typing import Literal, NamedTuple

import pandas as pd

from streetsafe.i18n import gettext_noop
from streetsafe.vision.conditions import CONDITIONS, DEFINITIONS_VERSION, get_condition
from streetsafe.vision.variables import VARIABLES

MIN_REASON_REWARD = 0.03
"""In log-odds. A smaller reward changes the score by less than 0.01."""
MIN_REASON_DEVIATION = 0.5
"""Minimum distance of a variable from its mean, in standard deviations, for it to be a reason."""
MIN_OUTDOOR_SKY_SHARE = 0.02
"""With a smaller sky share, a view without greenery is assumed to be under a roof."""

HIGH_VALUE_PHRASES = {
    "greenery": (1, gettext_noop("plenty of greenery")),
    "sidewalk": (1, gettext_noop("a clearly visible sidewalk")),
    "entropy": (1, gettext_noop("a varied scene")),
    "people": (1, gettext_noop("people on the street")),
    "traffic_lights": (1, gettext_noop("traffic lights")),
    "saturation": (1, gettext_noop("strong colours")),
    "buildings": (1, gettext_noop("many buildings along the street")),
    "wall": (-1, gettext_noop("long walls")),
    "fence": (-1, gettext_noop("long fences")),
    "wire": (-1, gettext_noop("many poles")),
}
"""Maps a variable to the required reward sign and the phrase for a high value.

Cars and sky affect the score, but are not plausible reasons.
"""
LOW_VALUE_PHRASES = {
    "greenery": (gettext_noop("less greenery than usual"), {"tunnel", "flyover", "trees", "planting", "lawn"}),
    "sidewalk": (gettext_noop("little or no sidewalk"), {"tunnel", "footway", "no_footway", "blocked_footway"}),
    "people": (gettext_noop("no people on the street"), {"pedestrians"}),
    "buildings": (gettext_noop("few buildings"), {"tunnel", "flyover", "isolated"}),
}
"""Maps a variable to the phrase for an adverse low value, and the conditions that suppress that phrase."""


class ScoreReason(NamedTuple):
    name: str
    """The name of a variable or a condition."""
    phrase: str
    """An untranslated message id."""
    reward: float


def _get_variable_phrase(name: str, deviation: float, sign: int, detected_conditions: set[str]) -> str | None:
    if deviation >= MIN_REASON_DEVIATION and name in HIGH_VALUE_PHRASES:
        expected_sign, phrase = HIGH_VALUE_PHRASES[name]
        is_contradicted = name == "sidewalk" and "no_footway" in detected_conditions
        return phrase if sign == expected_sign and not is_contradicted else None
    if deviation <= -MIN_REASON_DEVIATION and sign < 0 and name in LOW_VALUE_PHRASES:
        phrase, conflicting_conditions = LOW_VALUE_PHRASES[name]
        return None if conflicting_conditions & detected_conditions else phrase
    return None


def select_reasons(
    rewards: pd.Series,
    variables: pd.Series,
    deviations: pd.Series,
    detected_conditions: Collection[str],
    sign: Literal[-1, 1],
    definitions_version: int = DEFINITIONS_VERSION,
) -> list[ScoreReason]:
    """Return the positive (`sign` 1) or negative (`sign` -1) reasons for a photo, largest magnitude first.

    `rewards` has its log-odds by variable and condition, `variables` its values, and `deviations` their z-scores
    against the training photos. Neither the embedding term nor the absence of an adverse condition is ever a reason.
    """
    context_conditions = set(detected_conditions) | (
        {"tunnel"} if variables.get("sky", 1) < MIN_OUTDOOR_SKY_SHARE else set()
    )
    reasons = []
    for name, reward in rewards[sign * rewards > MIN_REASON_REWARD].sort_values(ascending=sign < 0).items():
        if name in detected_conditions and CONDITIONS[name].sign == sign:
            reasons.append(ScoreReason(name, get_condition(name, definitions_version).phrase, reward))
        elif name in VARIABLES:
            phrase = _get_variable_phrase(name, deviations[name], sign, context_conditions)
            if phrase:
                reasons.append(ScoreReason(name, phrase, reward))
    return reasons
