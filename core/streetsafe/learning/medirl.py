"""Single-step maximum-entropy deep inverse reinforcement learning (paper, equations 2 to 5).

With one step the maximum-entropy policy is the softmax of the rewards, so this is maximum
likelihood of that policy. Only R(safe) − R(unsafe) is identified; the two are centred on zero.
"""

from itertools import pairwise
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from streetsafe.arrays import FloatArray
from streetsafe.i18n import gettext_noop
from streetsafe.learning.mlp import TanhNetwork, convert_torch_network
from streetsafe.learning.optimiser import FusedAdam
from streetsafe.progress import ProgressCallback, ProgressUpdate, ignore_progress

HIDDEN_SIZES = (32, 16, 32)
LEARNING_RATE = 0.02
PRIOR_PRECISION = 15.0
"""Precision of a Gaussian prior around the initial weights. Without it the network overfits a few hundred photos."""
INITIAL_GAINS = (0.4, 1, 1, 0)
"""Gains of the orthogonal initialisation, which is also the prior mean: nearly linear, with zero reward."""
PROGRESS_STAGE = gettext_noop("Recovering the reward")
TERM_PRIOR_DEGREES = 3
"""Degrees of freedom of the Student-t prior on a term's weight. Its heavy tails let consistent labels reverse it."""
TERM_STEP_SCALE = 4.0
"""Multiplies the learning rate of the term weights, which may have to move by several log-odds."""


class LinearTerms(NamedTuple):
    """Additive reward terms, each with a weight that has a Student-t prior."""

    values: FloatArray
    """Shape (n, terms)."""
    prior_weights: FloatArray
    """The centre of each weight's prior."""
    prior_scale: float

    def compute_prior_precisions(self, weights: FloatArray) -> FloatArray:
        """Return the precisions of the Gaussian priors that have the Student-t prior's gradient at `weights`."""
        squared_deviations = (weights - self.prior_weights) ** 2
        return (TERM_PRIOR_DEGREES + 1) / (TERM_PRIOR_DEGREES * self.prior_scale**2 + squared_deviations)


def compute_reward_gradient(rewards: Tensor, expert_policy: Tensor) -> Tensor:
    """Return ∂L/∂R(s, a) = π_D(s, a) − π(s, a) for one visit of each state (equation 5). Shapes are (states, 2)."""
    return expert_policy - rewards.softmax(1)


def aggregate_demonstrations(observations: FloatArray, safe_probabilities: FloatArray) -> tuple[Tensor, Tensor, Tensor]:
    """Group photos by state. Return the states, their visitation frequencies, and the empirical policy π_D."""
    states, inverse, visits = np.unique(observations, axis=0, return_inverse=True, return_counts=True)
    safe_rates = np.bincount(inverse, safe_probabilities) / visits
    arrays = states, visits[:, None] / len(safe_probabilities), np.column_stack([safe_rates, 1 - safe_rates])
    state_tensor, visit_tensor, policy_tensor = (torch.tensor(array, dtype=torch.float32) for array in arrays)
    return state_tensor, visit_tensor, policy_tensor


def _initialise_network(input_size: int, seed: int) -> nn.Sequential:
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(seed)
        linears = [nn.Linear(*sizes) for sizes in pairwise((input_size, *HIDDEN_SIZES, 2))]
        for layer, gain in zip(linears, INITIAL_GAINS, strict=True):
            nn.init.orthogonal_(layer.weight, gain)
            nn.init.zeros_(layer.bias)
    return nn.Sequential(*[module for layer in linears for module in (layer, nn.Tanh())][:-1])


def recover_reward(
    observations: FloatArray,
    safe_probabilities: FloatArray,
    steps: int,
    seed: int,
    *,
    pseudo_count: float = 0,
    progress: ProgressCallback = ignore_progress,
) -> TanhNetwork:
    """Fit the reward network to `observations`, (n, variables), and `safe_probabilities`, (n,).

    `pseudo_count` is the number of additional photos that the demonstrations represent, which weakens the prior.
    """
    no_terms = LinearTerms(np.empty((len(safe_probabilities), 0)), np.empty(0), 1.0)
    return recover_reward_with_terms(
        observations, no_terms, safe_probabilities, steps, seed, pseudo_count=pseudo_count, progress=progress
    )[0]


def recover_reward_with_terms(
    observations: FloatArray,
    terms: LinearTerms,
    safe_probabilities: FloatArray,
    steps: int,
    seed: int,
    *,
    pseudo_count: float = 0,
    progress: ProgressCallback = ignore_progress,
) -> tuple[TanhNetwork, FloatArray]:
    """Fit the reward network(variables) + Σ weight × term. Return the network and the term weights."""
    states, visits, expert_policy = aggregate_demonstrations(
        np.hstack([observations, terms.values]), safe_probabilities
    )
    inputs, values = (tensor.contiguous() for tensor in states.tensor_split([observations.shape[1]], dim=1))
    network = _initialise_network(inputs.shape[1], seed)
    prior_weights = torch.tensor(terms.prior_weights, dtype=torch.float32)
    offsets = nn.Parameter(torch.zeros_like(prior_weights))
    matrices = [(weight, weight.detach().clone()) for weight in network.parameters() if weight.ndim == 2]
    optimiser = FusedAdam([*network.parameters(), offsets])
    demonstration_count = len(safe_probabilities) + pseudo_count
    for step in range(steps):
        optimiser.param_groups[0]["lr"] = LEARNING_RATE * (1 - step / steps)
        term_weights = prior_weights + TERM_STEP_SCALE * offsets
        rewards = network(inputs) + torch.outer(values @ term_weights, torch.tensor([0.5, -0.5]))
        optimiser.zero_grad()
        # Equation 3: back-propagate the maximum-entropy gradient. The sign turns ascent into descent.
        reward_gradient = -visits * compute_reward_gradient(rewards.detach(), expert_policy)
        # Equivalent to `rewards.backward(reward_gradient)`, which imports SymPy to compare the two shapes.
        torch.autograd.backward((rewards * reward_gradient).sum())
        for weight, initial in matrices:
            assert weight.grad is not None
            weight.grad += PRIOR_PRECISION / demonstration_count * (weight.detach() - initial)
        precisions = torch.from_numpy(terms.compute_prior_precisions(term_weights.detach().numpy())).float()
        assert offsets.grad is not None
        offsets.grad += precisions / demonstration_count * TERM_STEP_SCALE**2 * offsets.detach()
        optimiser.step()
        if step % 4 == 0:
            log_likelihood = (visits * expert_policy * rewards.detach().log_softmax(1)).sum()
            progress(ProgressUpdate(PROGRESS_STAGE, step, steps, float(log_likelihood)))
    fitted_weights = terms.prior_weights + TERM_STEP_SCALE * offsets.detach().numpy()
    return convert_torch_network(network).rescale_margin(1, 0), fitted_weights
