"""Panels that create a study and import data into it."""
