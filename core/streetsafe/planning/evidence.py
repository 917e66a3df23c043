"""The evidence for a problem: whether it may be priced, or why it must first be checked on site."""

from datetime import date

import numpy as np
import pandas as pd

from streetsafe.i18n import gettext_noop
from streetsafe.planning.observations import ABSENCE_RULES
from streetsafe.planning.problem_states import select_outstanding_problems
from streetsafe.scoring.study_results import StudyResults

MAX_PHOTO_AGE_YEARS = 5
MIN_PHOTO_COUNT = 2
SITE_CHECK_REASONS = {
    "unsure": gettext_noop("You were not sure"),
    "reappeared": gettext_noop("New photos show it again"),
    "not_seen": gettext_noop("The model no longer sees it"),
    "road_data": gettext_noop("Only the road data reports it"),
    "absence": gettext_noop("Photos cannot prove that it is missing"),
    "old_photos": gettext_noop("The photos are over five years old"),
    "sideways": gettext_noop("Seen only in a sideways view"),
    "one_photo": gettext_noop("Seen in only one usable photo"),
}
"""In order of precedence."""


def add_photo_quality(observations: pd.DataFrame, results: StudyResults, today: date) -> pd.DataFrame:
    """Return `observations` with `is_recent`, and `is_usable`: recent and not sideways. An undated photo is recent."""
    oldest_date = f"{today.year - MAX_PHOTO_AGE_YEARS}-{today:%m-%d}"
    # The suffix makes a date without a day compare as the end of its month.
    is_recent = observations["photo"].map(~(results.photos["taken"] + "~" < oldest_date)).astype(bool)
    is_sideways = observations["photo"].map(results.diagnosis.is_sideways).astype(bool)
    return observations.assign(is_recent=is_recent, is_usable=is_recent & ~is_sideways)


def assign_site_checks(problems: pd.DataFrame) -> pd.Series:
    """Return the key of `SITE_CHECK_REASONS` for each of `problems`, or "" if it may be priced or is decided.

    `problems` has `decision`, `condition`, `source`, `is_unsure`, `has_reappeared`, `seen`, and the numbers of its
    photos that are recent and usable, `recent_count` and `usable_count`.
    """
    applies = {
        "": problems["decision"] != "open",
        "unsure": problems["is_unsure"],
        "reappeared": problems["has_reappeared"],
        "not_seen": ~problems["seen"],
        "road_data": problems["source"] == "roads",
        "absence": problems["condition"].isin(ABSENCE_RULES),
        "old_photos": problems["recent_count"] == 0,
        "sideways": problems["usable_count"] == 0,
        "one_photo": problems["usable_count"] < MIN_PHOTO_COUNT,
    }
    return pd.Series(np.select(list(applies.values()), list(applies), ""), problems.index, "str")


def select_site_checks(problems: pd.DataFrame) -> pd.DataFrame:
    """Return the outstanding rows of a problem list that must be checked on site."""
    return select_outstanding_problems(problems[problems["site_check"] != ""])
