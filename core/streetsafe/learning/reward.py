"""The reward function: maps a photo's variables and embedding to the log-odds that it feels safe."""

from collections.abc import Collection
from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np
import pandas as pd

from streetsafe.arrays import FloatArray
from streetsafe.learning import states
from streetsafe.learning.condition_reward import ConditionReward
from streetsafe.learning.datasets import FeatureSet
from streetsafe.learning.mlp import TanhNetwork

RewardKind = Literal["paper", "refined"]
EMBEDDING_TERM_NAME = "cues"
"""Column name of the embedding term: the residual log-odds that no variable or condition explains."""


@dataclass(frozen=True)
class EmbeddingLinearTerm:
    """A linear term on a scene embedding. Being linear, it applies to each patch as well as to their mean."""

    weights: FloatArray
    centre: FloatArray

    def __call__(self, embeddings: FloatArray) -> FloatArray:
        # einsum converts half-precision embeddings as it goes, where `@` would copy them whole.
        return np.einsum("...d,d->...", embeddings, self.weights) - self.centre @ self.weights


def encode_inputs(variables: pd.DataFrame, thresholds: states.StateThresholds, kind: RewardKind) -> FloatArray:
    """Return the reward network's input: the state as ±1, or for `refined` the unrounded variables."""
    if kind == "paper":
        return 2.0 * states.encode_states(variables, thresholds).to_numpy() - 1
    return states.standardise_variables(variables, thresholds)


@dataclass(frozen=True)
class RewardFunction:
    kind: RewardKind
    thresholds: states.StateThresholds
    network: TanhNetwork
    mean_inputs: FloatArray
    """The mean input of the training photos. A masked variable takes this value."""
    embedding_term: EmbeddingLinearTerm | None = None
    conditions: ConditionReward | None = None
    min_prior_weight: float = 0.0
    """Minimum weight of this reward's predictions in the demonstrations when it is fine-tuned, for any label count.

    Only the distilled priors set it, so that the bundled models generalise beyond the Place Pulse cities.
    """
    prior_shares: dict[str, float] = field(default_factory=dict)
    """For each variable and condition, the share of its reward that the prior determined, and not the labels.

    Empty for a model of format 1 or 2, which did not record it.
    """

    def drop_embedding_terms(self) -> RewardFunction:
        """Return a copy without `embedding_term` and `conditions`, valid for another network's embedding."""
        return replace(self, embedding_term=None, conditions=None)

    def build_inputs(self, feature_set: FeatureSet, masked: Collection[str] = ()) -> FloatArray:
        """Return the network inputs, (n, variables), with the variables in `masked` set to `mean_inputs`."""
        is_masked = [name in masked for name in self.thresholds.names]
        return np.where(is_masked, self.mean_inputs, encode_inputs(feature_set.variables, self.thresholds, self.kind))

    def compute_embedding_term(self, feature_set: FeatureSet, masked: Collection[str] = ()) -> FloatArray:
        """Return the log-odds from `embedding_term`, which is 0 for a photo without an embedding."""
        if (
            self.embedding_term is None
            or feature_set.embeddings is None
            or feature_set.embeddings.empty
            or EMBEDDING_TERM_NAME in masked
        ):
            return np.zeros(len(feature_set.variables))
        term = pd.Series(self.embedding_term(feature_set.embeddings.to_numpy()), feature_set.embeddings.index)
        return term.reindex(feature_set.variables.index, fill_value=0.0).to_numpy()

    def compute_condition_terms(self, feature_set: FeatureSet, masked: Collection[str] = ()) -> pd.DataFrame:
        """Return the log-odds from each condition, which are 0 for a photo without the embedding."""
        index = feature_set.variables.index
        names = self.conditions.names if self.conditions else []
        if self.conditions is None or feature_set.embeddings is None or feature_set.embeddings.empty:
            return pd.DataFrame(0.0, index, names)
        terms = self.conditions.compute_terms(feature_set.embeddings.to_numpy())
        terms[:, [name in masked for name in names]] = 0
        return pd.DataFrame(terms, feature_set.embeddings.index, names, copy=False).reindex(index, fill_value=0.0)

    def sum_embedding_log_odds(self, feature_set: FeatureSet, masked: Collection[str] = ()) -> FloatArray:
        """Return the sum of the condition terms and the embedding term, in log-odds."""
        return self.compute_condition_terms(feature_set, masked).to_numpy().sum(1) + self.compute_embedding_term(
            feature_set, masked
        )

    def compute_margin(self, feature_set: FeatureSet, masked: Collection[str] = ()) -> FloatArray:
        """Return R(safe) − R(unsafe), the log-odds of "safe"."""
        return self.network.compute_margin(self.build_inputs(feature_set, masked)) + self.sum_embedding_log_odds(
            feature_set, masked
        )

    def build_observations(self, feature_set: FeatureSet) -> FloatArray:
        """Return the agent's observations: the inputs, plus `sum_embedding_log_odds` as a last column if it applies."""
        inputs = self.build_inputs(feature_set)
        if self.embedding_term is None and self.conditions is None:
            return inputs
        return np.column_stack([inputs, self.sum_embedding_log_odds(feature_set)])

    def compute_rewards(self, observations: FloatArray) -> FloatArray:
        """Return the centred rewards for "safe" and "unsafe", (n, 2)."""
        variable_count = len(self.mean_inputs)
        margin = self.network.compute_margin(observations[:, :variable_count]) + observations[:, variable_count:].sum(1)
        return np.column_stack([margin, -margin]) / 2


def compute_safe_probability(margin: FloatArray) -> FloatArray:
    """Return the score: the softmax policy's probability of "safe"."""
    return 0.5 + 0.5 * np.tanh(margin / 2)
