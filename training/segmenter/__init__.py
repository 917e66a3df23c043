"""Training of the bundled SegFormer: a DINOv2 teacher generates pseudo-labels for a B0 student."""
