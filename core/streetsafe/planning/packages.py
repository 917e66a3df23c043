"""Grouping of priced projects into packages that are large enough to tender. It does not depend on the budget."""

from collections.abc import Callable, Iterable

import numpy as np
import pandas as pd
from scipy.spatial import KDTree

from streetsafe.i18n import gettext_noop
from streetsafe.planning.programme_options import DESTINATION_LAYERS, ProgrammeOptions
from streetsafe.planning.street_network import StreetNetwork
from streetsafe.spatial.lines import EARTH_RADIUS_METRES

PACKAGE_KINDS = {
    "corridor": gettext_noop("Corridor"),
    "area": gettext_noop("Area"),
    "scattered": gettext_noop("Small works"),
}
PACKAGE_TIERS = {
    "required": gettext_noop("Included by you"),
    "basics": gettext_noop("Basics"),
    "other": gettext_noop("Improvements"),
}
"""In order of funding. Projects of different tiers never share a package, so an improvement cannot displace a basic."""
MAX_GAP_METRES = 250
"""A corridor ends where this length of its street needs no work."""
MAX_CORRIDOR_METRES = 600
"""A corridor that has reached the minimum cost ends at the next junction, or else at this length."""
AREA_RADIUS_METRES = 600

type _Groups = list[list[int]]
"""Each group is a list of row labels."""


def _split_sequence(
    rows: Iterable[int], costs: dict[int, float], min_cost: float, can_split: Callable[[list[int], int], bool]
) -> _Groups:
    """Split `rows` into consecutive groups that each cost `min_cost` or more, or into one group if all cost less.

    `can_split` receives the current group and the next row.
    """
    groups: _Groups = [[]]
    group_cost = 0.0
    for row in rows:
        if groups[-1] and group_cost >= min_cost and can_split(groups[-1], row):
            groups.append([])
            group_cost = 0
        groups[-1].append(row)
        group_cost += costs[row]
    if group_cost < min_cost and len(groups) > 1:
        remainder = groups.pop()
        groups[-1] += remainder
    return [group for group in groups if group]


def _group_corridors(projects: pd.DataFrame, network: StreetNetwork, min_cost: float) -> _Groups:
    ordered = projects.sort_values(["street", "from_m"], kind="stable")
    is_run_start = (ordered["street"].diff() != 0) | (ordered["from_m"] - ordered["to_m"].shift() > MAX_GAP_METRES)
    costs, streets = ordered["cost"].to_dict(), ordered["street"].to_dict()
    offsets = ((ordered["from_m"] + ordered["to_m"]) / 2).to_dict()

    def can_split(group: list[int], row: int) -> bool:
        previous_m, next_m = offsets[group[-1]], offsets[row]
        is_too_long = next_m - offsets[group[0]] >= MAX_CORRIDOR_METRES
        return previous_m < next_m and (is_too_long or network.has_junction_between(streets[row], previous_m, next_m))

    runs = [run.tolist() for run in np.split(ordered.index.to_numpy(), np.flatnonzero(is_run_start)[1:])]
    large_runs = [run for run in runs if sum(costs[row] for row in run) >= min_cost]
    return [group for run in large_runs for group in _split_sequence(run, costs, min_cost, can_split)]


def _group_areas(projects: pd.DataFrame, min_cost: float) -> _Groups:
    """Grow a group around each project in turn, by adding the nearest stretches until it costs `min_cost`."""
    points = projects[["x", "y"]].to_numpy(float)
    costs = projects["cost"].to_numpy()
    radii = AREA_RADIUS_METRES * np.cosh(points[:, 1] / EARTH_RADIUS_METRES)
    tree = KDTree(points)
    is_free = np.ones(len(points), bool)
    groups = []
    for seed in range(len(points)):
        if not is_free[seed]:
            continue
        neighbours = np.array(tree.query_ball_point(points[seed], radii[seed], return_sorted=True))
        neighbours = neighbours[is_free[neighbours]]
        if costs[neighbours].sum() >= min_cost:
            distances = np.linalg.norm(points[neighbours] - points[seed], axis=1)
            order = np.argsort(distances)
            last_index = np.searchsorted(costs[neighbours[order]].cumsum(), min_cost).clip(max=len(order) - 1)
            members = neighbours[distances <= distances[order[last_index]]]
            is_free[members] = False
            groups.append(projects.index[members].tolist())
    return groups


def _group_scattered(projects: pd.DataFrame, min_cost: float) -> _Groups:
    """Pool the remaining projects in order of priority, as a term contract does, keeping each stretch whole."""
    stretch_ids = projects["stretch"].to_dict()
    rows = projects.index[np.argsort(pd.factorize(projects["stretch"])[0], kind="stable")]
    return _split_sequence(
        rows, projects["cost"].to_dict(), min_cost, lambda group, row: stretch_ids[group[-1]] != stretch_ids[row]
    )


