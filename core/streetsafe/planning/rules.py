"""Rules, which map a problem type and a street type to a measure, its lead department and its price."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, fields, replace

import pandas as pd

from streetsafe.errors import InputError
from streetsafe.i18n import Message, current_language, gettext_noop, tr
from streetsafe.tabular.tables import map_unique_values


@dataclass(frozen=True)
class QuantityUnit:
    title: str
    decimals: int
    """The number of decimal places to which a quantity is rounded up."""
    per_metre: float | None = None
    """The default quantity per metre of street, if the unit implies one."""


SITE_UNIT = "site"
"""The unit of work that is priced once for a problem, whatever its length."""
UNITS = {
    "m": QuantityUnit(gettext_noop("m"), 0, 1),
    "km": QuantityUnit(gettext_noop("km"), 3, 0.001),
    "m2": QuantityUnit(gettext_noop("m²"), 0),
    "m3": QuantityUnit(gettext_noop("m³"), 0),
    "each": QuantityUnit(gettext_noop("each"), 0),
    SITE_UNIT: QuantityUnit(gettext_noop("site"), 0, 1),
}
_CHINESE_COUNTERS = {"poor_lighting": "盏", "flyover": "盏", "tunnel": "盏", "little_greenery": "株"}
"""The measure word that replaces the unit "each", by problem type. Chinese counts lamps and plants differently."""
CAPITAL, ENFORCEMENT = "capital", "enforcement"
ACTIONS = {CAPITAL: gettext_noop("Capital work"), ENFORCEMENT: gettext_noop("Enforcement")}
RULE_STREET_TYPES = ("arterial", "local", "lane")
"""The street types that a rule can name. Work that is forced in on an expressway follows the rules for arterials."""
PLACEHOLDER_LABEL = gettext_noop("Placeholder")
MAX_AMOUNT = 1e12


@dataclass(frozen=True)
class MeasureRule:
    """The measure `name` fixes the problem type `condition` on the `street_types`."""

    name: str
    condition: str
    unit: str
    per_metre: float
    """The quantity, in `unit`, required per metre of the problem's extent."""
    unit_cost: float
    """0 for enforcement."""
    placeholder: bool = False
    """Whether the price is bundled rather than supplied by the user."""
    street_types: tuple[str, ...] = RULE_STREET_TYPES
    """If it is empty, the rule applies only to the problems for which the planner picks it."""
    department: str = ""
    action: str = CAPITAL
    """A key of `ACTIONS`."""


def get_unit_title(unit: str) -> str:
    """Return the translated title of `unit`, or "" if it is empty."""
    return tr(UNITS[unit].title) if unit else ""


def format_unit_titles(units: pd.Series, conditions: pd.Series) -> pd.Series:
    """Return the translated title of each of `units`, for work on the problem type in the same row of `conditions`."""
    titles = map_unique_values(units, get_unit_title)
    if current_language.get() != "zh":
        return titles
    counters = conditions.map(_CHINESE_COUNTERS).astype("str")
    return titles.mask((units == "each") & counters.notna(), counters)


def build_rule_table(rules: Sequence[MeasureRule]) -> pd.DataFrame:
    """Return a row for each rule, and a column for each of its fields."""
    table = pd.DataFrame(map(vars, rules), columns=[field.name for field in fields(MeasureRule)])
    text_types = dict.fromkeys(["name", "condition", "unit", "department", "action"], "str")
    return table.astype(text_types | {"per_metre": "float", "unit_cost": "float", "placeholder": "bool"})


def _is_valid_amount(number: float) -> bool:
    return math.isfinite(number) and 0 < number <= MAX_AMOUNT


def _normalise_pricing(rule: MeasureRule) -> MeasureRule:
    if rule.action == ENFORCEMENT:
        if rule.unit_cost > 0:
            raise InputError(
                Message(
                    '"{name}" is enforcement, which has no capital cost. Remove its unit cost, or make it capital '
                    "work.",
                    name=rule.name,
                )
            )
        per_metre = rule.per_metre if _is_valid_amount(rule.per_metre) else 1
        return replace(rule, unit=rule.unit or SITE_UNIT, per_metre=per_metre, unit_cost=0)
    if rule.unit not in UNITS:
        raise InputError(Message('Choose a unit for "{name}".', name=rule.name))
    if not _is_valid_amount(rule.unit_cost):
        raise InputError(Message('"{name}" needs a unit cost that is greater than 0.', name=rule.name))
    per_metre = 1 if rule.unit == SITE_UNIT else rule.per_metre
    if math.isnan(per_metre):
        per_metre = UNITS[rule.unit].per_metre or math.nan
    if not _is_valid_amount(per_metre):
        raise InputError(
            Message(
                '"{name}" needs a quantity per metre that is greater than 0: how many units are needed for each metre '
                "of street.",
                name=rule.name,
            )
        )
    return replace(rule, per_metre=per_metre)


def normalise_rule(rule: MeasureRule) -> MeasureRule:
    """Return `rule` with its defaults filled in, or raise `InputError`."""
    name = rule.name.strip()
    if not name:
        raise InputError(Message("Each measure needs a name."))
    if not rule.condition:
        raise InputError(Message('Choose the problem that "{name}" mends.', name=name))
    street_types = tuple(street_type for street_type in RULE_STREET_TYPES if street_type in rule.street_types)
    trimmed_rule = replace(rule, name=name, department=rule.department.strip(), street_types=street_types)
    return _normalise_pricing(trimmed_rule)


def select_retained_rules(old_rules: Sequence[MeasureRule], new_rules: Sequence[MeasureRule]) -> list[MeasureRule]:
    """Return `old_rules` without the street types on which one of `new_rules` replaces them.

    A new rule replaces the rules for its problem type that have the same name or are placeholders.
    """
    new_keys = {
        (rule.condition, street_type, name)
        for rule in new_rules
        for street_type in rule.street_types
        for name in (rule.name.casefold(), None)
    }
    retained_rules = []
    for rule in old_rules:
        name = None if rule.placeholder else rule.name.casefold()
        street_types = tuple(key for key in rule.street_types if (rule.condition, key, name) not in new_keys)
        if street_types or not rule.street_types:
            retained_rules.append(replace(rule, street_types=street_types))
    return retained_rules
