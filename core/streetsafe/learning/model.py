"""The safety model: prediction, the model card, and serialisation to a directory of JSON and safetensors."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pandas as pd
from pydantic import TypeAdapter
from pydantic_core import from_json
from safetensors import SafetensorError
from safetensors.numpy import load, save

from streetsafe.arrays import FloatArray, IntArray
from streetsafe.errors import InputError
from streetsafe.i18n import Message
from streetsafe.intervals import IntervalEstimate
from streetsafe.learning import states
from streetsafe.learning.condition_reward import ConditionClassifier, load_condition_reward
from streetsafe.learning.datasets import FeatureSet
from streetsafe.learning.mlp import SAFE, TanhNetwork, load_network
from streetsafe.learning.out_of_distribution import OutOfDistributionDetector
from streetsafe.learning.reward import EmbeddingLinearTerm, RewardFunction, compute_safe_probability
from streetsafe.learning.training_config import REPLICA_COUNT, TrainingConfig
from streetsafe.learning.verdicts import classify_scores

FORMAT_VERSION = 3
CARD_FILE = "model.json"
WEIGHTS_FILE = "weights.safetensors"


@dataclass(frozen=True)
class ModelCard:
    """A model's training data, configuration and accuracy, stored in `CARD_FILE`."""

    name: str
    created: str
    recipe: TrainingConfig
    thresholds: states.StateThresholds
    segmenter: str
    embedding: str
    """The id of the network whose embedding the model reads."""
    study: str
    photos: int
    raters: str
    licence: str
    started_from: str | None = None
    accuracy: dict[str, IntervalEstimate] = field(default_factory=dict)
    """On held-out folds of the training photos."""
    after_dark: bool = False
    """Whether the model was trained on night photos. It then scores only night photos."""


@dataclass(frozen=True)
class SafetyModel:
    card: ModelCard
    reward: RewardFunction
    policy: TanhNetwork
    replicas: list[TanhNetwork]
    """Bootstrap refits of the reward network. Their variance gives the uncertainty of an effect."""
    out_of_distribution_detector: OutOfDistributionDetector | None
    training_fingerprints: IntArray
    """`compute_fingerprints` of the training photos of this model and of its prior model."""

    @property
    def condition_names(self) -> list[str]:
        """The conditions that have a reward in this model, if any."""
        return self.reward.conditions.names if self.reward.conditions else []

    @property
    def detector_names(self) -> list[str]:
        """The conditions that this model detects in a whole view, if any."""
        return self.reward.conditions.detector.names if self.reward.conditions else []

    @property
    def definitions_version(self) -> int:
        """The version of the definitions of `detector_names`."""
        return self.reward.conditions.definitions_version if self.reward.conditions else 1

    @property
    def scene_classifier(self) -> ConditionClassifier | None:
        """The classifier of the view direction and the street type. Models of formats 1 and 2 have none."""
        return self.reward.conditions.scene_classifier if self.reward.conditions else None

    def was_trained_on(self, photo_fingerprints: IntArray) -> bool:
        """Return whether any of `photo_fingerprints` is in the training data."""
        return bool(np.isin(photo_fingerprints, self.training_fingerprints).any())

    def predict_condition_probabilities(self, feature_set: FeatureSet) -> pd.DataFrame:
        """Return one probability column per condition, if any. A photo without an embedding gets NaN."""
        conditions = self.reward.conditions
        index = feature_set.variables.index
        if conditions is None or feature_set.embeddings is None or feature_set.embeddings.empty:
            return pd.DataFrame(np.nan, index, self.detector_names)
        probabilities = conditions.detector.compute_probabilities(feature_set.embeddings.to_numpy())
        return pd.DataFrame(probabilities, feature_set.embeddings.index, self.detector_names).reindex(index)

    def apply_condition_thresholds(self, probabilities: pd.DataFrame) -> pd.DataFrame:
        """Return whether each of `probabilities` is at least its condition's threshold."""
        conditions = self.reward.conditions
        return probabilities >= (conditions.detector.thresholds if conditions else 1.0)

    def detect_conditions(self, feature_set: FeatureSet) -> pd.DataFrame:
        """Return whether each condition is detected in each photo."""
        return self.apply_condition_thresholds(self.predict_condition_probabilities(feature_set))

    def predict(self, feature_set: FeatureSet) -> pd.DataFrame:
        """Return `score` (0 to 1), `verdict`, `policy`, `state` and `unfamiliar`. No row depends on another.

        `policy` is the action that the agent takes, "safe" or "unsafe".
        """
        observations = self.reward.build_observations(feature_set)
        scores = pd.Series(
            compute_safe_probability(2 * self.reward.compute_rewards(observations)[:, SAFE]),
            feature_set.variables.index,
        )
        actions = pd.array(["safe", "unsafe"], "str").take(self.policy(observations).argmax(1))
        results = pd.DataFrame(index=feature_set.variables.index).assign(
            score=scores,
            verdict=classify_scores(scores),
            policy=actions,
            state=states.format_state_bits(states.encode_states(feature_set.variables, self.reward.thresholds)),
            unfamiliar=False,
        )
        if self.out_of_distribution_detector and feature_set.embeddings is not None and len(feature_set.embeddings):
            is_out_of_distribution = (
                self.out_of_distribution_detector.compute_distances(feature_set.embeddings.to_numpy()) > 1
            )
            results["unfamiliar"] = results.index.isin(feature_set.embeddings.index[is_out_of_distribution])
        return results


