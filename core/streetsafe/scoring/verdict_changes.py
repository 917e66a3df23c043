"""Finds and exports the photos whose verdicts differ between two sets of scores."""

import pandas as pd

from streetsafe.i18n import tr
from streetsafe.learning.verdicts import SCORE_DECIMALS, VERDICTS, classify_scores


def find_verdict_changes(first_scores: pd.Series, second_scores: pd.Series) -> pd.DataFrame:
    """Return the photos in both series whose verdicts differ, by descending absolute score difference.

    The columns are `first_scores` and `second_scores` (the scores), `first_verdict` and `second_verdict`.
    """
    paired_scores = pd.concat({"first": first_scores, "second": second_scores}, axis=1, join="inner")
    paired_scores = paired_scores.assign(
        first_verdict=classify_scores(paired_scores["first"]), second_verdict=classify_scores(paired_scores["second"])
    )
    paired_scores = paired_scores[paired_scores["first_verdict"] != paired_scores["second_verdict"]]
    return paired_scores.loc[
        (paired_scores["second"] - paired_scores["first"]).abs().sort_values(ascending=False, kind="stable").index
    ]


def format_change_summary(
    changes: pd.DataFrame, compared_count: int, scored_count: int, active_model_title: str
) -> str:
    """Return a message with the number of `changes` among `compared_count` of the study's `scored_count` photos."""
    safer_count = int((changes["second"] > changes["first"]).sum())
    message = tr(
        "Compared with “{in_use}”, the new model changes the verdict of {count:,} of {compared:,} photos. Safer: "
        "{safer:,}. Less safe: {less_safe:,}.",
        in_use=active_model_title,
        count=len(changes),
        compared=compared_count,
        safer=safer_count,
        less_safe=len(changes) - safer_count,
    )
    if compared_count < scored_count:
        pending_message = tr(
            "The other photos ({count:,}) are not measured for the new model yet.", count=scored_count - compared_count
        )
        return f"{message} {pending_message}"
    return message


def build_change_export(
    changes: pd.DataFrame, photos: pd.DataFrame, first_title: str, second_title: str
) -> pd.DataFrame:
    """Return `changes` from `find_verdict_changes` with each photo's name and position, and translated headers.

    `first_title` and `second_title` name the sources of the two scores.
    """
    photo_rows = photos.loc[changes.index]
    columns = {tr("Name"): photo_rows["name"], tr("Latitude"): photo_rows["lat"], tr("Longitude"): photo_rows["lon"]}
    titles = {name: tr(title) for name, title in VERDICTS.items()}
    for side, source in (("first", first_title), ("second", second_title)):
        columns[f"{source}: {tr('Score')}"] = changes[side].round(SCORE_DECIMALS)
        columns[f"{source}: {tr('Verdict')}"] = changes[f"{side}_verdict"].map(titles)
    return pd.DataFrame(columns)
