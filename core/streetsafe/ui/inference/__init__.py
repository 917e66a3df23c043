"""Panels for inference: network download, segmenter selection and uploaded photos."""
