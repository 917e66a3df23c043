"""Training workflows: labels, training runs, evaluation, and model import, export and activation."""
