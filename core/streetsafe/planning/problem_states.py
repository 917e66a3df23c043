"""The decisions, statuses and sources of problems, and filters on them."""

from collections.abc import Mapping
from datetime import date

import pandas as pd

from streetsafe.i18n import LANGUAGES, gettext_noop, translate_message

PLANNER_DECISIONS = {
    "open": gettext_noop("Not checked"),
    "confirmed": gettext_noop("Confirmed"),
    "dismissed": gettext_noop("Dismissed"),
}
EXAMPLE_DECISIONS = {
    "example_confirmed": gettext_noop("Example: confirmed"),
    "example_dismissed": gettext_noop("Example: dismissed"),
}
"""Model-labelled decisions that ship with an example study. They shape its draft programme, but are not a planner's:
they are no training labels, and a programme that rests on one cannot be adopted."""
DECISIONS = PLANNER_DECISIONS | EXAMPLE_DECISIONS
EXAMPLE_DECISION_NOTE = gettext_noop(
    "Decisions marked “Example” are model-labelled: a model made them from the photos, and no planner has checked them."
)
STATUSES = {
    "not_started": gettext_noop("Not started"),
    "planned": gettext_noop("Planned"),
    "under_way": gettext_noop("In progress"),
    "done": gettext_noop("Done"),
}
INCLUSION_OVERRIDES = {
    "": gettext_noop("If it fits the budget"),
    "in": gettext_noop("Always include"),
    "out": gettext_noop("Never include"),
}
SOURCES = {"model": gettext_noop("The model"), "roads": gettext_noop("Road data"), "planner": gettext_noop("Planner")}
RECORD_DEFAULTS = {
    "decision": "open", "note": "", "owner": "", "status": "not_started", "revisit": "", "forced": "", "measure": "",
}  # fmt: skip
"""The text fields that a planner edits, with their default values."""
PROBLEM_FILTERS = {
    "all": gettext_noop("Any decision or status"),
    **PLANNER_DECISIONS,
    **STATUSES,
    "due": gettext_noop("Due to be revisited"),
}


def find_code(text: str, titles: Mapping[str, str]) -> str | None:
    """Return the key of `titles` that equals `text`, or whose title does in any language, ignoring case."""
    for code, title in titles.items():
        aliases = (code, *(translate_message(title, language) for language in LANGUAGES))
        if text.strip().casefold() in map(str.casefold, aliases):
            return code
    return None


def is_dismissed(problems: pd.DataFrame) -> pd.Series:
    """Return whether a planner or an example decision dismisses each of `problems`."""
    return problems["decision"].isin(["dismissed", "example_dismissed"])


def has_planner_decision(problems: pd.DataFrame) -> pd.Series:
    """Return whether a planner has confirmed or dismissed each of `problems`."""
    return problems["decision"].isin(["confirmed", "dismissed"])


def has_example_decisions(problems: pd.DataFrame) -> bool:
    """Return whether any of `problems` has one of `EXAMPLE_DECISIONS`."""
    return bool(problems["decision"].isin(EXAMPLE_DECISIONS).any())


def is_closed(problems: pd.DataFrame) -> pd.Series:
    """Return whether each of `problems` is dismissed or done."""
    return is_dismissed(problems) | (problems["status"] == "done")


def select_outstanding_problems(problems: pd.DataFrame) -> pd.DataFrame:
    """Return the rows of a problem list that are neither dismissed nor done."""
    return problems[~is_closed(problems)]


def filter_problems(problems: pd.DataFrame, filter_name: str) -> pd.DataFrame:
    """Return the rows of `problems` that match `filter_name`, a key of `PROBLEM_FILTERS`."""
    if filter_name == "due":
        return problems[(problems["revisit"] != "") & (problems["revisit"] <= date.today().isoformat())]
    if filter_name == "all":
        return problems
    if filter_name in DECISIONS:
        return problems[problems["decision"].isin([filter_name, f"example_{filter_name}"])]
    return problems[problems["status"] == filter_name]
