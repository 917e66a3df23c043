"""Model evaluation on held-out photos: cross-validation, metrics, baselines and experiments."""
