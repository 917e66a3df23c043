"""Panels that display the scores of photos and spatial units."""
