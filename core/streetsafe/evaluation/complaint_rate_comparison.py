"""Comparison of scores with residents' complaint records. Results are counts per stretch, never single records."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import date
from typing import Literal

import numpy as np
import pandas as pd

from streetsafe.i18n import gettext_noop, join_sentences, tr
from streetsafe.intervals import IntervalEstimate
from streetsafe.learning.verdicts import round_score
from streetsafe.plotting import palette
from streetsafe.scoring.stretch_scores import StretchScores
from streetsafe.spatial import complaint_rates

MIN_RECORDS = 30
MIN_STRETCHES = 20
MIN_STRETCHES_WITH_RECORDS = 8
MIN_EXCESS_RECORDS = 3
"""Minimum number of records for a stretch to be flagged as having an excess."""
ComplaintRelation = Literal["too_little", "none", "more", "fewer"]
CONCLUSIONS = {
    "too_little": gettext_noop("There is too little data to say whether residents' records agree with the scores."),
    "none": gettext_noop("No clear relation was found between residents' records and the scores."),
    "more": gettext_noop("Residents' records agree with the scores: stretches that feel less safe have more of them."),
    "fewer": gettext_noop(
        "Residents' records contradict the scores: stretches that feel less safe have fewer of them."
    ),
}
DISAGREEMENT_TITLES = {
    "reported": gettext_noop("Scores well, many records"),
    "quiet": gettext_noop("Scores poorly, no records"),
}
EXPOSURE_GROUPS = {
    "all": gettext_noop("All stretches"),
    "fewer": gettext_noop("Fewer people nearby"),
    "more": gettext_noop("More people nearby"),
}
COMPLAINT_CAVEAT = gettext_noop(
    "Records show where people report, which also depends on who lives there and who calls. A relation does not "
    "show a cause."
)


@dataclass(frozen=True)
class LocatedComplaints:
    """Complaint records matched to stretches: the expensive, filter-independent part of a comparison."""

    records: pd.DataFrame
    """`day`, `category` and `stretch`, which is -1 for a record that is near no stretch."""
    stretches: pd.DataFrame
    """The scored rows of `StretchScores.table`, with `km` and `people`."""

    def list_categories(self) -> list[str]:
        """Return the categories, the most frequent first."""
        return self.records["category"].value_counts().index.tolist()

    def parse_dates(self) -> pd.Series:
        """Return each record's date as a timestamp. A month maps to its first day."""
        return pd.to_datetime(self.records["day"], format="ISO8601", errors="coerce")


