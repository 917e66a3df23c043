"""Inverse reinforcement learning: states, recovered and expert rewards, the environment and its agents."""
