"""Complaint records per stretch over a period, as annual rates per kilometre."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import date

import pandas as pd

DAYS_PER_YEAR = 365
MIN_PERIOD_DAYS = 90
"""Records that span fewer days give no annual rate."""


@dataclass(frozen=True)
class ComplaintCounts:
    table: pd.DataFrame
    """The `records` and `km` of each stretch, by id."""
    start: date
    end: date
    """Inclusive."""

    def compute_rate(self, stretch_ids: Collection[int]) -> float:
        """Return the records per kilometre and year on `stretch_ids`, or NaN if `table` has none of them."""
        rows = self.table[self.table.index.isin(stretch_ids)]
        years = ((self.end - self.start).days + 1) / DAYS_PER_YEAR
        return float(rows["records"].sum() / rows["km"].sum() / years) if len(rows) else float("nan")


def count_complaints(records: pd.DataFrame, km: pd.Series, since: date | None, until: date) -> ComplaintCounts | None:
    """Count the latest year of `records` (`day`, `stretch`) from `since` to `until`, on the stretches of `km`.

    The period is the span of those records, on any street, since an export does not state what it covers. Return None
    if that is under `MIN_PERIOD_DAYS`.
    """
    days = pd.to_datetime(records["day"], format="ISO8601", errors="coerce")
    days = days[days.between(pd.Timestamp(since or pd.Timestamp.min), pd.Timestamp(until))]
    if days.empty:
        return None
    days = days[days > days.max() - pd.Timedelta(days=DAYS_PER_YEAR)]
    if (days.max() - days.min()).days + 1 < MIN_PERIOD_DAYS:
        return None
    counts = records.loc[days.index, "stretch"].value_counts().reindex(km.index, fill_value=0)
    return ComplaintCounts(pd.DataFrame({"records": counts, "km": km}), days.min().date(), days.max().date())
