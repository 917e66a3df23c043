"""The registry of problem types, and the audit item to which each belongs."""

from collections.abc import Mapping
from dataclasses import dataclass

from streetsafe.errors import InputError
from streetsafe.i18n import LANGUAGES, Message, gettext_noop, tr, translate_message
from streetsafe.tabular.headers import normalise_header
from streetsafe.vision.conditions import CONDITIONS, get_condition

AUDIT_ITEMS = {
    "lighting": gettext_noop("Lighting"),
    "footway": gettext_noop("Footway"),
    "crossings": gettext_noop("Crossings"),
    "obstruction": gettext_noop("Obstruction"),
    "frontage": gettext_noop("Frontage"),
    "upkeep": gettext_noop("Upkeep"),
    "greenery": gettext_noop("Greenery"),
}
BASIC_ITEMS = ("lighting", "footway", "crossings")
DEFAULT_ITEM = "upkeep"
DEFAULT_SEVERITY = 2
SEVERITIES = {1: gettext_noop("Minor"), 2: gettext_noop("Moderate"), 3: gettext_noop("Serious")}


@dataclass(frozen=True)
class ProblemType:
    title: str
    """English for a built-in type, and the user's text for a custom one."""
    item: str
    """A key of `AUDIT_ITEMS`."""
    severity: int = DEFAULT_SEVERITY
    """The default severity, a key of `SEVERITIES`."""

    @property
    def is_basic(self) -> bool:
        """Whether problems of this type take priority over all others."""
        return self.item in BASIC_ITEMS


def _define_from_condition(name: str, item: str, severity: int) -> dict[str, ProblemType]:
    return {name: ProblemType(CONDITIONS[name].title, item, severity)}


PROBLEM_TYPES = {
    "poor_lighting": ProblemType(gettext_noop("Poor lighting"), "lighting", 3),
    "no_footway": ProblemType(gettext_noop("No footway"), "footway", 3),
    "broken_paving": ProblemType(gettext_noop("Broken paving"), "footway", 2),
    **_define_from_condition("unpaved", "footway", 2),
    "no_crossing": ProblemType(gettext_noop("No crossing"), "crossings", 3),
    **_define_from_condition("wide_road", "crossings", 1),
    **_define_from_condition("railings", "crossings", 1),
    "blocked_footway": ProblemType(gettext_noop("Blocked footway"), "obstruction", 2),
    **_define_from_condition("scooters", "obstruction", 1),
    **_define_from_condition("lorries", "obstruction", 1),
    **_define_from_condition("hoarding", "frontage", 2),
    **_define_from_condition("construction", "frontage", 2),
    **_define_from_condition("vacant", "frontage", 2),
    **_define_from_condition("blank_wall", "frontage", 1),
    **_define_from_condition("shutters", "frontage", 1),
    **_define_from_condition("fenced", "frontage", 1),
    **_define_from_condition("industrial", "frontage", 1),
    **_define_from_condition("car_park", "frontage", 1),
    **_define_from_condition("flyover", "frontage", 1),
    **_define_from_condition("tunnel", "frontage", 1),
    **_define_from_condition("rubble", "upkeep", 2),
    **_define_from_condition("run_down", "upkeep", 2),
    # The model does not tell a tangle from an orderly power line, so cables rank below the other upkeep.
    **_define_from_condition("cables", "upkeep", 1),
    **_define_from_condition("graffiti", "upkeep", 1),
    "little_greenery": ProblemType(gettext_noop("Little greenery"), "greenery", 1),
}
"""The built-in types. The name of a custom type is its title."""
DESCRIPTIVE_CONDITIONS = ("expressway", "alley", "isolated")
"""These describe a street and are not problems. A study of format 2 can have decisions and prices for them."""
_TITLES = {name: CONDITIONS[name].title for name in DESCRIPTIVE_CONDITIONS} | {
    name: problem_type.title for name, problem_type in PROBLEM_TYPES.items()
}


def merge_problem_types(custom_items: Mapping[str, str]) -> dict[str, ProblemType]:
    """Return the built-in types, followed by those in `custom_items`, which maps a title to its audit item."""
    return PROBLEM_TYPES | {title: ProblemType(title, item) for title, item in custom_items.items()}


def get_problem_title(condition: str) -> str:
    """Return the translated title of the problem type `condition`."""
    return tr(_TITLES[condition]) if condition in _TITLES else condition


def find_condition(text: str, problem_types: Mapping[str, ProblemType] = PROBLEM_TYPES) -> str | None:
    """Return the type or descriptive condition whose name, or title in any language, matches `text`."""
    titles = {name: problem_type.title for name, problem_type in problem_types.items()} | _TITLES
    # A catalogue that 0.6.0 exported has the titles of definitions version 1.
    for name, title in [*titles.items(), ("hoarding", get_condition("hoarding", 1).title)]:
        aliases = (name, *(translate_message(title, language) for language in LANGUAGES))
        if normalise_header(text) in map(normalise_header, aliases):
            return name
    return None


def parse_condition(text: str, problem_types: Mapping[str, ProblemType] = PROBLEM_TYPES) -> str:
    """Return the result of `find_condition`, or raise `InputError` if there is none."""
    condition = find_condition(text, problem_types)
    if condition is None:
        raise InputError(
            Message(
                '"{text}" is not a problem that Streetsafe knows. Use one of these: {problems}.',
                text=text[:80],
                problems=[Message(_TITLES[name]) if name in _TITLES else name for name in problem_types],
            )
        )
    return condition
