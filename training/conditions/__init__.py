"""Distillation of the detailed network's head, and of both models' conditions, from SigLIP 2."""
