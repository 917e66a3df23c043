"""Soft actor-critic for discrete actions (Christodoulou 2019), which stable-baselines3's SAC refuses."""

from typing import Any

import torch
import torch.nn.functional as F
from stable_baselines3.common.type_aliases import PyTorchObs, ReplayBufferSamples, Schedule
from stable_baselines3.dqn.policies import DQNPolicy, QNetwork
from torch import Tensor

from streetsafe.learning.agents.d3qn import ReplayAgent
from streetsafe.learning.mlp import TanhNetwork, convert_torch_network

TEMPERATURE = 1.0
"""Fixed. With one-step episodes it only scales the actor's logits, so it changes no action and no order of photos."""


class TwinCritics(QNetwork):
    def __init__(self, **arguments: Any) -> None:
        super().__init__(**arguments)
        self.twin = QNetwork(**arguments)

    def forward(self, obs: PyTorchObs) -> Tensor:
        return torch.stack([super().forward(obs), self.twin(obs)])


class ActorCriticPolicy(DQNPolicy):
    def make_q_net(self) -> QNetwork:
        return TwinCritics(**self._update_features_extractor(self.net_args)).to(self.device)

    def _build(self, lr_schedule: Schedule) -> None:
        super()._build(lr_schedule)
        self.actor = super().make_q_net()
        learned = [*self.q_net.parameters(), *self.actor.parameters()]
        self.optimizer = self.optimizer_class(learned, lr=lr_schedule(1), **self.optimizer_kwargs)  # type: ignore[call-arg]

    def _predict(self, obs: PyTorchObs, deterministic: bool = True) -> Tensor:
        logits = self.actor(obs)
        return logits.argmax(1) if deterministic else logits.softmax(1).multinomial(1)[:, 0]


class DiscreteSAC(ReplayAgent):
    policy: ActorCriticPolicy

    def _compute_soft_value(self, observations: Tensor, critics: Tensor) -> Tensor:
        """Return Σ_a π(a|s) (min Q(s, a) − α log π(a|s))."""
        log_policy = self.policy.actor(observations).log_softmax(1)
        return (log_policy.exp() * (critics.detach().amin(0) - TEMPERATURE * log_policy)).sum(1, keepdim=True)

    def estimate_next_state_value(self, observations: Tensor) -> Tensor:
        return self._compute_soft_value(observations, self.q_net_target(observations))

    def compute_loss(self, batch: ReplayBufferSamples) -> Tensor:
        target = self.compute_td_target(batch)
        critics = self.q_net(batch.observations)
        critic_loss = sum(F.mse_loss(q.gather(1, batch.actions.long()), target) for q in critics)
        return critic_loss - self._compute_soft_value(batch.observations, critics).mean()

    def extract_greedy_policy(self) -> TanhNetwork:
        return convert_torch_network(self.policy.actor.q_net)
