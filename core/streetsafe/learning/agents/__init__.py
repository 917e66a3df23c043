"""The three agents of the paper, on stable-baselines3."""
