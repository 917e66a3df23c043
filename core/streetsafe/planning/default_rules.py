"""The bundled rules, and the translation of their names. Their prices are placeholders from no price list."""

from functools import cache

from streetsafe.i18n import LANGUAGES, gettext_noop, tr, translate_message
from streetsafe.planning.rules import ENFORCEMENT, RULE_STREET_TYPES, SITE_UNIT, MeasureRule

_CONSTRUCTION = gettext_noop("Housing and construction")
_MANAGEMENT = gettext_noop("Urban management")
_TRAFFIC = gettext_noop("Traffic police")
_PARKS = gettext_noop("Parks and greening")
_SUBDISTRICT = gettext_noop("Subdistrict office")

_ALL = RULE_STREET_TYPES
_ARTERIAL, _LOCAL, _LANE = ("arterial",), ("local",), ("lane",)
_ROADS = _ARTERIAL + _LOCAL

# Lamps are 30, 25 and 15 m apart: 2.5 to 3 pole heights, as the Global Street Design Guide recommends.
_CAPITAL_ROWS = (
    ("poor_lighting", _ARTERIAL, gettext_noop("Light the road and footways"), _CONSTRUCTION, "each", 0.033, 12_000),
    ("poor_lighting", _LOCAL, gettext_noop("Install street lamps"), _CONSTRUCTION, "each", 0.04, 8000),
    ("poor_lighting", _LANE, gettext_noop("Install lane lamps"), _CONSTRUCTION, "each", 0.066, 2500),
    ("no_crossing", _ARTERIAL, gettext_noop("Build a crossing with a refuge"), _TRAFFIC, SITE_UNIT, 1, 200_000),
    ("no_crossing", _LOCAL, gettext_noop("Build a raised crossing"), _TRAFFIC, SITE_UNIT, 1, 40_000),
    ("no_crossing", _LANE, gettext_noop("Mark a crossing"), _TRAFFIC, SITE_UNIT, 1, 5000),
    ("wide_road", _ROADS, gettext_noop("Add a refuge at the crossing"), _TRAFFIC, SITE_UNIT, 1, 30_000),
    ("railings", _ALL, gettext_noop("Open a crossing in the railings"), _TRAFFIC, SITE_UNIT, 1, 40_000),
    ("flyover", _ALL, gettext_noop("Light the underpass"), _CONSTRUCTION, "each", 0.1, 2500),
    ("tunnel", _ALL, gettext_noop("Light the underpass"), _CONSTRUCTION, "each", 0.1, 2500),
    ("no_footway", _ROADS, gettext_noop("Build a footway"), _CONSTRUCTION, "m2", 2, 250),
    ("no_footway", _LANE, gettext_noop("Calm traffic on a shared surface"), _CONSTRUCTION, "m", 1, 300),
    ("broken_paving", _ALL, gettext_noop("Repair the paving"), _CONSTRUCTION, "m2", 2, 180),
    ("unpaved", _ALL, gettext_noop("Pave the road or verge"), _CONSTRUCTION, "m2", 4, 200),
    ("cables", _ARTERIAL, gettext_noop("Bury overhead cables"), _CONSTRUCTION, "m", 1, 2000),
    ("cables", _LOCAL + _LANE, gettext_noop("Bundle overhead cables"), _MANAGEMENT, "m", 1, 150),
    ("blank_wall", _ALL, gettext_noop("Open up or plant the wall"), _SUBDISTRICT, "m", 1, 800),
    ("run_down", _ALL, gettext_noop("Repair and repaint facades"), _CONSTRUCTION, "m2", 9, 150),
    ("vacant", _ALL, gettext_noop("Tidy and grass vacant land"), _PARKS, "m2", 10, 50),
    ("little_greenery", _ROADS, gettext_noop("Plant street trees"), _PARKS, "each", 0.25, 1500),
    ("little_greenery", _LANE, gettext_noop("Add planters and climbing plants"), _PARKS, "each", 0.1, 600),
)
# The unit and the quantity per metre apply when a price list gives one of these a price.
_ENFORCEMENT_ROWS = (
    ("blocked_footway", gettext_noop("Clear the footway"), _MANAGEMENT, SITE_UNIT, 1),
    ("scooters", gettext_noop("Enforce orderly parking"), _MANAGEMENT, SITE_UNIT, 1),
    ("lorries", gettext_noop("Enforce orderly parking"), _TRAFFIC, SITE_UNIT, 1),
    ("construction", gettext_noop("Require a safe, lit walkway past the site"), _CONSTRUCTION, SITE_UNIT, 1),
    ("hoarding", gettext_noop("Require tidy, lit hoardings clear of the footway"), _CONSTRUCTION, "m", 1),
    ("rubble", gettext_noop("Clear rubble and rubbish"), _MANAGEMENT, "m3", 0.5),
    ("graffiti", gettext_noop("Remove graffiti"), _MANAGEMENT, "m2", 2),
    ("shutters", gettext_noop("Ask owners to reopen or light shopfronts"), _SUBDISTRICT, SITE_UNIT, 1),
)
DEFAULT_RULES = (
    *(
        MeasureRule(name, condition, unit, per_metre, unit_cost, True, street_types, department)
        for condition, street_types, name, department, unit, per_metre, unit_cost in _CAPITAL_ROWS
    ),
    *(
        MeasureRule(name, condition, unit, per_metre, 0, True, _ALL, department, ENFORCEMENT)
        for condition, name, department, unit, per_metre in _ENFORCEMENT_ROWS
    ),
)
FORMER_RULES = tuple(
    MeasureRule(name, condition, unit, per_metre, unit_cost, placeholder=True)
    for name, condition, unit, per_metre, unit_cost in (
        ("Plant street trees", "little_greenery", "each", 0.25, 1500),
        ("Build a footway", "no_footway", "m2", 2, 250),
        ("Pave the road or verge", "unpaved", "m2", 4, 200),
        ("Clear rubble and rubbish", "rubble", "m3", 0.5, 150),
        (gettext_noop("Replace hoardings"), "hoarding", "m", 1, 400),
        ("Bury overhead cables", "cables", "m", 1, 2000),
        (gettext_noop("Narrow the carriageway"), "wide_road", "m", 1, 3000),
        ("Open up or plant the wall", "blank_wall", "m", 1, 800),
        ("Repair and repaint facades", "run_down", "m2", 9, 150),
        ("Tidy and grass vacant land", "vacant", "m2", 10, 50),
        ("Remove graffiti", "graffiti", "m2", 2, 50),
    )
)
"""Bundled with release 0.6.0. Migrated studies and users' price lists still refer to them by name."""
_BUNDLED_LABELS = {label for rule in DEFAULT_RULES + FORMER_RULES for label in (rule.name, rule.department)}


def translate_label(label: str) -> str:
    """Return the display name of a measure or department: translated if it is bundled, and otherwise unchanged."""
    return tr(label) if label in _BUNDLED_LABELS else label


@cache
def _get_labels_by_title() -> dict[str, str]:
    return {translate_message(label, language).casefold(): label for label in _BUNDLED_LABELS for language in LANGUAGES}


def resolve_label(title: str) -> str:
    """Return the stored name for `title` in any language. The inverse of `translate_label`."""
    return _get_labels_by_title().get(title.strip().casefold(), title.strip())


def get_default_department(condition: str) -> str:
    """Return the department of the first bundled rule for `condition`, or "" if there is none."""
    return next((rule.department for rule in DEFAULT_RULES if rule.condition == condition), "")