def _group_tier(projects: pd.DataFrame, network: StreetNetwork, min_cost: float) -> list[tuple[str, list[int]]]:
    """Return the kind and the rows of each package of `projects`, which share a tier and are sorted by priority."""

    def select_remaining(groups: list[tuple[str, list[int]]]) -> pd.DataFrame:
        return projects.drop([row for _, rows in groups for row in rows])

    groups = [("corridor", rows) for rows in _group_corridors(projects, network, min_cost)]
    groups += [("area", rows) for rows in _group_areas(select_remaining(groups), min_cost)]
    if groups and 0 < select_remaining(groups)["cost"].sum() < min_cost:
        # The remainder is too small to tender, so the cheapest package is pooled with it.
        costs = projects["cost"].to_dict()
        groups.remove(min(groups, key=lambda group: sum(costs[row] for row in group[1])))
    return groups + [("scattered", rows) for rows in _group_scattered(select_remaining(groups), min_cost)]


def _assign_groups(projects: pd.DataFrame, network: StreetNetwork, min_cost: float) -> pd.DataFrame:
    """Return the `group` number and the `kind` of each of `projects`, which are in descending order of priority."""
    assignments: dict[int, tuple[int, str]] = {}
    for _, tier_projects in projects.groupby("tier"):
        for kind, rows in _group_tier(tier_projects, network, min_cost):
            assignments |= dict.fromkeys(rows, (rows[0], kind))
    return pd.DataFrame(list(assignments.values()), list(assignments), ["group", "kind"])


def _find_most_costly(projects: pd.DataFrame, column: str) -> pd.Series:
    """Return the value of `column` that has the greatest total cost in each group."""
    totals = projects.groupby(["group", column], as_index=False)["cost"].sum()
    return totals.sort_values("cost", kind="stable").groupby("group")[column].last()


def _aggregate_groups(projects: pd.DataFrame, network: StreetNetwork, options: ProgrammeOptions) -> pd.DataFrame:
    table = (
        projects.assign(unconfirmed=projects["decision"] != "confirmed")
        .groupby("group")
        .agg(
            kind=("kind", "first"),
            tier=("tier", "first"),
            projects=("cost", "size"),
            stretches=("stretch", "nunique"),
            works=("cost", "sum"),
            placeholder=("placeholder", "any"),
            unconfirmed=("unconfirmed", "sum"),
            street=("street", "first"),
            from_m=("from_m", "min"),
            to_m=("to_m", "max"),
        )
    )
    weighted_values = projects[["priority", *DESTINATION_LAYERS]].astype(float).mul(projects["cost"], axis=0)
    means = weighted_values.groupby(projects["group"]).sum().div(table["works"], axis=0)
    works = table["works"].round(2)
    fees = (works * options.fee_percent / 100).round(2)
    contingency = ((works + fees) * options.contingency_percent / 100).round(2)
    junctions = [
        network.find_end_junctions(street, from_m, to_m) if kind == "corridor" else []
        for kind, street, from_m, to_m in table[["kind", "street", "from_m", "to_m"]].itertuples(index=False)
    ]
    return (
        table.drop(columns=["street", "from_m", "to_m"])
        .join(means[list(DESTINATION_LAYERS)] >= 0.5)
        .assign(
            priority=means["priority"],
            department=_find_most_costly(projects, "department"),
            main_stretch=_find_most_costly(projects, "stretch"),
            junctions=pd.Series(junctions, table.index, object),
            works=works,
            fees=fees,
            contingency=contingency,
            cost=(works + fees + contingency).round(2),
        )
    )


def build_packages(
    projects: pd.DataFrame, network: StreetNetwork, options: ProgrammeOptions
) -> tuple[pd.DataFrame, pd.Series]:
    """Return the packages of the priced `projects`, and the package number of each project.

    Packages are numbered from 1 in order of tier and then of `priority`, the cost-weighted mean over their projects.
    The other columns are `kind`, `tier`, `projects`, `stretches`, `unconfirmed` (counts), `works`, `fees`,
    `contingency`, `cost` (their sum), `placeholder`, `department`, `main_stretch`, `junctions` (up to two names), and
    for each of `DESTINATION_LAYERS` whether half of the works lie in its catchment. Only a tier whose projects
    together cost less than `options.min_package_cost` has a smaller package.
    """
    tiers = np.select([projects["forced"] == "in", projects["is_basic"]], ["required", "basics"], "other")
    located = projects.assign(tier=tiers).join(network.positions, on="stretch")
    located = located.sort_values("priority", ascending=False, kind="stable")
    grouped = located.join(_assign_groups(located, network, options.min_package_cost))
    table = _aggregate_groups(grouped, network, options)
    table = table.iloc[np.lexsort((-table["priority"], pd.Index(list(PACKAGE_TIERS)).get_indexer(table["tier"])))]
    numbers = pd.RangeIndex(1, len(table) + 1, name="package")
    return table.set_axis(numbers), grouped["group"].map(pd.Series(numbers, table.index))
