"""Training and evaluation of the photo quality detectors."""