@dataclass(frozen=True)
class ComplaintComparison:
    table: pd.DataFrame
    """`LocatedComplaints.stretches` with `records` and `disagreement` (a key of `DISAGREEMENT_TITLES`, or missing)."""
    unmatched_count: int
    """The number of records that are on no scored stretch."""
    bands: pd.DataFrame
    """`complaint_rates.compute_group_rates` for each of `EXPOSURE_GROUPS` (`people`) and each `band`, a class of
    `palette.build_score_scale`.
    """
    ratio: IntervalEstimate | None
    """`complaint_rates.estimate_rate_ratio`, or None with too little data."""

    @property
    def relation(self) -> ComplaintRelation:
        """Whether stretches with lower scores have "more" or "fewer" records."""
        if self.ratio is None:
            return "too_little"
        return "more" if self.ratio.low > 1 else "fewer" if self.ratio.high < 1 else "none"

    def get_disagreements(self, kind: str) -> pd.DataFrame:
        """Return the rows of `table` with the disagreement `kind`, by descending record count and ascending score."""
        matches = self.table[self.table["disagreement"] == kind]
        return matches.sort_values(["records", "score"], ascending=[False, True])

    def format_conclusion(self) -> str:
        """Return one translated sentence on whether the records agree with the scores."""
        return tr(CONCLUSIONS[self.relation])

    def format_finding(self) -> str:
        """Return the conclusion with the rate ratio and its interval."""
        if self.ratio is None:
            requirement = tr(
                "That needs at least {stretches} scored stretches, and {records} records on {spread} or more of them.",
                stretches=MIN_STRETCHES,
                records=MIN_RECORDS,
                spread=MIN_STRETCHES_WITH_RECORDS,
            )
            return join_sentences(self.format_conclusion(), requirement)
        ratio_text = tr(
            "Where the score is 0.1 lower, a kilometre has {ratio:.2f} times as many records (likely range: {low:.2f} "
            "to {high:.2f}).",
            ratio=self.ratio.value,
            low=self.ratio.low,
            high=self.ratio.high,
        )
        adjustment_note = tr("This allows for the people nearby.") if self.table["people"].any() else ""
        return join_sentences(self.format_conclusion(), ratio_text, adjustment_note)

    def format_coverage(self) -> str:
        """Return a message with the numbers of matched and unmatched records."""
        return tr(
            "Records compared: {used:,}. Left out because they are not on a stretch with photos: {elsewhere:,}.",
            used=self.table["records"].sum(),
            elsewhere=self.unmatched_count,
        )

    def build_band_table(self) -> pd.DataFrame:
        """Return `bands` with translated labels in `people` and `band`."""
        labels = dict(enumerate(palette.build_score_scale().labels))
        return self.bands.assign(
            people=self.bands["people"].map(EXPOSURE_GROUPS).map(tr), band=self.bands["band"].map(labels)
        )

    def format_band_rows(self) -> pd.DataFrame:
        """Return `bands` as formatted strings, with translated headers."""
        bands = self.build_band_table()
        exposure_column = {tr("People nearby"): bands["people"]} if bands["people"].nunique() > 1 else {}
        columns = {
            tr("Score"): bands["band"],
            tr("Length (km)"): bands["km"].map("{:,.1f}".format),
            tr("Records"): bands["records"].map("{:,}".format),
            tr("Records per kilometre"): [
                f"{row.per_km:,.1f} ({row.low:,.1f}–{row.high:,.1f})" for row in bands.itertuples()
            ],
        }
        return pd.DataFrame(exposure_column | columns)

    def format_disagreement_rows(self, stretches: StretchScores, max_count: int) -> pd.DataFrame:
        """Return up to `max_count` stretches per kind of disagreement as formatted strings, with translated headers."""
        matches = pd.concat([self.get_disagreements(kind).head(max_count) for kind in DISAGREEMENT_TITLES])
        columns = {
            tr("Stretch"): stretches.format_titles(matches.index),
            tr("Disagreement"): matches["disagreement"].map(DISAGREEMENT_TITLES).map(tr),
            tr("Records"): matches["records"].map("{:,}".format),
            tr("Score"): matches["score"].map(round_score).map("{:.2f}".format),
        }
        return pd.DataFrame(columns)


def _compute_band_rates(table: pd.DataFrame) -> pd.DataFrame:
    table = table[["records", "km"]].assign(
        band=palette.build_score_scale().classify_values(table["score"]),
        people=np.where(table["people"] > table["people"].median(), "more", "fewer"),
    )
    groups = [table.assign(people="all"), *([table] if table["people"].nunique() > 1 else [])]
    return pd.concat(
        [complaint_rates.compute_group_rates(group, ["people", "band"]) for group in groups], ignore_index=True
    )


def _classify_disagreements(table: pd.DataFrame) -> pd.Series:
    expected = table["km"] * table["records"].sum() / max(table["km"].sum(), 1e-9)
    has_high_score = (table["verdict"] == "safe") | (table["score"] > table["score"].median())
    has_excess_records = (
        has_high_score
        & (table["records"] >= MIN_EXCESS_RECORDS)
        & complaint_rates.detect_excess_counts(table["records"], expected)
    )
    lacks_records = table["tier"].isin(["first", "next"]) & (table["records"] == 0) & (expected >= 1)
    return pd.Series(np.where(has_excess_records, "reported", "quiet"), table.index, "str").where(
        has_excess_records | lacks_records
    )


def compare_complaints(
    located: LocatedComplaints,
    categories: Collection[str] = (),
    start_date: date | None = None,
    end_date: date | None = None,
) -> ComplaintComparison:
    """Compare records with scores, optionally filtered by `categories` and an inclusive date range."""
    records = located.records
    is_selected = records["category"].isin(categories) if categories else pd.Series(True, records.index)
    if start_date or end_date:
        is_selected &= located.parse_dates().between(
            pd.Timestamp(start_date or date.min), pd.Timestamp(end_date or date.max)
        )
    counts = records.loc[is_selected, "stretch"].value_counts().reindex(located.stretches.index, fill_value=0)
    table = located.stretches.assign(records=counts)
    has_enough_data = (
        len(table) >= MIN_STRETCHES and counts.sum() >= MIN_RECORDS and (counts > 0).sum() >= MIN_STRETCHES_WITH_RECORDS
    )
    return ComplaintComparison(
        table=table.assign(disagreement=_classify_disagreements(table)),
        unmatched_count=int(is_selected.sum() - counts.sum()),
        bands=_compute_band_rates(table),
        ratio=complaint_rates.estimate_rate_ratio(table) if has_enough_data else None,
    )
