"""Projects: each outstanding problem with the measure that the rules give it, its quantity and its cost."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from streetsafe.arrays import FloatArray
from streetsafe.i18n import gettext_noop
from streetsafe.learning.verdicts import MIN_SAFE_SCORE, SCORE_DECIMALS
from streetsafe.planning.rules import CAPITAL, ENFORCEMENT, SITE_UNIT, UNITS, MeasureRule, build_rule_table

SELECTION_REASONS = {
    "forced_in": gettext_noop("You included it"),
    "chosen": gettext_noop("Chosen within the budget"),
    "budget": gettext_noop("Other packages come first"),
    "too_dear": gettext_noop("Its package costs more than the budget"),
    "site_check": gettext_noop("Check it on site before it is priced"),
    "enforcement": gettext_noop("Enforcement, at no capital cost"),
    "no_rule": gettext_noop("No rule gives a measure for it"),
    "forced_out": gettext_noop("You excluded it"),
    "safe": gettext_noop("The stretch already feels safe"),
    "expressway": gettext_noop("It is on an expressway"),
}
"""Why a project is or is not funded."""
INACTIVE_REASONS = ("no_rule", "forced_out", "safe", "expressway")
"""The reasons for which no measure is proposed."""
FUNDABLE_REASONS = ("forced_in", "budget")
"""The values of `assign_reasons` for the projects that are grouped into packages."""
_RULE_COLUMNS = ["name", "unit", "per_metre", "unit_cost", "placeholder", "department", "action"]


def _compute_quantities(metres: FloatArray, rules: pd.DataFrame) -> FloatArray:
    """Return the quantities of `rules`, rounded up. The last axis of `metres` broadcasts against the rules."""
    factors = 10.0 ** rules["unit"].map({name: unit.decimals for name, unit in UNITS.items()}).to_numpy(float)
    raw_quantities = np.where(rules["unit"] == SITE_UNIT, 1, metres * rules["per_metre"].to_numpy())
    return np.ceil((raw_quantities * factors).round(6)).clip(min=1) / factors


def _select_cheapest_rules(metres: pd.Series, rules: pd.DataFrame) -> pd.Series:
    """Return the index in `rules` for each of `metres`: own prices first, then the most specific, then the cheapest."""
    precedence = rules["placeholder"] * 10 + rules["street_types"].map(len)
    preferred_rules = rules[precedence == precedence.min()]
    # The cost matrix has a row for each distinct length, so its size does not depend on the number of problems.
    unique_metres, row_indices = np.unique(metres, return_inverse=True)
    costs = _compute_quantities(unique_metres[:, None], preferred_rules) * preferred_rules["unit_cost"].to_numpy()
    return pd.Series(preferred_rules.index[costs.argmin(axis=1)[row_indices]], metres.index)


def _match_rules(problems: pd.DataFrame, metres: pd.Series, rules: pd.DataFrame) -> pd.Series:
    """Return the index in `rules` for each problem, or -1. The planner's choice applies on any street type."""
    rule_indices = pd.Series(-1, problems.index)
    street_types = problems["street_type"].replace("expressway", "arterial")
    has_choice = (problems["measure"] != "") | (problems["forced"] == "in")
    for (condition, street_type), group in problems[["measure", "forced"]].groupby(
        [problems["condition"], street_types]
    ):
        condition_rules = rules[rules["condition"] == condition]
        is_applicable = np.array([street_type in types for types in condition_rules["street_types"]], bool)
        if is_applicable.any():
            rule_indices[group.index] = _select_cheapest_rules(metres[group.index], condition_rules[is_applicable])
        if not has_choice[group.index].any():
            continue
        # Of several rules with one name, a dict retains the last, which is the one for this street type.
        names = condition_rules["name"].iloc[np.argsort(is_applicable, kind="stable")]
        picked_indices = group["measure"].map(dict(zip(names, names.index, strict=True))).dropna()
        rule_indices[picked_indices.index] = picked_indices.astype(int)
        # Forcing a project in asks for money, so capital work then replaces enforcement.
        capital_rules = condition_rules[condition_rules["action"] == CAPITAL]
        is_forced = (group["forced"] == "in") & group["measure"].isin(["", *capital_rules["name"]])
        forced_rows = group.index[is_forced & (rule_indices[group.index].map(rules["action"]) == ENFORCEMENT)]
        if len(forced_rows) and len(capital_rules):
            rule_indices[forced_rows] = _select_cheapest_rules(metres[forced_rows], capital_rules)
    return rule_indices


def apply_rules(problems: pd.DataFrame, rules: Sequence[MeasureRule]) -> pd.DataFrame:
    """Return `problems` with `measure`, `department`, `action`, `quantity`, `unit`, `unit_cost`, `cost`, `placeholder`.

    The texts are empty where no rule applies. The numbers are NaN there, and for a problem that needs a site check and
    is not forced in. Enforcement has a `cost` of 0. A measured `quantity` replaces the estimate from `metres`.
    """
    rule_table = build_rule_table(rules)
    # Whole metres, as displayed, so that the quantity can be verified.
    metres = problems["metres"].round().clip(lower=1)
    matched = rule_table[_RULE_COLUMNS].reindex(_match_rules(problems, metres, rule_table)).set_axis(problems.index)
    is_priced = (matched["action"] == CAPITAL) & ((problems["site_check"] == "") | (problems["forced"] == "in"))
    estimates = pd.Series(_compute_quantities(metres.to_numpy(float), matched), problems.index)
    quantities = problems["quantity"].fillna(estimates).where(is_priced)
    costs = (quantities * matched["unit_cost"]).round(2).clip(lower=0.01)
    return problems.assign(
        measure=matched["name"].fillna(""),
        department=matched["department"].fillna(""),
        action=matched["action"].fillna(""),
        quantity=quantities,
        unit=matched["unit"].where(matched["action"] == CAPITAL, ""),
        unit_cost=matched["unit_cost"].where(is_priced),
        cost=costs.mask(matched["action"] == ENFORCEMENT, 0),
        placeholder=is_priced & matched["placeholder"].eq(True),
    )


def assign_reasons(projects: pd.DataFrame) -> pd.Series:
    """Return a key of `SELECTION_REASONS` for each project. "budget" marks those that compete for the budget."""
    is_forced = projects["forced"] == "in"
    feels_safe = projects["score"].round(SCORE_DECIMALS) >= MIN_SAFE_SCORE
    is_confirmed = projects["decision"].isin(["confirmed", "example_confirmed"])
    conditions = {
        "forced_out": projects["forced"] == "out",
        "forced_in": is_forced & (projects["action"] == CAPITAL),
        "expressway": ~is_forced & (projects["street_type"] == "expressway"),
        "no_rule": projects["action"] == "",
        "safe": ~is_forced & feels_safe & ~projects["is_basic"] & ~is_confirmed,
        "site_check": ~is_forced & (projects["site_check"] != ""),
        "enforcement": projects["action"] == ENFORCEMENT,
    }
    return pd.Series(np.select(list(conditions.values()), list(conditions), "budget"), projects.index, "str")
