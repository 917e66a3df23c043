"""Extracts the public street photos from clones of the repositories that hold them."""
