"""Converts the catalogue of format 2, which knew no street types, to rules."""

import json
import sqlite3
from dataclasses import asdict, replace

from streetsafe.planning.default_rules import DEFAULT_RULES, FORMER_RULES, get_default_department
from streetsafe.planning.rules import CAPITAL, MeasureRule


def _select_bundled_rules(edited: list[MeasureRule], untouched: list[MeasureRule]) -> list[MeasureRule]:
    """Return the bundled rules for the problem types that are new, or that still had an untouched placeholder."""
    user_conditions = {rule.condition for rule in (*FORMER_RULES, *edited)} - {rule.condition for rule in untouched}
    edited_keys = {(rule.name, rule.condition) for rule in edited}
    return [
        rule
        for rule in DEFAULT_RULES
        if rule.condition not in user_conditions and (rule.name, rule.condition) not in edited_keys
    ]


def _select_referenced_placeholders(
    connection: sqlite3.Connection, untouched: list[MeasureRule], bundled: list[MeasureRule]
) -> list[MeasureRule]:
    """Return those of `untouched` that a picked or forced project needs, because `bundled` has no such capital work."""
    capital_keys = {(rule.name, rule.condition) for rule in bundled if rule.action == CAPITAL}
    picked_keys = set(connection.execute("SELECT measure, condition FROM problems")) - capital_keys
    forced_conditions = {row[0] for row in connection.execute("SELECT condition FROM problems WHERE forced = 'in'")}
    forced_conditions -= {condition for _, condition in capital_keys}
    return [
        rule for rule in untouched if (rule.name, rule.condition) in picked_keys or rule.condition in forced_conditions
    ]


def convert_catalogue_to_rules(connection: sqlite3.Connection) -> None:
    """Replace the setting "catalogue" with "rules". It reads `condition`, `measure` and `forced` of `problems`.

    A measure that the user priced or edited applies on every street type, as before. An untouched placeholder is
    replaced by the bundled rules, and is retained, for no street type, if a decision depends on it.
    """
    rows = connection.execute("DELETE FROM settings WHERE key = 'catalogue' RETURNING value").fetchall()
    stored = json.loads(rows[0][0]) if rows else None
    measures = FORMER_RULES if stored is None else [MeasureRule(**measure) for measure in stored]
    untouched = [measure for measure in measures if measure in FORMER_RULES]
    edited = [measure for measure in measures if measure not in FORMER_RULES]
    bundled = _select_bundled_rules(edited, untouched)
    referenced = _select_referenced_placeholders(connection, untouched, bundled)
    if stored is None and not referenced:
        return
    rules = [
        *(replace(rule, department=get_default_department(rule.condition)) for rule in edited),
        *bundled,
        *(replace(rule, department=get_default_department(rule.condition), street_types=()) for rule in referenced),
    ]
    connection.execute("INSERT INTO settings VALUES ('rules', ?)", [json.dumps([asdict(rule) for rule in rules])])
