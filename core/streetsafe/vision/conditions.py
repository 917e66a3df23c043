"""Definitions of the street conditions. They describe locations, never the people in them.

A model uses only the conditions that it detects with enough precision. `training/conditions/conditions.csv` defines
each.
"""

from dataclasses import dataclass
from typing import Literal

from streetsafe.i18n import gettext_noop

WORKS = gettext_noop("Works and upkeep")
BUILDINGS = gettext_noop("Buildings and frontage")
ROADS = gettext_noop("Roads and traffic")
WALKING = gettext_noop("Walking and street life")
GREENERY = gettext_noop("Greenery")


@dataclass(frozen=True)
class ConditionDefinition:
    name: str
    """No variable has the same name."""
    sign: Literal[-1, 1]
    """1 if it makes a street feel safer."""
    group: str
    title: str
    phrase: str
    """The noun phrase that follows "because of" in a reason."""


_DEFINITIONS = (
    ConditionDefinition("hoarding", -1, WORKS, gettext_noop("Hoardings"), gettext_noop("hoardings")),
    ConditionDefinition("construction", -1, WORKS, gettext_noop("Building site"), gettext_noop("a building site")),
    ConditionDefinition(
        "rubble", -1, WORKS, gettext_noop("Rubble, spoil or rubbish"), gettext_noop("rubble, spoil or rubbish")
    ),
    ConditionDefinition("unpaved", -1, WORKS, gettext_noop("Dirt road or verge"), gettext_noop("a dirt road or verge")),
    ConditionDefinition(
        "vacant", -1, WORKS, gettext_noop("Vacant or overgrown land"), gettext_noop("vacant or overgrown land")
    ),
    ConditionDefinition("run_down", -1, WORKS, gettext_noop("Run-down buildings"), gettext_noop("run-down buildings")),
    ConditionDefinition("graffiti", -1, WORKS, gettext_noop("Graffiti"), gettext_noop("graffiti")),
    ConditionDefinition("cables", -1, WORKS, gettext_noop("Overhead cables"), gettext_noop("overhead cables")),
    ConditionDefinition("blank_wall", -1, BUILDINGS, gettext_noop("Blank wall"), gettext_noop("a blank wall")),
    ConditionDefinition(
        "fenced", -1, BUILDINGS, gettext_noop("Fenced frontage"), gettext_noop("a fenced-off frontage")
    ),
    ConditionDefinition("shutters", -1, BUILDINGS, gettext_noop("Closed shutters"), gettext_noop("closed shutters")),
    ConditionDefinition(
        "industrial", -1, BUILDINGS, gettext_noop("Factories and sheds"), gettext_noop("factories or warehouses")
    ),
    ConditionDefinition("alley", -1, BUILDINGS, gettext_noop("Narrow lane"), gettext_noop("a narrow lane")),
    ConditionDefinition(
        "isolated", -1, BUILDINGS, gettext_noop("No buildings nearby"), gettext_noop("an isolated setting")
    ),
    ConditionDefinition("flyover", -1, ROADS, gettext_noop("Flyover or bridge overhead"), gettext_noop("a flyover")),
    ConditionDefinition(
        "tunnel", -1, ROADS, gettext_noop("Tunnel or underpass"), gettext_noop("a tunnel or underpass")
    ),
    ConditionDefinition(
        "expressway", -1, ROADS, gettext_noop("Expressway with barriers"), gettext_noop("an expressway with barriers")
    ),
    ConditionDefinition("wide_road", -1, ROADS, gettext_noop("Wide road"), gettext_noop("a wide road to cross")),
    ConditionDefinition("railings", -1, ROADS, gettext_noop("Traffic railings"), gettext_noop("traffic railings")),
    ConditionDefinition("car_park", -1, ROADS, gettext_noop("Car park"), gettext_noop("a car park")),
    ConditionDefinition(
        "scooters",
        -1,
        ROADS,
        gettext_noop("Parked scooters and bikes"),
        gettext_noop("scooters and bikes parked on the street"),
    ),
    ConditionDefinition("lorries", -1, ROADS, gettext_noop("Lorries"), gettext_noop("lorries")),
    ConditionDefinition("no_footway", -1, WALKING, gettext_noop("No footway"), gettext_noop("a missing footway")),
    ConditionDefinition(
        "blocked_footway", -1, WALKING, gettext_noop("Blocked footway"), gettext_noop("a blocked footway")
    ),
    ConditionDefinition("broken_paving", -1, WALKING, gettext_noop("Broken paving"), gettext_noop("broken paving")),
    ConditionDefinition("shops", 1, WALKING, gettext_noop("Open shops"), gettext_noop("open shops")),
    ConditionDefinition("pedestrians", 1, WALKING, gettext_noop("People on foot"), gettext_noop("people out on foot")),
    ConditionDefinition("footway", 1, WALKING, gettext_noop("Good footway"), gettext_noop("a good footway")),
    ConditionDefinition("crossing", 1, WALKING, gettext_noop("Zebra crossing"), gettext_noop("a marked crossing")),
    ConditionDefinition("lamps", 1, WALKING, gettext_noop("Street lamps"), gettext_noop("street lamps")),
    ConditionDefinition(
        "kept_houses", 1, BUILDINGS, gettext_noop("Well-kept houses"), gettext_noop("well-kept houses")
    ),
    ConditionDefinition(
        "kept_flats", 1, BUILDINGS, gettext_noop("Well-kept flats"), gettext_noop("well-kept blocks of flats")
    ),
    ConditionDefinition(
        "offices",
        1,
        BUILDINGS,
        gettext_noop("Modern offices and public buildings"),
        gettext_noop("modern offices or public buildings"),
    ),
    ConditionDefinition(
        "historic", 1, BUILDINGS, gettext_noop("Historic buildings"), gettext_noop("historic buildings")
    ),
    ConditionDefinition("trees", 1, GREENERY, gettext_noop("Street trees"), gettext_noop("street trees")),
    ConditionDefinition(
        "planting", 1, GREENERY, gettext_noop("Hedges and planted beds"), gettext_noop("tended hedges and beds")
    ),
    ConditionDefinition(
        "lawn", 1, GREENERY, gettext_noop("Lawns and green space"), gettext_noop("lawns and green space")
    ),
)
CONDITIONS = {condition.name: condition for condition in _DEFINITIONS}
DEFINITIONS_VERSION = 2
"""The version of `CONDITIONS`. A model stores the version by which its training photos were labelled."""
_VERSION_1_HOARDING = ConditionDefinition(
    "hoarding", -1, WORKS, gettext_noop("Hoardings or building works"), gettext_noop("hoardings or building works")
)


def get_condition(name: str, definitions_version: int = DEFINITIONS_VERSION) -> ConditionDefinition:
    """Return the definition of `name` in `definitions_version`. In version 1, `hoarding` includes `construction`.

    Any other `name` is that of a condition taught by a planner, which is adverse and is its own title.
    """
    if name not in CONDITIONS:
        return ConditionDefinition(name, -1, WORKS, name, name)
    return _VERSION_1_HOARDING if (name, definitions_version) == ("hoarding", 1) else CONDITIONS[name]
