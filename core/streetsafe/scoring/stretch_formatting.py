"""Formatting of a stretch's length, rank and score. `stretch` is a row of `StretchScores.table`, or an id."""

import pandas as pd

from streetsafe.i18n import join_sentences, tr
from streetsafe.learning.verdicts import round_score
from streetsafe.scoring.spatial_unit_scores import MIN_DETECTION_FRACTION
from streetsafe.scoring.stretch_scores import StretchScores
from streetsafe.scoring.tiers import MIN_STRETCHES
from streetsafe.vision.conditions import get_condition


def format_length(metres: float) -> str:
    """Return a length such as "140 m" or "6.9 km"."""
    return tr("{metres:,.0f} m", metres=metres) if metres < 1000 else tr("{km:,.1f} km", km=metres / 1000)


def format_probability(probability: float) -> str:
    """Format `probability` as a percentage. Estimates are uncertain, so the extremes are "<1%" and ">99%"."""
    return "<1%" if probability < 0.01 else ">99%" if probability > 0.99 else f"{probability:.0%}"


def format_rank_summary(stretch: pd.Series, stretch_count: int) -> str:
    """Format the score interval and, if `stretch_count` suffices, the rank and the worst-decile probability."""
    interval_text = tr("Likely range of the score: {low:.2f} to {high:.2f}.", low=stretch["low"], high=stretch["high"])
    if stretch["skewed_views"]:
        view_text = tr("This score rests on photos that point upward or sideways, so it may be too high or too low.")
        interval_text = join_sentences(interval_text, view_text)
    if stretch_count < MIN_STRETCHES:
        return interval_text
    rank_text = tr("Rank {rank:,.0f} of {count:,} (1 is the least safe).", rank=stretch["rank"], count=stretch_count)
    probability_text = tr(
        "Chance of being among the worst tenth: {chance}.", chance=format_probability(stretch["worst_tenth"])
    )
    return join_sentences(rank_text, interval_text, probability_text)


def format_score_difference(stretch: pd.Series, photo_score: float) -> str:
    """Explain why the stretch's score differs from `photo_score`. Empty if they are equal to two decimals."""
    scores = {"photo": round_score(photo_score), "stretch": round_score(stretch["score"])}
    if scores["photo"] == scores["stretch"]:
        return ""
    if stretch["photos"] == 1:
        return tr(
            "This photo scores {photo:.2f} and its stretch {stretch:.2f}. One photo says little about a whole "
            "stretch, so the stretch's score also draws on the rest of the study.",
            **scores,
        )
    return tr(
        "This photo scores {photo:.2f} and its stretch {stretch:.2f}. A photo shows one view. The stretch's score "
        "combines its {count:,} photos, and also draws on the rest of the study.",
        count=stretch["photos"],
        **scores,
    )


def get_positive_conditions(stretches: StretchScores, stretch: int) -> pd.Series:
    """Return the metres of each positive condition that covers at least `MIN_DETECTION_FRACTION`, longest first."""
    metres = stretches.condition_metres.loc[stretch]
    photographed_metres = stretches.photo_coverage_metres[stretches.get_photo_ids(stretch)].sum()
    is_positive = pd.Series([get_condition(name).sign > 0 for name in metres.index], metres.index, bool)
    is_typical = (metres > 0) & (metres >= MIN_DETECTION_FRACTION * photographed_metres)
    return metres[is_positive & is_typical].sort_values(ascending=False, kind="stable")
