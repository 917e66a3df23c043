"""Pairwise comparison surveys: pair selection, vote parsing, ratings, labels and reliability."""
