"""Benchmark of rating methods and pair selection: `python -m benchmarks.ratings VOTES`.

Rating methods are compared on real votes, and pair selection on simulated votes.
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.timing import time_command
from streetsafe.evaluation.metrics import estimate_vote_agreement
from streetsafe.survey.ratings import RATING_METHODS, compute_ratings
from streetsafe.survey.simulation import simulate_votes
from streetsafe.survey.vote_tables import read_votes

PHOTO_COUNT = 522
COMPARISONS_PER_PHOTO = np.array([4, 6, 8, 10, 12, 16, 20, 24, 30])


def benchmark_rating_methods(path: Path) -> None:
    """Print each rating method's run time and 10-fold cross-validated accuracy on the votes in `path`."""
    votes = read_votes(path).votes
    fold = np.random.default_rng(0).integers(10, size=len(votes))
    for method in RATING_METHODS:
        # Suffix names with the fold index, so that each vote is tested against ratings fitted without it.
        ratings = pd.concat(
            [compute_ratings(votes[fold != n], method)["rating"].add_suffix(f"/{n}") for n in range(10)]
        )
        test_votes = votes.assign(**{side: votes[side] + [f"/{n}" for n in fold] for side in ("left", "right")})
        elapsed_seconds = time_command("rank", path, "--method", method)[0]
        print(
            f"{method}: {elapsed_seconds:.1f} s; "
            f"held-out decisive votes predicted {estimate_vote_agreement(ratings, test_votes):.1%}"
        )


def benchmark_pair_selection() -> None:
    """Print the Spearman correlation with the true ratings under random and adaptive pair selection."""
    vote_counts = COMPARISONS_PER_PHOTO * PHOTO_COUNT // 2
    curves = {}
    for adaptive in (False, True):
        runs = []
        for seed in range(6):
            true_ratings = pd.Series(np.random.default_rng([seed, 1]).normal(0, 1.2, PHOTO_COUNT))
            votes = simulate_votes(true_ratings.to_numpy(), int(vote_counts[-1]), adaptive, seed)
            runs.append(
                [compute_ratings(votes[:count])["rating"].corr(true_ratings, "spearman") for count in vote_counts]
            )
        curves[adaptive] = np.mean(runs, axis=0)
    saved_fraction = 1 - np.interp(curves[False], curves[True], COMPARISONS_PER_PHOTO) / COMPARISONS_PER_PHOTO
    print(
        pd.DataFrame(
            {"random": curves[False], "adaptive": curves[True], "votes saved": saved_fraction}, COMPARISONS_PER_PHOTO
        )[1:].round(3)
    )


if __name__ == "__main__":
    benchmark_rating_methods(Path(sys.argv[1]))
    benchmark_pair_selection()
