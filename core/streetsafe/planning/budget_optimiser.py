"""The optimiser: chooses the packages that a budget buys. It is greedy by rank, so that each choice is verifiable."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from streetsafe.arrays import BoolArray, IntArray
from streetsafe.planning.programme_options import Catchment


def _select_in_order(costs: IntArray, is_candidate: BoolArray, available: int, target: float = np.inf) -> list[int]:
    """Return the index of each candidate that still fits into `available`, until `target` is spent. All in cents."""
    selected_indices = []
    spent = 0
    for index, cost in zip(np.flatnonzero(is_candidate).tolist(), costs[is_candidate].tolist(), strict=True):
        if spent < target and spent + cost <= available:
            selected_indices.append(index)
            spent += cost
    return selected_indices


def allocate_budget(packages: pd.DataFrame, budget: float, catchments: Mapping[str, Catchment]) -> pd.Series:
    """Return whether `budget` funds each of `packages`, which are in rank order, as from `build_packages`.

    Required packages are always funded, even beyond `budget`. Each catchment then receives packages until its reserved
    share is reached, and the rest of `budget`, including any unused reserve, is spent in rank order.
    """
    costs = (packages["cost"].to_numpy(float) * 100).round().astype(np.int64)
    budget_cents = round(budget * 100)
    is_funded = (packages["tier"] == "required").to_numpy(bool, copy=True)
    shortfalls = {name: budget_cents * catchment.reserved_percent / 100 for name, catchment in catchments.items()}
    for name in catchments:
        in_catchment = packages[name].to_numpy(bool)
        target = shortfalls.pop(name) - costs[is_funded & in_catchment].sum()
        later_reserves = sum(
            max(0, reserve - costs[is_funded & packages[other].to_numpy(bool)].sum())
            for other, reserve in shortfalls.items()
            if packages[other].any()
        )
        available = int(budget_cents - costs[is_funded].sum() - later_reserves)
        is_funded[_select_in_order(costs, in_catchment & ~is_funded, available, target)] = True
    is_funded[_select_in_order(costs, ~is_funded, budget_cents - int(costs[is_funded].sum()))] = True
    return pd.Series(is_funded, packages.index)


def assign_years(costs: pd.Series, first_year: int, year_count: int) -> pd.Series:
    """Return the year in which each of `costs`, in rank order, starts if spending is even over `year_count` years."""
    spent_fractions = (costs.cumsum() - costs) / costs.sum()
    return first_year + np.floor(spent_fractions * year_count + 1e-9).clip(upper=year_count - 1).astype(int)
