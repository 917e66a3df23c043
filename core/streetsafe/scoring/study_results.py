"""The per-photo scores of a study, and the subsets and counts derived from them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from streetsafe.arrays import FloatArray
from streetsafe.i18n import Message, gettext_noop, tr
from streetsafe.learning.datasets import FeatureSet
from streetsafe.learning.model import SafetyModel
from streetsafe.learning.verdicts import VERDICTS
from streetsafe.photo_features import QualityRecord
from streetsafe.photo_status import PhotoStatus, select_usable_photos
from streetsafe.rejection_reasons import REJECTION_MESSAGES, RejectionReason
from streetsafe.scoring.camera_advice import format_camera_advice
from streetsafe.scoring.diagnosis import Diagnosis

DISCLAIMER = gettext_noop("Scores estimate how safe a place feels. They do not measure crime.")
NO_NIGHT_MODEL_MESSAGE = gettext_noop(
    "This is a night study. It has no scores until you collect ratings of its photos in a survey, train a model on "
    "them, and use that model."
)


@dataclass(frozen=True)
class StudyResults:
    model: SafetyModel
    photos: pd.DataFrame
    """Every photo and planned point, by id. Processed photos have variables, conditions and predictions."""
    feature_set: FeatureSet
    features: pd.DataFrame
    diagnosis: Diagnosis
    """Of each scored photo. The condition columns of `photos` are its probabilities."""
    quality_records: dict[int, QualityRecord]
    """The quality record of each processed photo, by id."""
    lacks_night_model: bool
    """True for a night study whose model was not trained on night photos. It has no scores."""

    @property
    def has_only_planned_points(self) -> bool:
        """Whether the study has planned points, and none of its rows has a photo or a score."""
        return self.scored_photos.empty and bool(self.photos["from_plan"].any() and self.photos["digest"].isna().all())

    @cached_property
    def scored_photos(self) -> pd.DataFrame:
        """The photos that have a score."""
        return self.photos[self.photos["score"].notna()]

    @cached_property
    def processed_photos(self) -> pd.DataFrame:
        """The photos that have a score, or will have one once the study has a night model."""
        return self.photos.loc[list(self.quality_records)] if self.lacks_night_model else self.scored_photos

    @cached_property
    def reliable_photos(self) -> pd.DataFrame:
        """The scored, in-distribution photos. Only these are used in averages and rankings."""
        return self.scored_photos[~self.scored_photos["unfamiliar"]]

    @cached_property
    def rejection_reasons(self) -> pd.Series:
        """The English message for each rejected or out-of-distribution photo, by id."""
        codes = self.photos["problem"].mask(self.photos["unfamiliar"], RejectionReason.OUT_OF_DISTRIBUTION.value)
        return codes.dropna().map(REJECTION_MESSAGES).astype("str")

    def get_camera_advice(self) -> list[Message]:
        """Return warnings if most photos come from a tilted or obstructed camera."""
        return format_camera_advice(
            self.quality_records.values(), int((self.photos["problem"] == RejectionReason.OBSTRUCTED).sum())
        )

    @cached_property
    def verdict_counts(self) -> dict[str, int]:
        """The number of photos per verdict. The UI, reports and the CLI all use these counts."""
        counts = self.scored_photos["verdict"].value_counts()
        return {name: int(counts.get(name, 0)) for name in VERDICTS}

    @cached_property
    def mappable_photos(self) -> pd.DataFrame:
        """The located photos and planned points that are not rejected."""
        return self.photos[self.photos["lat"].notna() & (self.photos["status"] != PhotoStatus.REJECTED)]

    @cached_property
    def pending_count(self) -> int:
        """The number of photos awaiting inference."""
        usable = select_usable_photos(self.photos[["file", "status"]])
        return len(usable.index.difference(self.processed_photos.index))

    @cached_property
    def variables_only_ids(self) -> pd.Index:
        """The ids of scored photos that lack the model's embedding. Their scores use only the variables."""
        assert self.feature_set.embeddings is not None
        return self.scored_photos.index.difference(self.feature_set.embeddings.index)

    @cached_property
    def _sorted_scores(self) -> FloatArray:
        return np.sort(self.reliable_photos["score"].to_numpy())

    def format_verdict_counts(self) -> dict[str, str]:
        """Return the formatted count and percentage of photos per verdict, keyed by translated title."""
        total = max(1, len(self.scored_photos))
        return {tr(VERDICTS[name]): f"{count:,} ({count / total:.0%})" for name, count in self.verdict_counts.items()}

    def compute_percentile_rank(self, score: float) -> float | None:
        """Return the fraction of reliable photos below `score` (ties count half), or None with fewer than 20."""
        sorted_scores = self._sorted_scores
        if len(sorted_scores) < 20:
            return None
        return (
            float(np.searchsorted(sorted_scores, score - 1e-9) + np.searchsorted(sorted_scores, score + 1e-9))
            / 2
            / len(sorted_scores)
        )
