"""Loading, validation and storage of a study's rules."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from streetsafe.errors import InputError
from streetsafe.i18n import Message
from streetsafe.planning.default_rules import DEFAULT_RULES, FORMER_RULES, resolve_label, translate_label
from streetsafe.planning.problem_types import get_problem_title
from streetsafe.planning.rules import MeasureRule, normalise_rule
from streetsafe.storage.database import Study

_BUNDLED_PRICES = {(rule.condition, rule.unit, rule.unit_cost) for rule in DEFAULT_RULES + FORMER_RULES}


def get_rules(study: Study) -> list[MeasureRule]:
    """Return the study's own rules, or `DEFAULT_RULES` if it has none."""
    own_rules = study.settings.rules
    return list(DEFAULT_RULES) if own_rules is None else own_rules


def validate_rule(rule: MeasureRule) -> MeasureRule:
    """Return `rule` normalised for storage, or raise `InputError`. Only a bundled price stays a placeholder."""
    rule = normalise_rule(rule)
    return replace(
        rule,
        name=resolve_label(rule.name),
        department=resolve_label(rule.department),
        placeholder=rule.placeholder and (rule.condition, rule.unit, rule.unit_cost) in _BUNDLED_PRICES,
    )


def _require_unique_rules(rules: Sequence[MeasureRule]) -> None:
    existing_keys: set[tuple[str, str, str]] = set()
    for rule in rules:
        keys = {(rule.name, rule.condition, street_type) for street_type in rule.street_types}
        if keys & existing_keys:
            raise InputError(
                Message(
                    '"{name}" is listed twice for the problem "{problem}". Remove or rename one.',
                    name=translate_label(rule.name),
                    problem=get_problem_title(rule.condition),
                )
            )
        existing_keys |= keys


def save_rules(study: Study, rules: Sequence[MeasureRule] | None, currency: str | None = None) -> None:
    """Validate and store `rules`. None restores `DEFAULT_RULES`.

    `currency` is a new symbol or code to display with amounts. Amounts are not converted.
    """
    if currency is not None and not 0 < len(currency.strip()) <= 8:
        raise InputError(Message("Enter the currency as a sign or a short code, such as ¥ or EUR."))
    own_rules = None if rules is None else [validate_rule(rule) for rule in rules]
    _require_unique_rules(own_rules or [])
    with study.edit_settings() as settings:
        settings.rules = own_rules
        settings.currency = (currency or settings.currency).strip()


def resolve_measure_choice(study: Study, condition: str, changes: Mapping[str, str]) -> dict[str, str]:
    """Return `changes` to a problem of type `condition`, with a `measure` title replaced by its stored name.

    Raise `InputError` if `measure`, or a `forced` of "in", has no rule.
    """
    measure_names = {rule.name for rule in get_rules(study) if rule.condition == condition}
    if changes.get("forced") == "in" and not measure_names:
        raise InputError(
            Message('The rules have no measure for "{problem}". Add one first.', problem=get_problem_title(condition))
        )
    if not changes.get("measure"):
        return dict(changes)
    if resolve_label(changes["measure"]) not in measure_names:
        raise InputError(Message('The rules have no measure "{name}" for this problem.', name=changes["measure"]))
    return {**changes, "measure": resolve_label(changes["measure"])}
