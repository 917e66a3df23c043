"""Survey workflows: consent text, pairwise voting sessions, ratings and vote export."""
