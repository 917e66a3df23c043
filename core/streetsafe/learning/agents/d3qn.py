"""Duelling double DQN (Van Hasselt et al. 2016; Wang et al. 2016). stable-baselines3's DQN is neither."""

from typing import Any

import torch
import torch.nn.functional as F
from stable_baselines3 import DQN
from stable_baselines3.common.torch_layers import create_mlp
from stable_baselines3.common.type_aliases import PyTorchObs, ReplayBufferSamples
from stable_baselines3.dqn.policies import DQNPolicy, QNetwork
from torch import Tensor, nn

from streetsafe.learning.mlp import TanhNetwork, convert_torch_network


class DuellingNetwork(QNetwork):
    """Q(s, a) = V(s) + A(s, a) − mean A(s, ·). The last layer gives V, then the advantages."""

    def __init__(self, **arguments: Any) -> None:
        super().__init__(**arguments)
        outputs = 1 + int(self.action_space.n)
        self.q_net = nn.Sequential(*create_mlp(self.features_dim, outputs, self.net_arch, self.activation_fn))

    def forward(self, obs: PyTorchObs) -> Tensor:
        outputs = super().forward(obs)
        value = outputs[:, :1]
        advantages = outputs[:, 1:]
        return value + advantages - advantages.mean(1, keepdim=True)


class DuellingPolicy(DQNPolicy):
    def make_q_net(self) -> QNetwork:
        return DuellingNetwork(**self._update_features_extractor(self.net_args)).to(self.device)


class ReplayAgent(DQN):
    """DQN's loop of acting, storing and replaying, with the loss left to a subclass."""

    def compute_loss(self, batch: ReplayBufferSamples) -> Tensor:
        raise NotImplementedError

    def estimate_next_state_value(self, observations: Tensor) -> Tensor:
        """Return the estimated value of each next state, (n, 1)."""
        raise NotImplementedError

    def compute_td_target(self, batch: ReplayBufferSamples) -> Tensor:
        """Return the temporal-difference target of Q(s, a), (n, 1). For a terminal transition, it is the reward."""
        if batch.dones.all():
            return batch.rewards
        with torch.no_grad():
            return batch.rewards + (1 - batch.dones) * self.gamma * self.estimate_next_state_value(
                batch.next_observations
            )

    def train(self, gradient_steps: int, batch_size: int = 100) -> None:
        assert self.replay_buffer is not None
        self._update_learning_rate(self.policy.optimizer)
        for _ in range(gradient_steps):
            self.policy.optimizer.zero_grad()
            torch.autograd.backward(self.compute_loss(self.replay_buffer.sample(batch_size)))
            self.policy.optimizer.step()
        self._n_updates += gradient_steps


class D3QN(ReplayAgent):
    def estimate_next_state_value(self, observations: Tensor) -> Tensor:
        """Double Q-learning: the online network chooses the next action, and the target network values it."""
        best = self.q_net(observations).argmax(1, keepdim=True)
        return self.q_net_target(observations).gather(1, best)

    def compute_loss(self, batch: ReplayBufferSamples) -> Tensor:
        return F.smooth_l1_loss(
            self.q_net(batch.observations).gather(1, batch.actions.long()), self.compute_td_target(batch)
        )

    def extract_greedy_policy(self) -> TanhNetwork:
        """Return the advantages, which order the actions as Q does."""
        *hidden, (weight, bias) = convert_torch_network(self.q_net.q_net).layers
        return TanhNetwork([*hidden, (weight[1:], bias[1:])])
