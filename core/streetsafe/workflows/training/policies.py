"""Policy training: trains a model's RL agent on observations of real street photos (the paper's section 4)."""

import numpy as np

from streetsafe.i18n import gettext_noop
from streetsafe.learning.agents.solve import EPISODES, compute_mean_reward, train_agent
from streetsafe.learning.datasets import FeatureSet
from streetsafe.learning.mlp import TanhNetwork
from streetsafe.learning.reward import RewardFunction
from streetsafe.learning.training_config import TrainingConfig
from streetsafe.progress import ProgressCallback, ProgressUpdate, ignore_progress
from streetsafe.storage import examples, feature_store
from streetsafe.storage.database import Study
from streetsafe.vision.variables import derive_variables

MAX_POLICY_PHOTOS = 8192
"""A larger study is randomly subsampled to this many photos."""
MIN_POLICY_PHOTOS = 1000
"""A smaller study is supplemented with the Wuhan example, or the policy would generalise poorly."""


def load_policy_feature_sets(study: Study, network: str, seed: int) -> list[FeatureSet]:
    """Return the unlabelled feature sets for policy training, with the embeddings of the network id `network`."""
    embeddings = feature_store.read_embeddings(study, network)
    feature_rows = feature_store.read_features(study)
    feature_rows = feature_rows[feature_rows.index.isin(embeddings.index)]
    feature_rows = feature_rows.sample(min(len(feature_rows), MAX_POLICY_PHOTOS), random_state=seed)
    study_feature_set = FeatureSet(derive_variables(feature_rows), embeddings.loc[feature_rows.index])
    if len(feature_rows) >= MIN_POLICY_PHOTOS:
        return [study_feature_set]
    wuhan_feature_rows, wuhan_embeddings = examples.read_wuhan_features(network)
    return [study_feature_set, FeatureSet(derive_variables(wuhan_feature_rows), wuhan_embeddings)]


def train_policy(
    reward: RewardFunction,
    feature_sets: list[FeatureSet],
    recipe: TrainingConfig,
    progress: ProgressCallback = ignore_progress,
) -> TanhNetwork:
    """Train `recipe.agent` on `feature_sets` under `reward`, and return the policy network."""
    observations = np.vstack([reward.build_observations(feature_set) for feature_set in feature_sets])
    rewards = reward.compute_rewards(observations)

    def report_progress(episodes: int, policy: TanhNetwork) -> None:
        relative_reward = compute_mean_reward(policy, observations, rewards) / (rewards.max(1).mean() + 1e-12)
        progress(ProgressUpdate(gettext_noop("Learning the policy"), episodes, EPISODES, float(relative_reward)))

    return train_agent(recipe.agent, observations, rewards, recipe.seed, report_progress)
