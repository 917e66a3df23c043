import json
import sqlite3
from contextlib import closing

from streetsafe.storage.migrations.catalogue_to_rules import convert_catalogue_to_rules

FIELDS = ("name", "condition", "unit", "per_metre", "unit_cost", "placeholder")


def convert(measures, picks=()):
    """Return (name, unit cost, street type count) of the converted rules, by problem type."""
    with closing(sqlite3.connect(":memory:")) as connection:
        connection.executescript(
            "CREATE TABLE settings (key, value); CREATE TABLE problems (measure, condition, forced)"
        )
        catalogue = [dict(zip(FIELDS, measure, strict=True)) for measure in measures]
        connection.execute("INSERT INTO settings VALUES ('catalogue', ?)", [json.dumps(catalogue)])
        connection.executemany("INSERT INTO problems VALUES (?, ?, ?)", picks)
        convert_catalogue_to_rules(connection)
        ((value,),) = connection.execute("SELECT value FROM settings")
    rules = {}
    for rule in json.loads(value):
        rules.setdefault(rule["condition"], []).append((rule["name"], rule["unit_cost"], len(rule["street_types"])))
    return rules


def test_own_price_is_retained_and_removed_measure_stays_removed():
    rules = convert([("Bury overhead cables", "cables", "m", 1, 900, False)])
    assert rules["cables"] == [("Bury overhead cables", 900, 3)]
    assert "graffiti" not in rules
    assert "poor_lighting" in rules


def test_untouched_placeholder_is_retained_only_for_its_picks():
    narrowing = ("Narrow the carriageway", "wide_road", "m", 1, 3000, True)
    assert [name for name, _, _ in convert([narrowing])["wide_road"]] == ["Add a refuge at the crossing"]
    assert convert([narrowing], [(*narrowing[:2], "")])["wide_road"][-1] == ("Narrow the carriageway", 3000, 0)


def test_forced_project_retains_its_capital_measure():
    rules = convert([("Replace hoardings", "hoarding", "m", 1, 400, True)], [("", "hoarding", "in")])
    assert rules["hoarding"][-1] == ("Replace hoardings", 400, 0)
