"""Pure planning computations: problems, rules, priorities, packages, walk profiles and coverage gaps."""
