"""Split-half reliability of the ratings, required sample size, and detection of inattentive voters."""

import math

import numpy as np
import pandas as pd
from scipy.special import bdtr

from streetsafe.i18n import gettext_noop
from streetsafe.survey.ratings import build_pair_keys, compute_ratings
from streetsafe.survey.vote_tables import POINTS_BY_WINNER

TARGET_RELIABILITY = 0.7
DEFAULT_COMPARISONS_PER_PHOTO = 24
"""The assumed requirement until there are enough votes to estimate the reliability."""
MIN_RESPONSE_SECONDS = 1.0
VOTER_FLAG_LABELS = {
    "one_side": gettext_noop("Nearly always chooses the same side"),
    "too_fast": gettext_noop("Answers too fast"),
    "contradicts": gettext_noop("Answers repeated pairs differently"),
}


def compute_split_half_reliability(votes: pd.DataFrame) -> float | None:
    """Return the reliability of the ratings from 0 to 1, or None if there are too few votes.

    The votes are split into two random halves, and the ratings from the halves are correlated. The
    Spearman-Brown formula converts that correlation into the reliability of all the votes.
    """
    correlations = []
    for seed in range(3):
        in_first_half = np.random.default_rng(seed).permutation(len(votes)) % 2 == 0
        half_ratings = pd.concat(
            [
                compute_ratings(votes[half_mask], "bradley-terry")["rating"]
                for half_mask in (in_first_half, ~in_first_half)
            ],
            axis=1,
        ).dropna()
        if len(half_ratings) < 10 or (half_ratings.nunique() < 2).any():
            return None
        correlations.append(half_ratings.corr().iloc[0, 1])
    half_correlation = max(0.0, float(np.mean(correlations)))
    return 2 * half_correlation / (1 + half_correlation)


def estimate_remaining_votes(vote_count: int, photo_count: int, reliability: float | None) -> int:
    """Return the additional votes needed to reach `TARGET_RELIABILITY`, by the Spearman-Brown formula.

    `vote_count` is the number of votes so far, and `photo_count` is the number of photos in the survey.
    """
    if reliability is None or vote_count < 2 * photo_count:
        return max(photo_count, DEFAULT_COMPARISONS_PER_PHOTO * photo_count // 2 - vote_count)
    # The formula diverges near zero, so the reliability is clamped to at least 0.1.
    reliability = max(reliability, 0.1)
    return max(
        0,
        math.ceil(vote_count * (TARGET_RELIABILITY * (1 - reliability) / (reliability * (1 - TARGET_RELIABILITY)) - 1)),
    )


def compute_voter_flags(votes: pd.DataFrame) -> pd.DataFrame:
    """Return one row per voter: the number of `votes`, and booleans `left_out` and each `VOTER_FLAG_LABELS` key."""
    votes = votes[votes["voter"].notna()]
    voter = votes["voter"]
    points = votes["winner"].map(POINTS_BY_WINNER).astype(float) - 0.5
    left_counts = (points > 0).groupby(voter).sum()
    right_counts = (points < 0).groupby(voter).sum()
    keys = build_pair_keys(votes)
    preference = points.where(votes["left"] == keys["first"], -points)
    # This is negative where a voter chose the opposite of their previous answer for the same pair.
    agreement = preference * preference.groupby([keys[column] for column in keys]).shift()
    reversal_counts = (agreement < 0).groupby(voter).sum()
    repeat_counts = agreement.notna().groupby(voter).sum()
    votes_by_voter = votes.groupby("voter")
    return pd.DataFrame(
        {
            "votes": votes_by_voter.size(),
            "left_out": votes_by_voter["left_out"].first(),
            # The sides are random, so only one attentive voter in 500 favours one side this much.
            "one_side": bdtr(np.minimum(left_counts, right_counts), left_counts + right_counts, 0.5) < 0.001,
            "too_fast": (votes_by_voter["seconds"].count() >= 5)
            & (votes_by_voter["seconds"].median() < MIN_RESPONSE_SECONDS),
            "contradicts": (reversal_counts >= 3) & (reversal_counts > repeat_counts / 2),
        }
    )
