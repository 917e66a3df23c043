"""Preferences of demographic voter groups, and their display labels."""

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from streetsafe.errors import InputError
from streetsafe.i18n import Message, gettext_noop, wrap_text
from streetsafe.survey.vote_tables import POINTS_BY_WINNER, TRAIT_LABELS, VOTER_TRAITS

MIN_GROUP_VOTERS = 5
"""Results of smaller groups are suppressed, because they could identify a person."""
GROUPING_LABELS = TRAIT_LABELS | {"residence": gettext_noop("Residence")}
"""Trait labels for the dashboard. The survey page uses labels that address the voter."""


def build_trait_label(trait: str, value: str) -> Message:
    """Return the label of a trait's `value`. An unknown (imported) value is its own label."""
    titles = VOTER_TRAITS[trait]
    return Message(titles[value]) if value in titles else wrap_text(value)


def build_group_label(group: str) -> Message:
    """Return the label of `group`: "gender=female" becomes "Gender: Female"."""
    trait, _, value = group.lower().partition("=")
    if trait not in VOTER_TRAITS:
        return wrap_text(group)
    return Message("{trait}: {answer}", trait=Message(GROUPING_LABELS[trait]), answer=build_trait_label(trait, value))


def compute_group_preferences(votes: pd.DataFrame, variables: pd.DataFrame, trait: str) -> pd.DataFrame:
    """Return how often each group chose the photo that has more of each variable. A tie counts as half.

    The groups are the values of the votes' column `trait`, and `variables` is indexed by photo. The result has
    the columns `group`, `variable`, `voters`, `share` (from 0 to 1), `low` and `high`. Every voter has the same
    weight, and the 95% interval is over voters.
    """
    votes = votes.dropna(subset=["voter", trait])
    difference_sign = np.sign(
        variables.reindex(votes["left"]).to_numpy() - variables.reindex(votes["right"]).to_numpy()
    )
    left_points = votes["winner"].map(POINTS_BY_WINNER).to_numpy(float)[:, None]
    # A vote is uninformative about a variable that is equal in both photos.
    chose_higher = 0.5 + np.where(difference_sign == 0, np.nan, difference_sign) * (left_points - 0.5)
    voter_means = (
        pd.DataFrame(chose_higher, votes.index, variables.columns).groupby([votes[trait], votes["voter"]]).mean()
    )
    long_table = voter_means.rename_axis(["group", "voter"]).reset_index().melt(["group", "voter"])
    table = long_table.groupby(["group", "variable"], sort=False)["value"].agg(
        voters="count", share="mean", error="sem"
    )
    table = table[table["voters"] >= MIN_GROUP_VOTERS].reset_index()
    half_width = stdtrit(table["voters"] - 1, 0.975) * table.pop("error")
    return table.assign(
        low=(table["share"] - half_width).clip(lower=0), high=(table["share"] + half_width).clip(upper=1)
    )


def filter_group_votes(all_votes: pd.DataFrame, group: str) -> pd.DataFrame:
    """Return the votes of `group`, such as "gender=female". Raise `InputError` if it is invalid or too small."""
    trait, _, value = group.lower().partition("=")
    if trait not in VOTER_TRAITS:
        raise InputError(
            Message(
                '"{group}" is not a valid group. Write a group in the form gender=female. The word before the equals '
                "sign must be one of: {traits}.",
                group=group,
                traits=", ".join(VOTER_TRAITS),
            )
        )
    selected_votes = all_votes[all_votes[trait] == value]
    if selected_votes["voter"].nunique() < MIN_GROUP_VOTERS:
        raise InputError(
            Message(
                "The group “{group}” has fewer than {min_group_voters} voters. Ask more people from this group to "
                "vote.",
                group=build_group_label(group),
                min_group_voters=MIN_GROUP_VOTERS,
            )
        )
    return selected_votes
