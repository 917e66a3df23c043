"""The paper's decision problem as a Gymnasium environment."""

from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from streetsafe.arrays import FloatArray

Observation = NDArray[np.float32]


class StreetEnv(gymnasium.Env[Observation, np.int64]):
    """A single-step environment: the observation is a random photo, and the reward depends on the action.

    `observations`, (photos, d), and `rewards`, (photos, 2), have one row per photo, so states are sampled with their
    empirical frequency (paper, section 4).
    """

    def __init__(self, observations: FloatArray, rewards: FloatArray) -> None:
        self.observations = observations.astype(np.float32, copy=False)
        self.rewards = rewards
        bound = max(1.0, float(np.abs(self.observations).max()))
        self.observation_space = spaces.Box(-bound, bound, observations.shape[1:], np.float32)
        self.action_space = spaces.Discrete(2)
        self._photo_index = 0

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        # stable-baselines3 gives the action space the same seed, and warm-up actions would copy a state bit.
        super().reset(seed=None if seed is None else seed + 2**32)
        self._photo_index = int(self.np_random.integers(len(self.observations)))
        return self.observations[self._photo_index].copy(), {}

    def step(self, action: np.int64) -> tuple[Observation, float, bool, bool, dict[str, Any]]:
        return (
            self.observations[self._photo_index].copy(),
            float(self.rewards[self._photo_index, action]),
            True,
            False,
            {},
        )
