"""Formatting of names, quantities, statuses and scores for the report and the shared map."""

import pandas as pd

from streetsafe.i18n import tr
from streetsafe.learning.verdicts import round_score
from streetsafe.planning.problem_states import DECISIONS, STATUSES
from streetsafe.planning.problem_types import get_problem_title
from streetsafe.scoring.explanations import format_list
from streetsafe.scoring.stretch_formatting import format_length

MAX_LISTED_NAMES = 5


def format_truncated_list(titles: pd.Series) -> str:
    """Join the first `titles` as "a, b and c", replacing a long remainder with its count."""
    # Quote a title that contains a comma, such as "Street 7, near Luoyu Road", so that it reads as one item.
    names = [tr("“{name}”", name=title) if "," in title else title for title in titles.iloc[: MAX_LISTED_NAMES + 1]]
    if len(titles) > len(names):
        names[-1] = tr("{count:,} others", count=len(titles) - MAX_LISTED_NAMES)
    return format_list(names)


def format_quantity(amount: float, unit: str) -> str:
    """Format a quantity such as "1,200 m²". The unit "each" is omitted."""
    number = f"{amount:,.3f}".rstrip("0").removesuffix(".")
    unit = "sites" if unit == "site" and amount != 1 else unit
    return number if unit == "each" else f"{number} {unit}"


def format_fraction(count: float, total: float) -> str:
    """Format two counts as "3 of 12"."""
    return tr("{part} of {whole}", part=format(count, ",.0f"), whole=format(total, ",.0f"))


def format_problem_status(decision: str, status: str) -> str:
    """Return the translated `status`, or the translated `decision` if `status` is "not_started"."""
    title = DECISIONS[decision] if status == "not_started" else STATUSES[status]
    return tr(title)


def format_score_range(unit_row: pd.Series) -> str:
    """Format a spatial unit's score with its 95% interval, such as "0.31 (0.25–0.38)"."""
    return f"{round_score(unit_row.score):.2f} ({unit_row.low:.2f}–{unit_row.high:.2f})"


def format_problem_lengths(metres: pd.Series) -> str:
    """Format problem types with their lengths as "a, b and c". `metres` is indexed by condition."""
    parts = [
        tr("“{problem}” over {length}", problem=get_problem_title(condition), length=format_length(extent))
        for condition, extent in metres.items()
    ]
    return format_list(parts)