@dataclass(frozen=True)
class _CardFile:
    format: int
    weights_sha256: str
    card: ModelCard
    conditions: list[str] = field(default_factory=list)
    detector_conditions: list[str] = field(default_factory=list)
    definitions_version: int = 1
    prior_shares: dict[str, float] = field(default_factory=dict)


_CARD_FILE_ADAPTER = TypeAdapter(_CardFile)


def compute_fingerprints(digests: Iterable[str]) -> IntArray:
    """Return the first 60 bits of each hexadecimal photo digest as int64."""
    return np.array([int(digest[:15], 16) for digest in digests], np.int64)


def serialise_model(model: SafetyModel) -> dict[str, bytes]:
    """Return the contents of `CARD_FILE` and `WEIGHTS_FILE`, keyed by file name."""
    tensors: dict[str, FloatArray | IntArray] = {
        "typical": model.reward.mean_inputs,
        "seen": model.training_fingerprints,
    }
    tensors |= model.reward.network.export_tensors("reward") | model.policy.export_tensors("policy")
    for index, replica in enumerate(model.replicas):
        tensors |= replica.export_tensors(f"replica{index}")
    for prefix, component in (
        ("cues", model.reward.embedding_term),
        ("familiarity", model.out_of_distribution_detector),
    ):
        tensors |= {f"{prefix}.{name}": array for name, array in (vars(component) if component else {}).items()}
    conditions = model.reward.conditions
    tensors |= conditions.export_tensors() if conditions else {}
    weights = save({name: np.ascontiguousarray(array) for name, array in tensors.items()})
    digest = hashlib.sha256(weights).hexdigest()
    card_file = _CardFile(
        FORMAT_VERSION,
        digest,
        model.card,
        model.condition_names,
        model.detector_names,
        model.definitions_version,
        model.reward.prior_shares,
    )
    return {CARD_FILE: _CARD_FILE_ADAPTER.dump_json(card_file, indent=2) + b"\n", WEIGHTS_FILE: weights}


def deserialise_model(name: str, card_bytes: bytes, weights_bytes: bytes) -> SafetyModel:
    """Invert `serialise_model`. Raise `InputError`, citing `name`, if the data is corrupt or of a newer format."""
    try:
        if from_json(card_bytes)["format"] > FORMAT_VERSION:
            raise InputError(
                Message(
                    "The model {name} was made with a newer version of Streetsafe. Update Streetsafe to use it.",
                    name=name,
                )
            )
        card_file = _CARD_FILE_ADAPTER.validate_json(card_bytes)
        if card_file.weights_sha256 != hashlib.sha256(weights_bytes).hexdigest():
            raise ValueError("the weights are not those that the card describes")
        tensors = load(weights_bytes)
        card = card_file.card
        embedding_tensors, detector_tensors = (
            {name.removeprefix(prefix): array for name, array in tensors.items() if name.startswith(prefix)}
            for prefix in ("cues.", "familiarity.")
        )
        network = load_network(tensors, "reward")
        policy = load_network(tensors, "policy")
        conditions = (
            load_condition_reward(
                card_file.conditions, tensors, card_file.definitions_version, card_file.detector_conditions
            )
            if card_file.conditions
            else None
        )
        reward = RewardFunction(
            card.recipe.kind,
            card.thresholds,
            network,
            tensors["typical"],
            EmbeddingLinearTerm(**embedding_tensors) if embedding_tensors else None,
            conditions,
            prior_shares=card_file.prior_shares,
        )
        replicas = [load_network(tensors, f"replica{index}") for index in range(REPLICA_COUNT)]
        model = SafetyModel(
            card,
            reward,
            policy,
            replicas,
            OutOfDistributionDetector(**detector_tensors) if detector_tensors else None,
            tensors["seen"],
        )
        # A trial prediction makes inconsistent tensor shapes fail at load time.
        variables = pd.DataFrame([card.thresholds.means], columns=card.thresholds.names)
        model.predict(FeatureSet(variables, pd.DataFrame([embedding_tensors["centre"]]) if embedding_tensors else None))
    except (ValueError, LookupError, TypeError, SafetensorError) as error:
        raise InputError(
            Message("The model {name} is damaged. Copy it again, or choose or train another model.", name=name)
        ) from error
    return model


def save_model(model: SafetyModel, directory: Path) -> None:
    directory.mkdir(parents=True, exist_ok=True)
    for name, content in serialise_model(model).items():
        (directory / name).write_bytes(content)


def load_model(directory: Path) -> SafetyModel:
    try:
        return deserialise_model(
            directory.name, (directory / CARD_FILE).read_bytes(), (directory / WEIGHTS_FILE).read_bytes()
        )
    except OSError as error:
        raise InputError(
            Message(
                "The folder {folder} does not contain a complete model. It must contain {card_file} and "
                "{weights_file}.",
                folder=directory,
                card_file=CARD_FILE,
                weights_file=WEIGHTS_FILE,
            )
        ) from error
