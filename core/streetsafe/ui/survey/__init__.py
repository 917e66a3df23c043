"""Panels of the Survey tab."""
