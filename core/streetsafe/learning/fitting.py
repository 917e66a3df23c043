"""Fits a `paper` or `refined` reward to labelled photos, from scratch or from a prior reward."""

from dataclasses import replace
from typing import TypeGuard

import numpy as np
import pandas as pd

from streetsafe.arrays import FloatArray
from streetsafe.learning.datasets import FeatureSet, LabelledDataset
from streetsafe.learning.fine_tuning import fine_tune_reward
from streetsafe.learning.medirl import recover_reward
from streetsafe.learning.mlp import TanhNetwork
from streetsafe.learning.regression import blend_demonstrations, estimate_prior_weight, fit_calibration, fit_residual
from streetsafe.learning.reward import EmbeddingLinearTerm, RewardFunction, compute_safe_probability, encode_inputs
from streetsafe.learning.states import StateThresholds, fit_thresholds
from streetsafe.learning.training_config import TrainingConfig
from streetsafe.progress import ProgressCallback, ignore_progress


def _blend_with_prior(
    inputs: FloatArray, safe_probabilities: FloatArray, prior_predictions: FloatArray, groups: pd.Series
) -> tuple[FloatArray, float]:
    """Blend `prior_predictions` into the demonstrations. Return them, and the pseudo-count that this adds."""
    prior_predictions = (prior_predictions - prior_predictions.mean() + safe_probabilities.mean()).clip(0, 1)
    return blend_demonstrations(
        prior_predictions,
        safe_probabilities,
        estimate_prior_weight(inputs, safe_probabilities, prior_predictions, groups),
    )


def _add_embedding_term(
    reward: RewardFunction, examples: LabelledDataset, prior_term: EmbeddingLinearTerm | None
) -> RewardFunction:
    """Fit the linear embedding term to the variables' residual, and calibrate the sum on held-out folds."""
    assert examples.feature_set.embeddings is not None
    embeddings = examples.feature_set.embeddings.to_numpy(float)
    safe_probabilities = examples.safe_probabilities.to_numpy()
    centre = embeddings.mean(0)
    variable_log_odds = reward.compute_margin(examples.feature_set)
    embeddings = embeddings - centre
    prior_weights = np.zeros_like(centre) if prior_term is None else prior_term.weights
    shift, variable_factor, prior_factor = fit_calibration(
        [variable_log_odds, embeddings @ prior_weights], safe_probabilities
    )
    base_log_odds = shift + variable_factor * variable_log_odds + prior_factor * embeddings @ prior_weights
    residual_weights, held_out_log_odds = fit_residual(embeddings, safe_probabilities, base_log_odds, examples.groups)
    shift, variable_factor, prior_factor, residual_factor = fit_calibration(
        [variable_log_odds, embeddings @ prior_weights, held_out_log_odds], examples.labels.to_numpy(float)
    )
    embedding_term = EmbeddingLinearTerm(prior_factor * prior_weights + residual_factor * residual_weights, centre)
    return replace(reward, network=reward.network.rescale_margin(variable_factor, shift), embedding_term=embedding_term)


def _fit_variable_reward(
    examples: LabelledDataset,
    thresholds: StateThresholds,
    config: TrainingConfig,
    prior_reward: RewardFunction | None,
    progress: ProgressCallback = ignore_progress,
) -> RewardFunction:
    variables = examples.feature_set.variables
    inputs = encode_inputs(variables, thresholds, config.kind)
    safe_probabilities = (examples.labels if config.kind == "paper" else examples.safe_probabilities).to_numpy(float)
    pseudo_count = 0.0
    if prior_reward is not None:
        prior_predictions = compute_safe_probability(prior_reward.compute_margin(FeatureSet(variables)))
        safe_probabilities, pseudo_count = _blend_with_prior(
            inputs, safe_probabilities, prior_predictions, examples.groups
        )
    network = recover_reward(
        inputs, safe_probabilities, config.steps, config.seed, pseudo_count=pseudo_count, progress=progress
    )
    prior_share = round(pseudo_count / (pseudo_count + len(inputs)), 3)
    return RewardFunction(
        config.kind, thresholds, network, inputs.mean(0), prior_shares=dict.fromkeys(thresholds.names, prior_share)
    )


def _has_conditions(
    prior_reward: RewardFunction | None, examples: LabelledDataset, config: TrainingConfig
) -> TypeGuard[RewardFunction]:
    uses_embeddings = config.kind != "paper" and examples.feature_set.embeddings is not None
    return uses_embeddings and prior_reward is not None and prior_reward.conditions is not None


def fit_reward(
    examples: LabelledDataset,
    config: TrainingConfig,
    prior_reward: RewardFunction | None = None,
    progress: ProgressCallback = ignore_progress,
) -> RewardFunction:
    """Fit the thresholds and the reward to `examples`.

    `prior_reward` must use the same embedding network as `examples`. Conditions come only from `prior_reward`.
    """
    thresholds = fit_thresholds(examples.feature_set.variables[config.variables], examples.safe_probabilities)
    if _has_conditions(prior_reward, examples, config):
        return fine_tune_reward(examples, thresholds, config, prior_reward, progress)
    reward = _fit_variable_reward(examples, thresholds, config, prior_reward, progress)
    if config.kind == "paper" or examples.feature_set.embeddings is None:
        return reward
    return _add_embedding_term(reward, examples, None if prior_reward is None else prior_reward.embedding_term)


def fit_replica(
    examples: LabelledDataset,
    config: TrainingConfig,
    thresholds: StateThresholds,
    prior_reward: RewardFunction | None,
    replica_index: int,
) -> TanhNetwork:
    """Refit the reward network to a bootstrap resample of the groups in `examples`, seeded by `replica_index`."""
    group_codes, group_names = pd.factorize(examples.groups)
    draw_counts = np.random.default_rng([config.seed, replica_index]).multinomial(
        len(group_names), np.full(len(group_names), 1 / len(group_names))
    )
    rows = examples.safe_probabilities.index.repeat(draw_counts[group_codes])
    variables, safe_probabilities, groups = (
        data.loc[rows].reset_index(drop=True)
        for data in (examples.feature_set.variables, examples.safe_probabilities, examples.groups)
    )
    config = replace(config, seed=config.seed + replica_index + 1)
    if _has_conditions(prior_reward, examples, config):
        assert examples.feature_set.embeddings is not None
        feature_set = FeatureSet(variables, examples.feature_set.embeddings.loc[rows].reset_index(drop=True))
        return fine_tune_reward(
            LabelledDataset(feature_set, safe_probabilities, groups), thresholds, config, prior_reward
        ).network
    return _fit_variable_reward(
        LabelledDataset(FeatureSet(variables), safe_probabilities, groups), thresholds, config, prior_reward
    ).network
