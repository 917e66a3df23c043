"""Diagnostics for `streetsafe doctor`. Checks import lazily, so that a broken package fails only one check."""
