"""Export of a study's votes."""

import pandas as pd

from streetsafe.storage import photos, votes
from streetsafe.storage.database import Study
from streetsafe.survey import groups, ratings
from streetsafe.survey.vote_tables import VOTER_TRAITS


def build_vote_export(study: Study) -> pd.DataFrame:
    """Return all votes with photo names. Traits of groups under `MIN_GROUP_VOTERS` voters are blanked for anonymity.

    The column `is_counted` is 1 for a vote that counts in the ratings, otherwise 0.
    """
    vote_rows = votes.read_vote_table(study)
    is_counted = vote_rows.index.isin(ratings.select_valid_votes(vote_rows).index)
    names = photos.read_photo_table(study)["name"]
    for trait in VOTER_TRAITS:
        vote_rows[trait] = vote_rows[trait].where(
            vote_rows.groupby(trait)["voter"].transform("nunique") >= groups.MIN_GROUP_VOTERS
        )
    vote_rows = vote_rows.assign(
        left=vote_rows["left"].map(names), right=vote_rows["right"].map(names), left_out=vote_rows["left_out"] * 1
    )
    return vote_rows.assign(vote_id=vote_rows["id"], counted=is_counted * 1).drop(columns="id")
