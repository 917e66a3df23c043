"""The street indicators of a Chinese city health check (城市体检), by district, with the extent that was assessed."""

from collections.abc import Mapping
from dataclasses import dataclass

import pandas as pd

from streetsafe.i18n import gettext_noop
from streetsafe.planning.audit import get_audit_items
from streetsafe.planning.problem_states import select_outstanding_problems
from streetsafe.planning.problem_types import ProblemType
from streetsafe.planning.street_network import build_street_network

NO_DISTRICT = -1
ALL_DISTRICTS = -2


@dataclass(frozen=True)
class HealthIndicator:
    title: str
    item: str
    """The key of `AUDIT_ITEMS` that determines whether a stretch was assessed."""
    counts_streets: bool
    """Whether the value is a number of streets. Otherwise it is a length in metres."""
    conditions: tuple[str, ...] = ()
    """The problem types that count. If empty, all those of `item` do."""


HEALTH_INDICATORS = {
    "footway": HealthIndicator(gettext_noop("Substandard footway (m)"), "footway", counts_streets=False),
    "lighting": HealthIndicator(gettext_noop("Streets with lighting problems"), "lighting", counts_streets=True),
    "parking": HealthIndicator(
        gettext_noop("Streets with disorderly parking"),
        "obstruction",
        counts_streets=True,
        conditions=("scooters", "lorries"),
    ),
}


def _compute_values(indicator: HealthIndicator, problems: pd.DataFrame, stretches: pd.DataFrame) -> pd.Series:
    """Return the indicator's value for `problems`, by district. `stretches` has `stretch`, `district` and `street`."""
    if indicator.counts_streets:
        stretch_ids = pd.concat([problems["stretch"], problems["other_stretches"].explode().dropna().astype(int)])
        return stretches[stretches["stretch"].isin(stretch_ids)].groupby("district")["street"].nunique()
    # Two conditions, such as an unpaved street with no footway, can cover the same metres.
    metres_by_condition = problems["metres"].round().clip(lower=1).groupby([problems["stretch"], problems["condition"]])
    metres = metres_by_condition.sum().groupby("stretch").max()
    return stretches["stretch"].map(metres).groupby(stretches["district"]).sum()


def _compute_indicator(
    indicator: HealthIndicator, problems: pd.DataFrame, audit: pd.DataFrame, stretches: pd.DataFrame
) -> pd.DataFrame:
    is_relevant = (
        problems["condition"].isin(indicator.conditions) if indicator.conditions else problems["item"] == indicator.item
    )
    relevant = problems[is_relevant]
    assessed_ids = audit.loc[audit[indicator.item] != "not_assessed", "stretch"]
    assessed = stretches[stretches["stretch"].isin(assessed_ids)].groupby("district")
    all_stretches = stretches.groupby("district")
    columns = {
        "value": _compute_values(indicator, relevant, stretches),
        "confirmed": _compute_values(indicator, relevant[relevant["decision"] == "confirmed"], stretches),
        "assessed_streets": assessed["street"].nunique(),
        "total_streets": all_stretches["street"].nunique(),
        "assessed_m": assessed["length_m"].sum(),
        "total_m": all_stretches["length_m"].sum(),
    }
    table = pd.DataFrame(columns, dtype=float).fillna(0).sort_index()
    table.loc[table["assessed_m"] == 0, ["value", "confirmed"]] = float("nan")
    return table.reset_index(names="district")


def compute_health_indicators(
    stretch_table: pd.DataFrame,
    district_by_stretch: pd.Series,
    audit: pd.DataFrame,
    problems: pd.DataFrame,
    problem_types: Mapping[str, ProblemType],
) -> pd.DataFrame:
    """Return a row for each `indicator` and `district`, including `ALL_DISTRICTS`. Expressways are excluded.

    `value` counts the outstanding `problems`, and `confirmed` those that a planner confirmed. Both are NaN where
    nothing was assessed. The other columns are `assessed_streets`, `total_streets`, `assessed_m` and `total_m`.
    Stretches of one name are one street, and so are unnamed stretches that continue each other.
    """
    unnamed_streets = build_street_network(stretch_table).positions["street"]
    stretches = stretch_table.assign(
        district=district_by_stretch, street=stretch_table["name"].astype(object).fillna(unnamed_streets)
    )
    stretches = stretches.loc[stretches["street_type"] != "expressway", ["district", "street", "length_m"]]
    stretches = pd.concat([stretches, stretches.assign(district=ALL_DISTRICTS)]).reset_index(names="stretch")
    outstanding = select_outstanding_problems(problems)
    outstanding = outstanding.assign(item=get_audit_items(outstanding["condition"], problem_types))
    tables = [
        _compute_indicator(indicator, outstanding, audit, stretches).assign(indicator=name)
        for name, indicator in HEALTH_INDICATORS.items()
    ]
    return pd.concat(tables, ignore_index=True)
