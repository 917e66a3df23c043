"""Survey simulation with noisy voters, to evaluate pairing and rating against ground truth."""

import numpy as np
import pandas as pd

from streetsafe.arrays import FloatArray
from streetsafe.survey.bradley_terry import fit_bradley_terry
from streetsafe.survey.pairing import choose_pair
from streetsafe.survey.vote_tables import POINTS_BY_WINNER

TIE_THRESHOLD = 0.45
"""A voter answers "equal" below this difference in log-odds. About a fifth of the votes are then ties."""


def simulate_winner(strength_difference: float, rng: np.random.Generator) -> str:
    """Return a noisy "left", "right" or "equal". `strength_difference` is left − right, in log-odds."""
    perceived_difference = strength_difference + rng.logistic()
    return "equal" if abs(perceived_difference) < TIE_THRESHOLD else "left" if perceived_difference > 0 else "right"


def simulate_votes(true_strengths: FloatArray, vote_count: int, adaptive: bool, seed: int) -> pd.DataFrame:
    """Return `vote_count` simulated votes, with the columns `left`, `right` and `winner`.

    `true_strengths` is in log-odds, and `left` and `right` are indices into it.
    """
    strengths: FloatArray = np.zeros(len(true_strengths))
    rng = np.random.default_rng(seed)
    display_counts = np.zeros(len(true_strengths), int)
    votes: list[tuple[int, int, str]] = []
    for vote_number in range(1, vote_count + 1):
        left, right = choose_pair(strengths, display_counts, [], adaptive, rng)
        display_counts[[left, right]] += 1
        votes.append((left, right, simulate_winner(true_strengths[left] - true_strengths[right], rng)))
        if adaptive and vote_number % 100 == 0:
            left_indices, right_indices, winners = zip(*votes, strict=True)
            points = np.array([POINTS_BY_WINNER[winner] for winner in winners])
            strengths, _ = fit_bradley_terry(
                np.array(left_indices), np.array(right_indices), points, len(true_strengths)
            )
    return pd.DataFrame(votes, columns=["left", "right", "winner"])
