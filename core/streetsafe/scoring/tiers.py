"""Priority tiers of scored stretches, and the check that there is enough data to rank them.

`table` is always a table of stretches with the columns `spots`, `verdict`, `rank` and `worst_tenth`.
"""

import numpy as np
import pandas as pd

from streetsafe.i18n import gettext_noop, tr

TIERS = {
    "first": gettext_noop("Act first"),
    "next": gettext_noop("Look closer"),
    "later": gettext_noop("Later"),
    "fine": gettext_noop("Feels safe"),
    "expressway": gettext_noop("Expressway"),
}
SHORTLISTED_TIERS = ("first", "next", "later")
TIER_DESCRIPTIONS = {
    "first": gettext_noop("It feels unsafe, and is more likely than not to be among the worst tenth."),
    "next": gettext_noop("It may be among the worst tenth."),
    "later": gettext_noop("It does not feel safe, but is unlikely to be among the worst tenth."),
    "fine": gettext_noop("It feels safe."),
    "expressway": gettext_noop("Nobody walks here, so it is left off the shortlist and the programme."),
}
LIKELY_PROBABILITY = 0.5
POSSIBLE_PROBABILITY = 0.15
MIN_STRETCHES = 5
MIN_SPOTS = 2
"""With a single spot, the stretch's score cannot be separated from the noise of one photo."""


def compute_decile_size(stretch_count: int) -> int:
    """Return the number of stretches in one decile of `stretch_count`, at least 1."""
    return max(1, round(stretch_count / 10))


def _select_worst_decile(table: pd.DataFrame) -> pd.DataFrame:
    return table[table["rank"] <= compute_decile_size(table["rank"].count())]


def can_rank(table: pd.DataFrame) -> bool:
    """Return whether at least half of the stretches ranked in the worst decile are expected to belong there."""
    worst_decile = _select_worst_decile(table)
    probabilities = worst_decile["worst_tenth"].where(worst_decile["spots"] >= MIN_SPOTS, 0)
    return bool(table["rank"].count() >= MIN_STRETCHES and probabilities.mean() >= LIKELY_PROBABILITY)


def assign_tiers(table: pd.DataFrame) -> pd.Series:
    """Return a key of `TIERS` for each scored stretch. No stretch is "first" unless `can_rank(table)`."""
    probability = table["worst_tenth"]
    is_first_tier = (
        (table["verdict"] == "unsafe")
        & (probability >= LIKELY_PROBABILITY)
        & (table["spots"] >= MIN_SPOTS)
        & can_rank(table)
    )
    tier_names = np.select(
        [table["verdict"] == "safe", is_first_tier, probability >= POSSIBLE_PROBABILITY],
        ["fine", "first", "next"],
        "later",
    )
    return pd.Series(tier_names, table.index, "str").where(table["verdict"].notna())


def assign_expressway_tier(table: pd.DataFrame) -> pd.Series:
    """Return the `tier` of `table`, with "expressway" for each scored stretch that has that `street_type`."""
    return table["tier"].mask(table["tier"].notna() & (table["street_type"] == "expressway"), "expressway")


def format_rank_note(table: pd.DataFrame) -> str:
    """Return a translated message about the reliability of the ranking."""
    ranked_count = table["rank"].count()
    worst_decile = _select_worst_decile(table)
    if ranked_count < MIN_STRETCHES:
        return tr("Fewer than {least} stretches have photos, which is too few to rank.", least=MIN_STRETCHES)
    if can_rank(table):
        return tr(
            "The photos can rank the {count:,} stretches. A stretch that ranks in the worst tenth has, on average, "
            "a {chance:.0%} chance of truly being there.",
            count=ranked_count,
            chance=min(worst_decile["worst_tenth"].mean(), 0.99),
        )
    if worst_decile["spots"].median() < MIN_SPOTS:
        return tr(
            "The photos cannot rank the stretches, because most of the least safe ones were photographed at only "
            "one spot."
        )
    return tr("The photos cannot rank the stretches, because the differences between them could be due to chance.")
