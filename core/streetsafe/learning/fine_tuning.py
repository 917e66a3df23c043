"""Fine-tunes a distilled prior reward on labels, with regularisation against forgetting the prior.

The distilled reward generalises to other cities, whereas one fitted only to labels often does not. So the
demonstrations blend the labels with the prior's policy, and each condition's reward has a prior at its initial value.
Neither is a bound: labels that consistently contradict the prior overrule it.
"""

from dataclasses import replace

import numpy as np

from streetsafe.arrays import FloatArray
from streetsafe.learning.datasets import LabelledDataset
from streetsafe.learning.medirl import LinearTerms, recover_reward_with_terms
from streetsafe.learning.regression import (
    PRIOR_PSEUDO_COUNT,
    blend_demonstrations,
    compute_default_prior_weight,
    estimate_prior_weight,
    fit_calibration,
    fit_residual,
)
from streetsafe.learning.reward import EmbeddingLinearTerm, RewardFunction, compute_safe_probability, encode_inputs
from streetsafe.learning.states import StateThresholds
from streetsafe.learning.training_config import TrainingConfig
from streetsafe.progress import ProgressCallback, ignore_progress

PRIOR_WEIGHT_BONUS = 0.1
"""Added to the estimated prior weight, because a few labels can contradict a good prior by chance."""
REWARD_PRIOR_SCALE = 0.4
"""Scale of the prior on a condition's reward, in log-odds, for a pseudo-count of up to `PRIOR_PSEUDO_COUNT`."""
CALIBRATION_SCALE_RANGE = (0.5, 2.0)
"""Limits the factor on the whole reward, which diverges on separable labels."""


def _compute_prior_policy(examples: LabelledDataset, prior_reward: RewardFunction) -> FloatArray:
    """Return the probability of "safe" under `prior_reward`, calibrated to the labels of `examples`."""
    margin = prior_reward.compute_margin(examples.feature_set)
    # Labels are relative to their own city, so their mean is no evidence about the prior.
    margin = margin - margin.mean()
    shift, factor = fit_calibration([margin], examples.safe_probabilities.to_numpy(float))
    return compute_safe_probability(shift + max(factor, 0) * margin)


def _select_prior_weight(examples: LabelledDataset, regressors: FloatArray, prior_policy: FloatArray) -> float:
    """Return the weight of `prior_policy` in the demonstrations. It falls if `regressors` predict the labels better."""
    safe_probabilities = examples.safe_probabilities.to_numpy(float)
    estimated_weight = estimate_prior_weight(regressors, safe_probabilities, prior_policy, examples.groups)
    return min(compute_default_prior_weight(len(safe_probabilities)), estimated_weight + PRIOR_WEIGHT_BONUS)


def compute_prior_shares(
    regressors: FloatArray, margin: FloatArray, prior_precisions: FloatArray, prior_weight: float
) -> FloatArray:
    """Return the share of each coefficient of `regressors`, (n, k), that the prior determines, from 0 to 1.

    In the Laplace approximation around the fitted `margin`, the coefficients are (F + P)⁻¹ (F b + P b₀), where the
    labels give the estimate b with information F, and the prior gives b₀ with precision P. P is `prior_precisions` plus
    the information of the prior's demonstrations, which have `prior_weight`. The result is the diagonal of (F + P)⁻¹ P.
    """
    probabilities = compute_safe_probability(margin)
    variances = probabilities * (1 - probabilities) + 1e-9
    centred_regressors = regressors - np.average(regressors, axis=0, weights=variances)
    label_information = centred_regressors.T @ (variances[:, None] * centred_regressors)
    prior_information = np.diag(prior_precisions + 1e-6) + label_information * prior_weight / (1 - prior_weight)
    return np.linalg.solve(label_information + prior_information, prior_information).diagonal().clip(0, 1)


def fine_tune_reward(
    examples: LabelledDataset,
    thresholds: StateThresholds,
    config: TrainingConfig,
    prior_reward: RewardFunction,
    progress: ProgressCallback = ignore_progress,
) -> RewardFunction:
    """Jointly recover the rewards of the variables and the conditions of `prior_reward`, then fit the residual."""
    assert prior_reward.conditions and prior_reward.embedding_term and examples.feature_set.embeddings is not None
    embeddings = examples.feature_set.embeddings.to_numpy(float)
    centre = embeddings.mean(0)
    inputs = encode_inputs(examples.feature_set.variables, thresholds, config.kind)
    intensities = prior_reward.conditions.classifier.compute_intensities(embeddings)
    prior_embedding_weights = prior_reward.embedding_term.weights
    # The last term is the prior's embedding term.
    term_values = np.column_stack([intensities - intensities.mean(0), (embeddings - centre) @ prior_embedding_weights])
    regressors = np.hstack([inputs, term_values])

    prior_policy = _compute_prior_policy(examples, prior_reward)
    standardised_regressors = regressors / regressors.std(0).clip(0.1)
    prior_weight = max(
        _select_prior_weight(examples, standardised_regressors, prior_policy), prior_reward.min_prior_weight
    )
    demonstrations, pseudo_count = blend_demonstrations(
        prior_policy, examples.safe_probabilities.to_numpy(float), prior_weight
    )
    prior_scale = REWARD_PRIOR_SCALE / np.sqrt(max(1, pseudo_count / PRIOR_PSEUDO_COUNT))
    terms = LinearTerms(term_values, np.append(prior_reward.conditions.rewards, 1), prior_scale)
    network, term_weights = recover_reward_with_terms(
        inputs, terms, demonstrations, config.steps, config.seed, pseudo_count=pseudo_count, progress=progress
    )
    margin = network.compute_margin(inputs) + term_values @ term_weights
    residual_weights, held_out_log_odds = fit_residual(embeddings - centre, demonstrations, margin, examples.groups)

    shift, scale = fit_calibration([margin + held_out_log_odds], examples.labels.to_numpy(float))
    scale = np.clip(scale, *CALIBRATION_SCALE_RANGE)
    conditions = replace(
        prior_reward.conditions,
        rewards=scale * term_weights[:-1],
        prior_rewards=prior_reward.conditions.rewards,
        mean_intensities=intensities.mean(0),
    )
    embedding_weights = scale * (term_weights[-1] * prior_embedding_weights + residual_weights)
    prior_precisions = np.append(np.zeros(inputs.shape[1]), terms.compute_prior_precisions(term_weights))
    prior_shares = compute_prior_shares(regressors, margin, prior_precisions, prior_weight)[:-1]
    return RewardFunction(
        config.kind,
        thresholds,
        network.rescale_margin(scale, shift),
        inputs.mean(0),
        EmbeddingLinearTerm(embedding_weights, centre),
        conditions,
        prior_shares=dict(zip([*thresholds.names, *conditions.names], prior_shares.round(3).tolist(), strict=True)),
    )
