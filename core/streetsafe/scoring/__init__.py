"""Pure computations on scores: aggregation, tiers, explanations and search. No module reads a study."""
