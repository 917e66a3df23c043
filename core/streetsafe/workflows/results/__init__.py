"""Scores, verdicts and reasons for photos and spatial units."""
