"""Ranking of photos from a standalone vote table."""

from pathlib import Path

import pandas as pd

from streetsafe.errors import NO_ANSWERS, Answers
from streetsafe.i18n import tr
from streetsafe.survey import ratings
from streetsafe.survey.vote_tables import read_votes


def format_disconnected_warnings(photo_ratings: pd.DataFrame) -> list[str]:
    """Return one warning if the comparison graph has several connected components, otherwise an empty list."""
    group_count = photo_ratings["group"].nunique()
    if group_count < 2:
        return []
    largest_group_size = int((photo_ratings["group"] == 1).sum())
    return [
        tr(
            "The photos fall into {count} groups, and no vote compares photos from different groups. Ratings can "
            "therefore be compared only within a group, and each group is listed separately. The largest group has "
            "{largest} photos.",
            count=group_count,
            largest=largest_group_size,
        )
    ]


def rank_vote_table(
    path: Path, method: str, encoding: str | None = None, answers: Answers = NO_ANSWERS
) -> tuple[pd.DataFrame, list[str]]:
    """Return the ratings for the vote table at `path`, safest first within each connected group, and report lines."""
    vote_table = read_votes(path, encoding, answers)
    photo_ratings = ratings.compute_ratings(ratings.select_valid_votes(vote_table.votes), method)
    table = photo_ratings.assign(label=ratings.format_labels(photo_ratings["safe"]))[
        ["rating", "uncertainty", "comparisons", "label"]
    ]
    warnings = vote_table.preview.format_lines()
    warnings += [f"{row}: {reason} " + tr("This row was skipped.") for row, reason in vote_table.skip_reasons.items()]
    warnings += map(str, vote_table.notes)
    if photo_ratings["group"].nunique() > 1:
        first_photo_names = photo_ratings.index[~photo_ratings["group"].duplicated()]
        warnings += [
            *format_disconnected_warnings(photo_ratings),
            tr("The first photo of each group is: {names}", names=", ".join(first_photo_names[:20])),
        ]
    return table.reset_index(), warnings
