"""Training of any of the agents on the street environment."""

from collections.abc import Callable
from typing import Any

import numpy as np
from stable_baselines3 import PPO
from stable_baselines3.common.logger import Logger
from stable_baselines3.common.vec_env import DummyVecEnv
from stable_baselines3.common.vec_env.base_vec_env import VecEnvStepReturn
from torch import nn

from streetsafe.arrays import FloatArray
from streetsafe.learning.agents.d3qn import D3QN, DuellingPolicy
from streetsafe.learning.agents.sac import ActorCriticPolicy, DiscreteSAC
from streetsafe.learning.environment import StreetEnv
from streetsafe.learning.mlp import TanhNetwork, convert_torch_network
from streetsafe.learning.optimiser import FusedAdam
from streetsafe.learning.training_config import AgentName

ENVIRONMENT_COUNT = 32
EPISODES = 16384
CHECKPOINT_EPISODES = frozenset(
    ENVIRONMENT_COUNT * round(steps) for steps in np.geomspace(1, EPISODES // ENVIRONMENT_COUNT, 28)
)
"""The episode counts at which `on_checkpoint` is called. They are log-spaced, because most learning occurs early."""


class _PPO(PPO):
    def extract_greedy_policy(self) -> TanhNetwork:
        return convert_torch_network([self.policy.mlp_extractor.policy_net, self.policy.action_net])


class _OneStepEpisodes(DummyVecEnv):
    def step_wait(self) -> VecEnvStepReturn:
        """Step and reset each environment, skipping the base class's deep copy of the unused terminal observations."""
        rewards = [environment.step(action)[1] for environment, action in zip(self.envs, self.actions, strict=True)]
        observation_array = np.array([environment.reset()[0] for environment in self.envs])
        return observation_array, np.array(rewards, np.float32), np.ones(self.num_envs, bool), [{} for _ in self.envs]


def _build_agent(agent: AgentName, environments: DummyVecEnv, seed: int) -> D3QN | DiscreteSAC | _PPO:
    # An episode is one step, so there is nothing to discount. The library's defaults are made for long
    # episodes and take many times as long here. The networks are too small to gain from a GPU.
    common_options: dict[str, Any] = {
        "gamma": 0.0,
        "learning_rate": lambda remaining: 8e-3 * remaining,
        "batch_size": 256,
        "policy_kwargs": {"net_arch": [64, 64], "activation_fn": nn.Tanh, "optimizer_class": FusedAdam},
        "seed": seed,
        "device": "cpu",
    }
    if agent == "ppo":
        return _PPO("MlpPolicy", environments, n_steps=16, n_epochs=4, ent_coef=0.3, **common_options)
    common_options |= {"buffer_size": EPISODES, "learning_starts": 0, "train_freq": 1, "target_update_interval": 512}
    if agent == "sac":
        return DiscreteSAC(
            ActorCriticPolicy, environments, exploration_initial_eps=0, exploration_final_eps=0, **common_options
        )
    # A high exploration rate is needed to learn the value of the inferior action.
    return D3QN(DuellingPolicy, environments, exploration_final_eps=0.7, **common_options)


def train_agent(
    agent: AgentName,
    observations: FloatArray,
    rewards: FloatArray,
    seed: int,
    on_checkpoint: Callable[[int, TanhNetwork], None] | None = None,
) -> TanhNetwork:
    """Return the greedy policy that `agent` learns on photos with these observations and rewards.

    Its margin is the preference for the action "safe". For D3QN and SAC that is in the units of the rewards.
    `on_checkpoint` receives the episode count and the current policy.
    """
    # Normalise the rewards, so that one learning rate suits every reward.
    reward_scale = float(np.abs(rewards).mean()) + 1e-12
    scaled_rewards = rewards / reward_scale
    observation_array = observations.astype(np.float32)
    learner = _build_agent(
        agent, _OneStepEpisodes([lambda: StreetEnv(observation_array, scaled_rewards)] * ENVIRONMENT_COUNT), seed
    )
    learner.set_logger(Logger(None, []))

    def on_step(*_scopes: dict[str, Any]) -> bool:
        if on_checkpoint and learner.num_timesteps in CHECKPOINT_EPISODES:
            on_checkpoint(learner.num_timesteps, learner.extract_greedy_policy())
        return True

    if on_checkpoint:
        on_checkpoint(0, learner.extract_greedy_policy())
    learner.learn(EPISODES, on_step, log_interval=None)  # type: ignore[arg-type]
    return learner.extract_greedy_policy().rescale_margin(reward_scale, 0)


def compute_mean_reward(policy: TanhNetwork, observations: FloatArray, rewards: FloatArray) -> float:
    """Return the mean of `rewards`, shape (n, actions), at the actions that `policy` selects for `observations`."""
    return float(rewards[np.arange(len(rewards)), policy(observations).argmax(1)].mean())
