"""Survey progress statistics: vote counts, ratings, reliability and voter groups."""

import pandas as pd

from streetsafe.photo_status import select_usable_photos
from streetsafe.storage import feature_store, photos, votes
from streetsafe.storage.database import Study
from streetsafe.survey import groups, ratings, reliability
from streetsafe.survey.overview import SurveyOverview
from streetsafe.survey.vote_tables import VOTER_TRAITS
from streetsafe.vision.variables import PAPER_VARIABLES, derive_variables


def compute_survey_overview(study: Study) -> SurveyOverview:
    """Return the survey's counts, ratings and voter flags, computed from the stored votes."""
    all_votes = votes.read_vote_table(study)
    counted_votes = ratings.select_valid_votes(all_votes)
    photo_ratings = ratings.compute_ratings(counted_votes, study.settings.rating_method)
    split_half_reliability = reliability.compute_split_half_reliability(counted_votes)
    table = photos.read_photo_table(study)
    photo_count = max(len(photo_ratings), min(len(select_usable_photos(table)), study.settings.survey_photos))
    excluded_count = int(all_votes["left_out"].sum())
    return SurveyOverview(
        vote_count=len(counted_votes),
        excluded_count=excluded_count,
        repeated_count=len(all_votes) - excluded_count - len(counted_votes),
        voter_count=counted_votes["voter"].nunique(),
        comparisons_per_photo=2 * len(counted_votes) / max(1, photo_count),
        reliability=split_half_reliability,
        remaining_vote_estimate=reliability.estimate_remaining_votes(
            len(counted_votes), len(photo_ratings), split_half_reliability
        )
        + reliability.estimate_remaining_votes(0, photo_count - len(photo_ratings), None),
        ratings=photo_ratings.join(table[["name", "file"]]),
        voter_flags=reliability.compute_voter_flags(all_votes),
    )


def compute_group_preferences(study: Study, trait: str) -> pd.DataFrame:
    """Return, per group of `trait` and variable, the fraction of votes for the photo with the higher value."""
    variables = derive_variables(feature_store.read_features(study), PAPER_VARIABLES)
    return groups.compute_group_preferences(ratings.select_valid_votes(votes.read_vote_table(study)), variables, trait)


def list_trainable_groups(study: Study) -> list[str]:
    """Return the groups with at least `MIN_GROUP_VOTERS` voters, as strings such as "gender=female"."""
    counted_votes = ratings.select_valid_votes(votes.read_vote_table(study))
    sizes = {trait: counted_votes.groupby(trait)["voter"].nunique() for trait in VOTER_TRAITS}
    return [
        f"{trait}={value}" for trait, size in sizes.items() for value in size.index[size >= groups.MIN_GROUP_VOTERS]
    ]
