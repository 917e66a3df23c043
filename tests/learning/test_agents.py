import numpy as np
import pytest
import torch
from gymnasium.utils.env_checker import check_env
from scipy.special import expit
from stable_baselines3.common.env_checker import check_env as check_env_for_agents
from stable_baselines3.common.type_aliases import ReplayBufferSamples

from streetsafe.learning import states
from streetsafe.learning.agents.d3qn import D3QN, DuellingPolicy
from streetsafe.learning.agents.solve import compute_mean_reward, train_agent
from streetsafe.learning.environment import StreetEnv
from streetsafe.learning.training_config import AGENTS
from streetsafe.storage import models

STATES = 2 * states.enumerate_states(8) - 1


def test_environment_passes_checkers_and_rewards_observed_state():
    rewards = np.random.default_rng(0).normal(size=(256, 2))
    environment = StreetEnv(STATES, rewards)
    check_env(environment, skip_render_check=True)
    check_env_for_agents(environment)
    observation, _ = environment.reset(seed=3)
    _, reward, episode_ended, *_ = environment.step(1)
    assert reward == rewards[(observation == STATES).all(1)][0, 1]
    assert episode_ended


@pytest.mark.slow
@pytest.mark.parametrize("agent", AGENTS)
def test_agent_is_optimal_where_margin_is_large(agent):
    margin = STATES @ np.random.default_rng(1).normal(size=8) + 1.5 * STATES[:, 0] * STATES[:, 1]
    rewards, has_clear_margin = np.column_stack([margin, -margin]) / 2, np.abs(margin) > 0.5
    callback_episodes = []
    policy = train_agent(agent, STATES, rewards, 0, lambda episodes, _policy: callback_episodes.append(episodes))
    assert has_clear_margin.mean() > 0.8
    assert (policy(STATES).argmax(1) == rewards.argmax(1))[has_clear_margin].all()
    assert len(callback_episodes) > 10
    np.testing.assert_array_equal(policy(STATES), train_agent(agent, STATES, rewards, 0)(STATES))


def test_states_are_sampled_at_empirical_frequency():
    environment = StreetEnv(STATES[[0] * 9 + [255]], np.zeros((10, 2)))
    environment.reset(seed=0)
    assert np.mean([environment.reset()[0][0] > 0 for _ in range(2000)]) == pytest.approx(0.1, abs=0.02)


@pytest.fixture(scope="module")
def linear_run():
    """Margins of a linear reward, the D3QN policy, and its fraction of the optimal reward at each callback."""
    margin = STATES @ np.random.default_rng(2).normal(size=8)
    rewards = np.column_stack([margin, -margin]) / 2
    reward_ratios = []

    def record_reward_ratio(_episodes, policy):
        reward_ratios.append(compute_mean_reward(policy, STATES, rewards) / rewards.max(1).mean())

    return margin, train_agent("d3qn", STATES, rewards, 0, record_reward_ratio), np.array(reward_ratios)


@pytest.mark.slow
def test_agent_learns_unscaled_rewards(linear_run):
    margin, policy, _ = linear_run
    assert np.abs(policy.compute_margin(STATES) - margin).mean() < 0.05 * np.abs(margin).mean()


@pytest.mark.slow
def test_callback_interval_resolves_learning_curve(linear_run):
    *_, reward_ratios = linear_run
    assert ((reward_ratios > reward_ratios[0]) & (reward_ratios < 0.95)).sum() >= 3


def test_d3qn_uses_double_q_target_for_non_terminal_states():
    agent = D3QN(DuellingPolicy, StreetEnv(STATES, np.zeros((256, 2))), buffer_size=8, gamma=0.5, seed=0, device="cpu")
    agent.q_net_target.load_state_dict({name: -weights for name, weights in agent.q_net.state_dict().items()})
    observations = torch.tensor(STATES, dtype=torch.float32)
    dones = (torch.arange(256) % 2)[:, None].float()
    target = agent.compute_td_target(ReplayBufferSamples(observations, dones, observations, dones, torch.ones(256, 1)))
    next_q_values = agent.q_net_target(observations).gather(1, agent.q_net(observations).argmax(1, keepdim=True))
    torch.testing.assert_close(target[::2], 1 + 0.5 * next_q_values[::2])
    assert (target[1::2] == 1).all()


def test_bundled_paper_policy_is_optimal_outside_borderline():
    model = models.load_bundled_model("paper")
    margin = model.reward.network.compute_margin(STATES)
    assert ((model.policy.compute_margin(STATES) > 0) == (margin > 0))[np.abs(expit(margin) - 0.5) > 0.02].all()
