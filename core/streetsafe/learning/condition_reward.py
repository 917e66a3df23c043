"""Named conditions, such as hoardings: a linear classifier on the embedding, and each condition's reward term."""

from dataclasses import dataclass

from scipy.special import expit

from streetsafe.arrays import FloatArray, apply_in_chunks

INTENSITY_TEMPERATURE = 3.0
"""A condition's intensity is sigmoid(log-odds / temperature).

Its probability saturates near 0 or 1, so a reward on the probability could not distinguish a slightly worn street from
a clean one.
"""
SCENE_NAMES = ["sideways", "type_expressway", "type_arterial", "type_local", "type_lane"]
"""The outputs of a scene classifier. The street type is the `type_` output with the highest log-odds."""


@dataclass(frozen=True)
class ConditionClassifier:
    """A multi-label linear classifier from an embedding to the log-odds of each condition."""

    names: list[str]
    weights: FloatArray
    """Shape (d, conditions)."""
    biases: FloatArray
    thresholds: FloatArray
    """The minimum probability at which each condition counts as detected."""

    def compute_log_odds(self, embeddings: FloatArray) -> FloatArray:
        """Map `embeddings`, (..., d), to (..., conditions). Patches give heat maps whose mean is the photo's value."""
        return embeddings.astype(float) @ self.weights + self.biases

    def compute_probabilities(self, embeddings: FloatArray) -> FloatArray:
        """Map `embeddings`, (n, d), to probabilities, (n, conditions)."""
        return apply_in_chunks(lambda block: expit(self.compute_log_odds(block)), embeddings)

    def compute_intensities(self, embeddings: FloatArray) -> FloatArray:
        """Return the intensity of each condition in each photo, from 0 to 1, with shape (n, conditions)."""
        return apply_in_chunks(lambda block: expit(self.compute_log_odds(block) / INTENSITY_TEMPERATURE), embeddings)

    def export_tensors(self, prefix: str) -> dict[str, FloatArray]:
        return {f"{prefix}.{key}": getattr(self, key) for key in _CLASSIFIER_TENSORS}


_CLASSIFIER_TENSORS = ("weights", "biases", "thresholds")


def _load_classifier(names: list[str], tensors: dict[str, FloatArray], prefix: str) -> ConditionClassifier:
    weights, biases, thresholds = (tensors[f"{prefix}.{key}"] for key in _CLASSIFIER_TENSORS)
    if not weights.shape[1:] == biases.shape == thresholds.shape == (len(names),):
        raise ValueError(f"the tensors of {prefix} do not have {len(names)} outputs")
    return ConditionClassifier(names, weights, biases, thresholds)


@dataclass(frozen=True)
class ConditionReward:
    """The conditions' reward term, Σ reward × (intensity − mean intensity). Arrays have shape (conditions,)."""

    classifier: ConditionClassifier
    rewards: FloatArray
    """The change in the log-odds of "safe" as a condition's intensity goes from 0 to 1."""
    prior_rewards: FloatArray
    """The rewards before fine-tuning: the distilled ones, or those of the bundled model."""
    mean_intensities: FloatArray
    """The mean over the training photos. A masked condition takes this value."""
    definitions_version: int = 1
    """The version of the condition definitions by which the detector's training photos were labelled."""
    scene_classifier: ConditionClassifier | None = None
    """Predicts `SCENE_NAMES` from the same embedding. It does not enter the reward."""
    separate_detector: ConditionClassifier | None = None
    """Replaces `classifier` in detection but not in the reward, so that it can improve without changing any score."""

    @property
    def detector(self) -> ConditionClassifier:
        """The classifier that reports conditions. It can have outputs that have no reward."""
        return self.separate_detector or self.classifier

    @property
    def names(self) -> list[str]:
        return self.classifier.names

    def compute_terms(self, embeddings: FloatArray) -> FloatArray:
        """Return each condition's log-odds of "safe", (n, conditions)."""
        return (self.classifier.compute_intensities(embeddings) - self.mean_intensities) * self.rewards

    def export_tensors(self) -> dict[str, FloatArray]:
        scene_tensors = self.scene_classifier.export_tensors("scene") if self.scene_classifier else {}
        return {
            **self.classifier.export_tensors("conditions"),
            **scene_tensors,
            **(self.separate_detector.export_tensors("detector") if self.separate_detector else {}),
            "conditions.rewards": self.rewards,
            "conditions.taught": self.prior_rewards,
            "conditions.typical": self.mean_intensities,
        }


def load_condition_reward(
    names: list[str], tensors: dict[str, FloatArray], definitions_version: int, detector_names: list[str]
) -> ConditionReward:
    """Invert `ConditionReward.export_tensors`. Raise `ValueError` if the tensor shapes do not match `names`."""
    classifier = _load_classifier(names, tensors, "conditions")
    scene_classifier = _load_classifier(SCENE_NAMES, tensors, "scene") if "scene.weights" in tensors else None
    rewards, prior_rewards, mean_intensities = (
        tensors[f"conditions.{key}"].reshape(len(names)) for key in ("rewards", "taught", "typical")
    )
    detector = _load_classifier(detector_names, tensors, "detector") if "detector.weights" in tensors else None
    return ConditionReward(
        classifier, rewards, prior_rewards, mean_intensities, definitions_version, scene_classifier, detector
    )
