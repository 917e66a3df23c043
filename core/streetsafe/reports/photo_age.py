"""The sentences on the number, dates and age of a study's photos."""

from datetime import date

import pandas as pd

from streetsafe.i18n import join_sentences, tr
from streetsafe.planning.evidence import MAX_PHOTO_AGE_YEARS

DAYS_PER_YEAR = 365.25


def _format_age(years: float) -> str:
    if years < 1:
        return tr("Median age: under a year.")
    age = tr("Median age: {years:.1f} years.", years=years)
    return join_sentences(age, tr("The streets may have changed since.") if years >= MAX_PHOTO_AGE_YEARS else "")


def format_photo_age(taken: pd.Series, today: date) -> str:
    """Return the count, date range and median age of photos. `taken` has ISO dates, which may be partial or missing."""
    count = tr("Street photos: {count:,}.", count=len(taken))
    dates = taken.dropna().str[:10]
    if dates.empty:
        return join_sentences(count, tr("They have no date, so their age is unknown."))
    period = (
        tr("The photos date from {date}.", date=dates.min())
        if dates.min() == dates.max()
        else tr("They were taken between {first} and {last}.", first=dates.min(), last=dates.max())
    )
    median_date = pd.Timestamp(dates.sort_values().iloc[len(dates) // 2]).date()
    undated_count = len(taken) - len(dates)
    return join_sentences(
        count,
        period,
        _format_age((today - median_date).days / DAYS_PER_YEAR),
        tr("Photos with no date: {count:,}.", count=undated_count) if undated_count else "",
    )
