"""Result types of a training run, and their formatting. Does not import torch, so pages can use it."""

from dataclasses import dataclass, field

import pandas as pd

from streetsafe.evaluation.label_requirements import MIN_LABELS, MIN_LABELS_PER_CLASS, MIN_SPATIAL_BLOCKS
from streetsafe.evaluation.result_tables import METRIC_TITLES, EvaluationInputHashes
from streetsafe.i18n import Message, tr
from streetsafe.intervals import IntervalEstimate


@dataclass(frozen=True)
class ModelComparison:
    """Metrics of a new model and the active model on the same labelled photos. Empty if there are too few photos."""

    rival: Message
    """Title of the model that was active."""
    photos: int
    """Number of labelled photos outside that model's training set."""
    new: dict[str, IntervalEstimate] = field(default_factory=dict)
    in_use: dict[str, IntervalEstimate] = field(default_factory=dict)
    auc_gain: IntervalEstimate | None = None


@dataclass(frozen=True)
class TrainingResult:
    """Result of a training run, stored as JSON by jobs."""

    key: str
    accuracy: dict[str, IntervalEstimate]
    """Cross-validated metrics on all labelled photos."""
    name: str
    comparison: ModelComparison | None
    basis: EvaluationInputHashes

    @property
    def is_clearly_worse(self) -> bool:
        """Whether the 95% interval of the AUC gain over the active model lies below zero."""
        return bool(self.comparison and self.comparison.auc_gain and self.comparison.auc_gain.high < 0)

    def build_metric_table(self) -> pd.DataFrame:
        """Return the formatted metrics: one column per model if they were compared, otherwise the new model's only."""
        new_model_heading = tr("New model: {name}", name=self.name)
        columns = {new_model_heading: self.accuracy}
        comparison = self.comparison
        if comparison and comparison.auc_gain:
            columns = {
                new_model_heading: comparison.new,
                tr("Model in use: {name}", name=comparison.rival): comparison.in_use,
            }
        cells = {
            heading: {tr(METRIC_TITLES[name]): f"{value:.3f}" for name, value in estimates.items()}
            for heading, estimates in columns.items()
        }
        return pd.DataFrame(cells)

    def format_conclusion(self) -> str:
        """Return a message that states which model has the higher AUC, or why that is undetermined."""
        comparison = self.comparison
        if comparison is None:
            return tr("The new model was not compared with another model.")
        names = {"new": self.name, "rival": comparison.rival}
        gain = comparison.auc_gain
        if gain is None:
            return tr("There are too few new labels to tell whether “{new}” is better than “{rival}”.", **names)
        if gain.low > 0:
            return tr("“{new}” is better than “{rival}” (change in AUC: {gain:+.3f}).", gain=gain, **names)
        if self.is_clearly_worse:
            return tr("“{new}” is worse than “{rival}” (change in AUC: {gain:+.3f}).", gain=gain, **names)
        return tr(
            "The labels do not show whether “{new}” or “{rival}” is better (change in AUC: {gain:+.3f}).",
            gain=gain,
            **names,
        )

    def format_test_method(self) -> str:
        """Return a message that describes the test set of `build_metric_table`."""
        comparison = self.comparison
        if comparison and comparison.auc_gain:
            return tr(
                "Both models were tested on the same {count:,} labelled photos. The model in use has not learned from "
                "them. The new model was tested on each by a copy that was trained without it.",
                count=comparison.photos,
            )
        single_model_message = tr(
            "The table is for the new model alone. Each photo was tested by a copy that was trained without it."
        )
        if comparison is None:
            return single_model_message
        requirement_message = tr(
            "A fair test needs {min_labels} labelled photos that the model in use has not learned from, with "
            "{min_of_each} safe and {min_of_each} unsafe, from {min_places} places. There are {count:,} such photos. "
            "More votes on the same photos do not help: label other photos.",
            min_labels=MIN_LABELS,
            min_of_each=MIN_LABELS_PER_CLASS,
            min_places=MIN_SPATIAL_BLOCKS,
            count=comparison.photos,
        )
        return f"{requirement_message} {single_model_message}"
