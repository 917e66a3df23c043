"""Saves and loads the prior reward, which is distilled from a teacher network without safety labels."""

import json
from pathlib import Path

import numpy as np
from safetensors import safe_open
from safetensors.numpy import load_file, save_file

from streetsafe.arrays import FloatArray
from streetsafe.learning.condition_reward import load_condition_reward
from streetsafe.learning.mlp import load_network
from streetsafe.learning.reward import EmbeddingLinearTerm, RewardFunction
from streetsafe.learning.states import StateThresholds


def save_prior_reward(reward: RewardFunction, embedding_id: str, path: Path) -> None:
    """Write `reward` to the safetensors file `path`. `embedding_id` identifies its embedding network."""
    assert reward.conditions and reward.embedding_term
    tensors: dict[str, FloatArray] = {
        "typical": reward.mean_inputs,
        "cues": reward.embedding_term.weights,
        "centre": reward.embedding_term.centre,
    }
    tensors |= reward.network.export_tensors("reward") | reward.conditions.export_tensors()
    metadata: dict[str, object] = {
        "embedding": embedding_id,
        "conditions": reward.conditions.names,
        "detector_conditions": reward.conditions.detector.names,
        "definitions_version": reward.conditions.definitions_version,
        "thresholds": vars(reward.thresholds),
    }
    metadata["least_share"] = reward.min_prior_weight
    path.parent.mkdir(exist_ok=True)
    save_file(
        {name: np.ascontiguousarray(array) for name, array in tensors.items()}, path, {"card": json.dumps(metadata)}
    )


def load_prior_reward(path: Path, embedding_id: str) -> RewardFunction | None:
    """Return the reward in `path`, or None if its embedding network is not `embedding_id`."""
    with safe_open(path, "numpy") as file:
        metadata = json.loads(file.metadata()["card"])
    if metadata["embedding"] != embedding_id:
        return None
    tensors = load_file(path)
    return RewardFunction(
        "refined",
        StateThresholds(**metadata["thresholds"]),
        load_network(tensors, "reward"),
        tensors["typical"],
        EmbeddingLinearTerm(tensors["cues"], tensors["centre"]),
        load_condition_reward(
            metadata["conditions"],
            tensors,
            metadata["definitions_version"],
            metadata["detector_conditions"],
        ),
        metadata["least_share"],
    )
