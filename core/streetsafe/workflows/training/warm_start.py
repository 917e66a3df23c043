"""Selects the initial reward (warm start) of a training run."""

from dataclasses import dataclass, replace

from streetsafe import settings
from streetsafe.arrays import IntArray
from streetsafe.learning.model import SafetyModel
from streetsafe.learning.reward import RewardFunction
from streetsafe.learning.training_config import TrainingConfig
from streetsafe.storage import models


@dataclass(frozen=True)
class WarmStart:
    reward: RewardFunction | None = None
    """Initial reward. None means training from scratch."""
    model: SafetyModel | None = None
    """The bundled model that `reward` comes from. None for a prior reward."""

    def get_replica_reward(self, replica_index: int) -> RewardFunction | None:
        """Return the initial reward of replica `replica_index`, which inherits the bundled model's uncertainty."""
        if self.reward and self.model:
            return replace(self.reward, network=self.model.replicas[replica_index])
        return self.reward


def select_warm_start(recipe: TrainingConfig, photo_fingerprints: IntArray, embedding: str) -> WarmStart:
    """Return the warm start for the photos `photo_fingerprints` and the network id `embedding`.

    A bundled model that was trained on these photos would leak labels into the held-out metrics. The prior reward,
    which uses no labels, is then used instead.
    """
    if not recipe.from_bundled:
        return WarmStart()
    model = models.load_bundled_model(
        settings.DETAILED_MODEL if recipe.backbone == settings.DETAILED_MODEL else recipe.kind
    )
    if model.was_trained_on(photo_fingerprints):
        return WarmStart(None if recipe.kind == "paper" else models.load_bundled_prior_reward(embedding))
    # Weights fitted to one network's embedding do not transfer to another's.
    return WarmStart(model.reward if model.card.embedding == embedding else model.reward.drop_embedding_terms(), model)
