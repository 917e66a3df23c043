"""Constants shared by the ONNX and torch implementations of the detailed network."""

INPUT_SIZE = 224
PATCH_GRID_SIZE = 16
"""Rows and columns of patches in a view resized to `INPUT_SIZE` by `INPUT_SIZE` pixels."""
LAYER_NORM_EPSILON = 1e-6
"""Added to a token's variance in layer normalisation."""
