"""Configuration and hyperparameters of one training run."""

from dataclasses import dataclass
from typing import Literal

from streetsafe.learning.reward import RewardKind

AgentName = Literal["d3qn", "sac", "ppo"]
AGENTS: dict[AgentName, str] = {"d3qn": "D3QN", "sac": "SAC", "ppo": "PPO"}
REPLICA_COUNT = 8


@dataclass(frozen=True)
class TrainingConfig:
    variables: list[str]
    kind: RewardKind = "refined"
    agent: AgentName = "d3qn"
    backbone: str | None = None
    """The embedding network: `settings.DETAILED_MODEL`, a hub name or a directory. None selects the segmenter."""
    from_bundled: bool = True
    """Use the bundled model as the prior, unless it was trained on the study's photos."""
    group: str | None = None
    """Train only on the votes of one voter group, such as "gender=female"."""
    steps: int = 100
    """Gradient steps of the reward network."""
    seed: int = 0
