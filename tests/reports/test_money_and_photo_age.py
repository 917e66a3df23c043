from datetime import date

import pandas as pd
import pytest

from streetsafe.i18n import use_language
from streetsafe.reports.money import format_amount
from streetsafe.reports.photo_age import format_photo_age


@pytest.mark.parametrize(
    ("language", "amount", "currency", "expected"),
    [
        ("zh", 4_482_100, "¥", "448.21 万元"),
        ("zh", 123_456_789, "cny", "12,345.68 万元"),
        ("zh", 35.5, "¥", "35.50 元"),
        ("zh", 4_482_100, "EUR", "EUR 4,482,100"),
        ("en", 4_482_100, "¥", "¥4,482,100"),
    ],
)
def test_only_chinese_yuan_are_given_in_wan(language, amount, currency, expected):
    with use_language(language):
        assert format_amount(amount, currency) == expected


@pytest.mark.parametrize(
    ("taken", "expected_ending"),
    [
        ([None], "They have no date, so their age is unknown."),
        (["2026-12-01T08:00:00", None], "Median age: under a year. Photos with no date: 1."),
        (["2014", "2019-07", "2026-12-01"], "Median age: 7.5 years. The streets may have changed since."),
    ],
)
def test_photo_age_is_median_of_dated_photos(taken, expected_ending):
    assert format_photo_age(pd.Series(taken, dtype="str"), date(2027, 1, 1)).endswith(expected_ending)
