"""Decomposes a recovered or expert reward into contributions, and evaluates it with terms masked."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
import pandas as pd

from streetsafe.evaluation import metrics
from streetsafe.learning import attribution
from streetsafe.learning.datasets import FeatureSet
from streetsafe.learning.model import SafetyModel
from streetsafe.learning.reward import EMBEDDING_TERM_NAME, RewardFunction, compute_safe_probability
from streetsafe.learning.verdicts import classify_scores
from streetsafe.vision.conditions import CONDITIONS

CONTRIBUTION_SAMPLE_SIZE = 250
"""Photos sampled to estimate per-variable contributions. Scores and verdicts use all photos."""


def group_model_conditions(model: SafetyModel) -> dict[str, list[str]]:
    """Return the condition names of `model`, keyed by the untranslated title of their group."""
    groups: dict[str, list[str]] = {}
    for name, condition in CONDITIONS.items():
        if name in model.condition_names:
            groups.setdefault(condition.group, []).append(name)
    return groups


@dataclass(frozen=True)
class RewardBreakdown:
    """A reward on a set of photos, with the embedding-derived terms precomputed so that masking is fast."""

    reward: RewardFunction
    variables: pd.DataFrame
    terms: pd.DataFrame
    """Log-odds per photo, with a column for each of the reward's conditions and for `EMBEDDING_TERM_NAME`, if present.
    """

    def compute_margins(self, masked_names: Collection[str] = ()) -> pd.Series:
        """Return each photo's log-odds of "safe". `masked_names` holds variables, conditions or `EMBEDDING_TERM_NAME`
        to mask.
        """
        from_variables = self.reward.drop_embedding_terms().compute_margin(FeatureSet(self.variables), masked_names)
        from_terms = self.terms.to_numpy(float) @ ~self.terms.columns.isin(list(masked_names))
        return pd.Series(from_variables + from_terms, self.variables.index)

    def select_rows(self, index: pd.Index) -> RewardBreakdown:
        return RewardBreakdown(self.reward, self.variables.loc[index], self.terms.loc[index])


def decompose_reward(reward: RewardFunction, feature_set: FeatureSet) -> RewardBreakdown:
    """Precompute the terms of `reward` on `feature_set` for masking."""
    terms = reward.compute_condition_terms(feature_set)
    return RewardBreakdown(
        reward,
        feature_set.variables,
        terms.assign(**{EMBEDDING_TERM_NAME: reward.compute_embedding_term(feature_set)})
        if reward.embedding_term
        else terms,
    )


def compute_photo_contributions(breakdown: RewardBreakdown, masked_names: Collection[str] = ()) -> pd.Series:
    """Return the log-odds contribution of each variable, condition and `EMBEDDING_TERM_NAME` for the first photo in
    `breakdown`.
    """
    variable_contributions = attribution.compute_contributions(
        breakdown.reward.drop_embedding_terms(), FeatureSet(breakdown.variables), masked_names
    ).iloc[0]
    terms = breakdown.terms.iloc[0]
    return pd.concat([variable_contributions, terms.mask(terms.index.isin(list(masked_names)), 0)])


def compute_study_effects(breakdown: RewardBreakdown, masked_names: Collection[str] = ()) -> pd.Series:
    """Return the effect, in log-odds, of each variable and condition across the photos in `breakdown`.

    A variable's effect is the mean contribution above its threshold minus the mean below it. A condition's effect is
    the reward for its presence.
    """
    reward = breakdown.reward
    sample_indices = np.unique(np.linspace(0, len(breakdown.variables) - 1, CONTRIBUTION_SAMPLE_SIZE).astype(int))
    variables = breakdown.variables.iloc[sample_indices]
    variable_contributions = attribution.compute_contributions(
        reward.drop_embedding_terms(), FeatureSet(variables), masked_names
    )
    is_above_threshold = variables[reward.thresholds.names] > reward.thresholds.means
    variable_effects = (
        variable_contributions[is_above_threshold].mean() - variable_contributions[~is_above_threshold].mean()
    ).fillna(0)
    if reward.conditions is None:
        return variable_effects
    condition_effects = pd.Series(reward.conditions.rewards, reward.conditions.names)
    return pd.concat([variable_effects, condition_effects.mask(condition_effects.index.isin(list(masked_names)), 0)])


def build_prior_table(reward: RewardFunction) -> pd.DataFrame:
    """Return `prior_share`, `prior_reward` and `reward` by term name. Variables have no single reward, so NaN."""
    conditions = reward.conditions
    table = pd.DataFrame({"prior_share": pd.Series(reward.prior_shares, dtype=float)})
    return table.assign(
        prior_reward=pd.Series(conditions.prior_rewards, conditions.names) if conditions else np.nan,
        reward=pd.Series(conditions.rewards, conditions.names) if conditions else np.nan,
    )


@dataclass(frozen=True)
class RewardEvaluation:
    """Predictions and metrics of a reward on a set of photos."""

    margins: pd.Series
    scores: pd.Series
    verdicts: pd.Series
    accuracy: float | None
    """Computed on the labelled photos only."""
    auc: float | None


def evaluate_reward(
    breakdown: RewardBreakdown, safe_probabilities: pd.Series, masked_names: Collection[str] = ()
) -> RewardEvaluation:
    """Return log-odds, scores and verdicts with `masked_names` masked, and the metrics against `safe_probabilities`."""
    margins = breakdown.compute_margins(masked_names)
    scores = pd.Series(compute_safe_probability(margins.to_numpy()), margins.index)
    labelled_ids = safe_probabilities.index.intersection(margins.index)
    labels = safe_probabilities[labelled_ids].to_numpy(float) > 0.5
    predictions = metrics.HeldOutPredictions(scores[labelled_ids].to_numpy(), margins[labelled_ids].to_numpy() > 0)

    def compute_metric(metric: metrics.Metric) -> float | None:
        value = metric(np.ones((1, len(labelled_ids))), labels, predictions)[0] if len(labelled_ids) else np.nan
        return None if np.isnan(value) else float(value)

    return RewardEvaluation(
        margins,
        scores,
        classify_scores(scores),
        compute_metric(metrics.compute_accuracy),
        compute_metric(metrics.compute_auc),
    )
