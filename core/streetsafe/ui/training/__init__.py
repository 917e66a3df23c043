"""Panels for model training, selection, evaluation and rewards."""
