import numpy as np
import pytest
import torch
from scipy.special import expit

from streetsafe.learning import medirl, states

STATES = 2 * states.enumerate_states(8) - 1


def test_gradient_matches_equation_5():
    rng = np.random.default_rng(0)
    observations, safe = STATES[rng.integers(6, size=200)], (rng.random(200) < 0.6).astype(float)
    unique_states, visits, expert_policy = medirl.aggregate_demonstrations(observations, safe)
    state = torch.tensor(np.unique(observations, axis=0, return_inverse=True)[1])
    rewards = torch.tensor(rng.normal(size=(len(unique_states), 2)), dtype=torch.float32, requires_grad=True)
    rewards.log_softmax(1)[state, torch.tensor(1 - safe).long()].mean().backward()
    torch.testing.assert_close(visits * medirl.compute_reward_gradient(rewards.detach(), expert_policy), rewards.grad)


@pytest.mark.slow
def test_synthetic_reward_with_interaction_is_recovered():
    rng = np.random.default_rng(0)
    margin = STATES @ [1, -0.7, 0.4, 0, 0, 0.2, -0.3, 0] + 0.8 * STATES[:, 3] * STATES[:, 4]
    sample_indices = rng.integers(256, size=20_000)
    network = medirl.recover_reward(
        STATES[sample_indices], (rng.random(20_000) < expit(margin[sample_indices])) * 1.0, 300, 0
    )
    assert np.abs(network.compute_margin(STATES) - margin).mean() < 0.15
    np.testing.assert_allclose(network(STATES).sum(1), 0, atol=1e-9)
