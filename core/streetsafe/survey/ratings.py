"""Ratings and labels, as a pure function of the votes."""

import numpy as np
import pandas as pd
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.special import expit, logit, ndtr

from streetsafe.survey.bradley_terry import fit_bradley_terry
from streetsafe.survey.true_skill import fit_true_skill
from streetsafe.survey.vote_tables import POINTS_BY_WINNER

RATING_METHODS = {"trueskill": fit_true_skill, "bradley-terry": fit_bradley_terry}
RATING_METHOD_LABELS = {"trueskill": "TrueSkill", "bradley-terry": "Bradley-Terry"}
MIN_COMPARISONS = 3
MIN_COMPONENT_SIZE = 10
"""Photos in a smaller connected component get no label, unless it is the largest component."""
JUDGEMENT_CONFIDENCE = 0.8
"""The assumed probability that a planner's judgement is correct, for a photo that also has votes."""


def build_pair_keys(votes: pd.DataFrame) -> pd.DataFrame:
    """Return the `voter` of each vote, and its two photos as `first` and `second` in sorted order.

    A pair therefore has the same key whichever photo was on the left.
    """
    is_swapped = votes["left"] > votes["right"]
    return votes[["voter"]].assign(
        first=votes["left"].mask(is_swapped, votes["right"]), second=votes["right"].mask(is_swapped, votes["left"])
    )


def select_valid_votes(votes: pd.DataFrame) -> pd.DataFrame:
    """Return `votes` without excluded voters, keeping only each voter's first vote on a pair."""
    return votes[~votes["left_out"] & ~(build_pair_keys(votes).duplicated() & votes["voter"].notna())]


def compute_ratings(votes: pd.DataFrame, method: str = "trueskill") -> pd.DataFrame:
    """Return `rating`, `uncertainty`, `comparisons`, `group` and `safe` for each photo, indexed by photo.

    `rating` is in [0, 1], and `uncertainty` is its standard deviation on the same scale. `group` is the connected
    component of the comparison graph, and 1 is the largest. Ratings are comparable only within a group. `safe` is the
    probability that the true rating exceeds the group mean, or NaN if the photo gets no label.
    """
    codes, photos = pd.factorize(pd.concat([votes["left"], votes["right"]]), sort=True)
    if not len(photos):
        return pd.DataFrame(columns=["rating", "uncertainty", "comparisons", "group", "safe"], dtype=float)
    left, right = codes.reshape(2, -1)
    points = votes["winner"].map(POINTS_BY_WINNER).to_numpy(float)
    photo_count = len(photos)
    # Sorting makes even the rounding errors independent of the order of the votes.
    order = np.lexsort([points, right, left])
    strengths, standard_deviations = RATING_METHODS[method](left[order], right[order], points[order], photo_count)
    _, component_ids = connected_components(
        coo_array((points + 1, (left, right)), (photo_count, photo_count)), directed=False
    )
    component_sizes = np.bincount(component_ids)
    centred_strengths = (strengths - (np.bincount(component_ids, strengths) / component_sizes)[component_ids]).round(5)
    strength_range = np.ptp(centred_strengths)
    comparisons = np.bincount(codes)
    has_label = (
        (comparisons >= MIN_COMPARISONS)
        & (component_sizes[component_ids] >= min(MIN_COMPONENT_SIZE, component_sizes.max()))
        & (centred_strengths != 0)
    )
    table = pd.DataFrame(index=pd.Index(photos, name="photo")).assign(
        rating=(centred_strengths - centred_strengths.min()) / strength_range if strength_range else 0.5,
        uncertainty=(standard_deviations / (strength_range or standard_deviations.max())).clip(max=1),
        comparisons=comparisons,
        group=np.argsort(np.argsort(-component_sizes, kind="stable"))[component_ids] + 1,
        safe=np.where(has_label, ndtr(centred_strengths / standard_deviations), np.nan),
    )
    return table.sort_values(["group", "rating"], ascending=[True, False], kind="stable")


def compute_reliable_ratings(votes: pd.DataFrame, method: str) -> pd.Series:
    """Return the rating of each photo that is in the largest group and has `MIN_COMPARISONS` or more."""
    table = compute_ratings(votes, method)
    return table.loc[(table["group"] == 1) & (table["comparisons"] >= MIN_COMPARISONS), "rating"]


def combine_labels(survey_probabilities: pd.Series, judgement_probabilities: pd.Series) -> pd.Series:
    """Return the probability that each photo is safe, from the survey and from a planner's judgements.

    Both arguments are indexed by photo. For a photo in both, the log-odds are added. A photo whose probability is
    exactly 0.5 is omitted.
    """
    clipped_judgements = judgement_probabilities.clip(1 - JUDGEMENT_CONFIDENCE, JUDGEMENT_CONFIDENCE)
    combined_probabilities = expit(logit(survey_probabilities.clip(1e-6, 1 - 1e-6)) + logit(clipped_judgements))
    safe = combined_probabilities.fillna(survey_probabilities).fillna(judgement_probabilities).dropna().sort_index()
    return safe[safe != 0.5]


def format_labels(safe: pd.Series) -> pd.Series:
    """Return "safe" for each probability above 0.5, "unsafe" for the others, and NaN where it is missing."""
    return (safe > 0.5).map({True: "safe", False: "unsafe"}).where(safe.notna())
