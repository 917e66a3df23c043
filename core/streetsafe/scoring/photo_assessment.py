"""Assessment of a single photo for display: verdict, reasons, contributions, heat maps and state bits."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import pandas as pd
from PIL import Image
from scipy.special import expit, logit

from streetsafe.arrays import FloatArray
from streetsafe.i18n import tr
from streetsafe.imagery import corrections
from streetsafe.imagery.decoding import concatenate_images
from streetsafe.learning import states
from streetsafe.learning.datasets import FeatureSet
from streetsafe.learning.model import SafetyModel
from streetsafe.learning.reward import EMBEDDING_TERM_NAME
from streetsafe.photo_features import QualityRecord, SegmentationMask
from streetsafe.rejection_reasons import RejectionReason
from streetsafe.scoring.diagnosis import Diagnosis
from streetsafe.scoring.explanations import ScoreEvidence, compute_evidence, format_verdict_explanation, get_term_title
from streetsafe.vision.inspection import load_inspection_head


def format_quality_notes(quality_record: QualityRecord | None) -> str:
    """Return a translated list of the corrections applied to a photo, with a warning if it is tilted."""
    if quality_record is None:
        return ""
    warnings = [RejectionReason.TILTED.message] if quality_record.tilted else []
    return "; ".join(tr(message) for message in [*corrections.list_correction_messages(quality_record), *warnings])


@dataclass(frozen=True)
class PhotoAssessment:
    """The inputs and model outputs displayed for one photo."""

    model: SafetyModel
    feature_set: FeatureSet
    diagnosis: Diagnosis
    views: list[Image.Image]
    """Several for a panorama, and none if the study does not have the photo's file."""
    mask: SegmentationMask | None
    patches: FloatArray | None
    """Patch embeddings of shape (rows, columns, d). They are not stored in a study."""
    is_variables_only: bool
    quality_record: QualityRecord | None
    load_bundled_model: Callable[[str], SafetyModel]
    """Loads a bundled model by name. It is called only for `paper_model`."""
    attention_maps: FloatArray | None = None
    """Those of the photo's `Inspection`. They are not stored in a study."""

    @cached_property
    def image(self) -> Image.Image | None:
        """The views concatenated horizontally, aligned with `mask` and `patches`."""
        return concatenate_images(self.views) if self.views else None

    @cached_property
    def prediction(self) -> pd.Series:
        return self.model.predict(self.feature_set).iloc[0]

    @property
    def paper_prediction(self) -> pd.Series:
        """The prediction of the paper's model."""
        return self.paper_model.predict(FeatureSet(self.feature_set.variables)).iloc[0]

    @property
    def paper_model(self) -> SafetyModel:
        return self.model if self.model.reward.kind == "paper" else self.load_bundled_model("paper")

    @cached_property
    def evidence(self) -> ScoreEvidence:
        return compute_evidence(self.model, self.feature_set, self.diagnosis)

    @property
    def conditions(self) -> pd.Series:
        """The probability of each detected condition, highest first."""
        probabilities = self.diagnosis.probabilities.iloc[0]
        return probabilities[self.evidence.list_detected_conditions(probabilities.name)].sort_values(ascending=False)

    def format_warnings(self) -> str:
        """Return the photo's corrections and warnings as one translated line."""
        distribution_warning = tr(RejectionReason.OUT_OF_DISTRIBUTION.message) if self.prediction["unfamiliar"] else ""
        return "; ".join(filter(None, [format_quality_notes(self.quality_record), distribution_warning]))

    def format_explanation(self) -> str:
        """Return a translated explanation of the verdict, in one or two sentences."""
        return format_verdict_explanation(self.evidence, self.prediction.name, self.prediction["verdict"])

    def compute_contributions(self) -> pd.Series:
        """Return log-odds by term title. Their sum plus an average street's log-odds is the score's log-odds."""
        rewards = self.evidence.rewards.iloc[0]
        detected = [name for name in self.conditions.index if name in self.model.condition_names]
        undetected = [name for name in self.model.condition_names if name not in detected]
        contributions = rewards[[*detected, *self.model.card.thresholds.names]].sort_values()
        contributions = contributions.rename(lambda name: get_term_title(name, self.model))
        if undetected:
            contributions[tr("Conditions not seen")] = rewards[undetected].sum()
        if EMBEDDING_TERM_NAME in rewards:
            contributions[get_term_title(EMBEDDING_TERM_NAME)] = rewards[EMBEDDING_TERM_NAME]
        return contributions

    def compute_score_effects(self) -> pd.Series:
        """Return the contributions in score units. They sum to the score minus that of an average street."""
        contributions = self.compute_contributions()
        total = contributions.sum()
        score = self.prediction["score"]
        baseline_score = expit(logit(score) - total)
        return contributions * ((score - baseline_score) / total if abs(total) > 1e-6 else score * (1 - score))

    def is_from_inspection(self, name: str) -> bool:
        """Return whether the photo's inspection assesses the condition `name`."""
        return self.diagnosis.locate_condition(self.prediction.name, name) is not None

    def has_heat_map(self, name: str) -> bool:
        """Return whether the arrays that `compute_heat_map` needs for `name` are present."""
        return (self.attention_maps if self.is_from_inspection(name) else self.patches) is not None

    def compute_heat_map(self, name: str) -> FloatArray:
        """Return the evidence, (rows, columns), for the condition `name` or, for `EMBEDDING_TERM_NAME`, for "safe".

        It is the inspection's attention if that assesses `name`, and otherwise the log-odds of each patch.
        """
        if self.is_from_inspection(name):
            assert self.attention_maps is not None
            return self.attention_maps[load_inspection_head().output_names.index(name)]
        reward = self.model.reward
        assert self.patches is not None and reward.embedding_term is not None
        if name == EMBEDDING_TERM_NAME:
            return reward.embedding_term(self.patches)
        if name in self.diagnosis.readouts.taught:
            return self.diagnosis.readouts.taught[name].compute_logits(self.patches)
        assert reward.conditions is not None
        detector = reward.conditions.detector
        return detector.compute_log_odds(self.patches)[..., detector.names.index(name)]


def build_state_table(model: SafetyModel, variables: pd.DataFrame) -> pd.DataFrame:
    """Return one photo's `value`, `threshold` and `bit`, by variable."""
    thresholds = model.card.thresholds
    bits = states.encode_states(variables, thresholds).iloc[0]
    return pd.DataFrame({"value": variables[thresholds.names].iloc[0], "threshold": thresholds.means, "bit": bits})
