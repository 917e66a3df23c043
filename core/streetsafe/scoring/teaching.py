"""Active learning of a taught condition: which photos to propose, and the precision measured on the answers."""

from dataclasses import dataclass

import pandas as pd

from streetsafe.intervals import IntervalEstimate
from streetsafe.learning.study_readouts import TAUGHT_BASE_LOGIT, LinearReadout, fit_taught_readout

PROPOSAL_COUNT = 12
MAX_DETECTED_PROPOSALS = 8
MIN_POSITIVE_LABELS = 5
"""A study can use a taught condition once this many photos are labelled as showing it."""
PRECISION_WINDOW = 30
"""Precision is measured on at most this many of the latest answers, because earlier ones judged a weaker readout."""


@dataclass(frozen=True)
class TeachingState:
    labels: pd.DataFrame
    """Boolean `is_present` and `was_detected` by photo id, oldest first."""
    readout: LinearReadout | None
    """Fitted to `labels`. None until one is positive."""
    unlabelled_logits: pd.Series
    """The readout's log-odds by id, for the photos that have a file and no label. Empty without a readout."""

    @property
    def positive_count(self) -> int:
        return int(self.labels["is_present"].sum())

    @property
    def can_activate(self) -> bool:
        return self.positive_count >= MIN_POSITIVE_LABELS

    @property
    def detected_ids(self) -> pd.Index:
        """The unlabelled photos in which the readout detects the condition."""
        return self.unlabelled_logits.index[self.unlabelled_logits >= 0]

    @property
    def test_answers(self) -> pd.Series:
        """The latest answers about photos that were detected before the readout had seen their labels."""
        return self.labels.loc[self.labels["was_detected"], "is_present"].tail(PRECISION_WINDOW)

    def estimate_precision(self) -> IntervalEstimate | None:
        """Return the share of positive `test_answers` with its Wilson interval, or None if there are none."""
        from scipy.stats import binomtest

        if self.test_answers.empty:
            return None
        result = binomtest(int(self.test_answers.sum()), len(self.test_answers))
        return IntervalEstimate(result.statistic, *result.proportion_ci(method="wilson"))

    def propose_photos(self) -> pd.Index:
        """Return up to `PROPOSAL_COUNT` photo ids: a random sample of the detections, then the nearest misses.

        The sample is random, because the most confident detections would overstate the precision.
        """
        detected_logits = self.unlabelled_logits[self.detected_ids]
        sample_size = min(MAX_DETECTED_PROPOSALS, len(detected_logits))
        sample_ids = detected_logits.sample(sample_size, random_state=len(self.labels)).index
        nearest_misses = self.unlabelled_logits.drop(self.detected_ids).nlargest(PROPOSAL_COUNT - sample_size)
        return sample_ids.append(nearest_misses.index)


def compute_teaching_state(inputs: pd.DataFrame, labels: pd.DataFrame, viewable_ids: pd.Index) -> TeachingState:
    """Fit a readout on `inputs`, by photo id, to `labels`. Only photos in `viewable_ids` can be proposed."""
    labels = labels[labels.index.isin(inputs.index)]
    if not labels["is_present"].any():
        return TeachingState(labels, None, pd.Series(index=inputs.index[:0], dtype=float))
    readout = fit_taught_readout(inputs, labels["is_present"])
    logits = pd.Series(TAUGHT_BASE_LOGIT + readout.compute_logits(inputs.to_numpy()), inputs.index)
    return TeachingState(labels, readout, logits[logits.index.isin(viewable_ids.difference(labels.index))])
