"""The summary of a survey's votes, ratings and reliability."""

from dataclasses import dataclass

import pandas as pd

from streetsafe.i18n import tr


@dataclass(frozen=True)
class SurveyOverview:
    vote_count: int
    """Votes that count in the ratings."""
    excluded_count: int
    """Votes from excluded voters."""
    repeated_count: int
    """Votes from the other voters on a pair that they had already answered."""
    voter_count: int
    comparisons_per_photo: float
    """Mean over the survey's photos."""
    reliability: float | None
    remaining_vote_estimate: int
    ratings: pd.DataFrame
    voter_flags: pd.DataFrame

    def format_metrics(self) -> dict[str, str]:
        """Return the summary metrics as formatted text, keyed by translated title."""
        return {
            tr("Votes counted"): f"{self.vote_count:,}",
            tr("Voters"): f"{self.voter_count:,}",
            tr("Comparisons per photo"): f"{self.comparisons_per_photo:.1f}",
            tr("Split-half reliability"): "–" if self.reliability is None else f"{self.reliability:.2f}",
            tr("Votes still needed"): f"≈ {self.remaining_vote_estimate:,}",
        }

    def format_uncounted_note(self) -> str:
        """Return a breakdown of the votes that are stored but not counted, or "" if there are none."""
        if not self.excluded_count and not self.repeated_count:
            return ""
        return tr(
            "Votes stored: {stored:,}. Counted: {counted:,}. Not counted: {repeated:,} on a pair that the voter had "
            "already answered (the survey repeats some pairs as a check), and {excluded:,} from excluded voters.",
            stored=self.vote_count + self.excluded_count + self.repeated_count,
            counted=self.vote_count,
            repeated=self.repeated_count,
            excluded=self.excluded_count,
        )
