"""The prior reward of a bundled model, fitted to the teacher's score without any safety label."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.optimize import lsq_linear
from sklearn.linear_model import Ridge

from streetsafe.learning.condition_reward import ConditionClassifier, ConditionReward
from streetsafe.learning.datasets import FeatureSet
from streetsafe.learning.mlp import TanhNetwork
from streetsafe.learning.reward import EmbeddingLinearTerm, RewardFunction
from streetsafe.learning.states import fit_thresholds, standardise_variables
from streetsafe.vision.conditions import CONDITIONS, DEFINITIONS_VERSION
from streetsafe.vision.variables import PAPER_VARIABLES

TEACHER_SCORE_PATH = Path(__file__).with_name("teacher-score.txt")
"""The weights that map the detailed embedding to the teacher's safety score, up to a shift and a scale."""
MIN_REWARD = 0.3
"""The minimum magnitude of each condition's reward in the direction of its sign, in log-odds."""
MIN_SLOPE = 0.06
"""The minimum magnitude per standard deviation of a variable in `VARIABLE_SIGNS`, in log-odds."""
VARIABLE_SIGNS = {"greenery": 1, "sidewalk": 1, "wall": -1, "fence": -1}
"""Variables that a planner can change. Without bounds, the conditions would absorb their effect."""


def compute_teacher_scores(detailed_embeddings: pd.DataFrame) -> pd.Series:
    return detailed_embeddings.astype(float) @ np.loadtxt(TEACHER_SCORE_PATH)


def replace_detectors(
    reward: RewardFunction, detector: ConditionClassifier, scene_classifier: ConditionClassifier
) -> RewardFunction:
    """Return `reward` with the classifiers that report conditions and scenes replaced. No score changes."""
    assert reward.conditions is not None
    conditions = replace(
        reward.conditions,
        definitions_version=DEFINITIONS_VERSION,
        scene_classifier=scene_classifier,
        separate_detector=detector,
    )
    return replace(reward, conditions=conditions)


def fit_prior_reward(
    feature_set: FeatureSet, teacher_score: pd.Series, readout: ConditionClassifier, scene_readout: ConditionClassifier
) -> RewardFunction:
    """Regress `teacher_score` on variables and conditions, then fit the embedding term to the residual.

    The score is scaled to a standard deviation of 1 in log-odds. Training on labels sets the true scale later.
    """
    assert feature_set.embeddings is not None
    embeddings = feature_set.embeddings.to_numpy(float)
    target = ((teacher_score - teacher_score.mean()) / teacher_score.std()).to_numpy()
    thresholds = fit_thresholds(feature_set.variables[list(PAPER_VARIABLES)], teacher_score)
    inputs = standardise_variables(feature_set.variables, thresholds)
    intensities = readout.compute_intensities(embeddings)
    signs = np.array([CONDITIONS[name].sign for name in readout.names])

    design_matrix = np.hstack([inputs - inputs.mean(0), intensities - intensities.mean(0)])
    signed_minimums = np.array(
        [MIN_SLOPE * VARIABLE_SIGNS.get(name, 0) for name in PAPER_VARIABLES] + list(MIN_REWARD * signs)
    )
    bounds = (
        np.where(signed_minimums > 0, signed_minimums, -np.inf),
        np.where(signed_minimums < 0, signed_minimums, np.inf),
    )
    weights = lsq_linear(design_matrix, target, bounds).x
    slopes, rewards = np.split(weights, [len(PAPER_VARIABLES)])
    residual_weights = Ridge(10 * embeddings.var(0).sum()).fit(embeddings, target - design_matrix @ weights).coef_

    action_weights = np.array([0.5, -0.5])
    network = TanhNetwork([(np.outer(action_weights, slopes), -action_weights * (slopes @ inputs.mean(0)))])
    conditions = ConditionReward(readout, rewards, rewards, intensities.mean(0), DEFINITIONS_VERSION, scene_readout)
    embedding_term = EmbeddingLinearTerm(residual_weights, embeddings.mean(0))
    return RewardFunction("refined", thresholds, network, inputs.mean(0), embedding_term, conditions)
