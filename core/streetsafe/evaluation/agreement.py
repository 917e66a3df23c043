"""Pairwise accuracy of a model on survey votes, compared with inter-rater agreement."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from streetsafe.evaluation.metrics import compute_vote_hits
from streetsafe.intervals import IntervalEstimate
from streetsafe.survey.ratings import compute_ratings

MIN_VOTES = 30
VOTER_FOLD_COUNT = 10
"""Voters are split into this many folds. Each fold's votes are predicted from those of the other folds."""


@dataclass(frozen=True)
class VoteAgreement:
    """Pairwise accuracies on the same votes, from 0 to 1. Chance level is 0.5."""

    votes: int
    model: IntervalEstimate
    residents: IntervalEstimate | None = None
    """None if fewer than `MIN_VOTES` votes are on photos that other voters also rated."""
    gap: IntervalEstimate | None = None
    """`model` minus `residents`."""


def _estimate_mean(values: pd.Series, lower_bound: float = 0) -> IntervalEstimate:
    """Return the mean of `values` with a 95% confidence interval that assumes independent votes."""
    mean = float(values.mean())
    margin = 1.96 * float(values.sem())
    return IntervalEstimate(mean, max(lower_bound, mean - margin), min(1, mean + margin))


def _compute_inter_rater_hits(votes: pd.DataFrame) -> pd.Series:
    """Return `compute_vote_hits` for ratings fitted on other voters only. Each anonymous vote is a separate voter."""
    voter_codes, voters = pd.factorize(votes["voter"])
    fold_indices = np.where(voter_codes < 0, len(voters) + np.arange(len(votes)), voter_codes) % VOTER_FOLD_COUNT
    hits = [
        compute_vote_hits(
            compute_ratings(votes[fold_indices != fold_index], "bradley-terry")["rating"],
            votes[fold_indices == fold_index],
        )
        for fold_index in np.unique(fold_indices)
    ]
    return pd.concat(hits)


def compute_agreement(scores: pd.Series, votes: pd.DataFrame) -> VoteAgreement | None:
    """Return the agreement of `scores` (indexed by photo) with `votes`, or None below `MIN_VOTES` usable votes."""
    model_hits = compute_vote_hits(scores, votes)
    if len(model_hits) < MIN_VOTES:
        return None
    paired_hits = pd.concat({"model": model_hits, "residents": _compute_inter_rater_hits(votes)}, axis=1, join="inner")
    if len(paired_hits) < MIN_VOTES:
        return VoteAgreement(len(model_hits), _estimate_mean(model_hits))
    difference = _estimate_mean(paired_hits["model"] - paired_hits["residents"], lower_bound=-1)
    return VoteAgreement(
        len(paired_hits), _estimate_mean(paired_hits["model"]), _estimate_mean(paired_hits["residents"]), difference
    )
