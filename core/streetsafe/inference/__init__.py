"""Inference on photos, independent of any study: the pipeline, quality checks, and local and cluster runners."""
