"""Site visits: the order in which to check problems, and the parsing of a filled checklist."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from streetsafe.i18n import LANGUAGES, gettext_noop, translate_message
from streetsafe.planning.audit import get_audit_items
from streetsafe.planning.evidence import select_site_checks
from streetsafe.planning.problem_changes import MAX_PROBLEM_METRES, MAX_QUANTITY, UNSURE
from streetsafe.planning.problem_locations import compute_midpoints
from streetsafe.planning.problem_states import find_code, has_planner_decision, select_outstanding_problems
from streetsafe.planning.problem_types import BASIC_ITEMS, SEVERITIES, ProblemType
from streetsafe.spatial.projections import project_to_earth_centred
from streetsafe.tabular.cells import InputTable
from streetsafe.tabular.column_mapping import TableLayout
from streetsafe.tabular.headers import split_aliases

CHECKLIST_HEADERS = {
    "answer": gettext_noop("Is it there? (yes, no, not sure)"),
    "measured_metres": gettext_noop("Measured length (m)"),
    "measured_quantity": gettext_noop("Measured quantity"),
    "site_severity": gettext_noop("Severity on site (1 to 3)"),
    "site_note": gettext_noop("Note from the site"),
    "lat": gettext_noop("Latitude (WGS 84)"),
    "lon": gettext_noop("Longitude (WGS 84)"),
    "problem": gettext_noop("Reference"),
    "photo_ids": gettext_noop("Photo numbers"),
}
"""The columns that are read from a filled checklist."""
_ANSWER_ALIASES = {
    "confirmed": "yes, y, true, 1, confirmed, ✓, ✔, √, 是, 有, 对, 存在, 属实, 确认, 已确认",
    "dismissed": "no, n, false, 0, dismissed, ✗, ✘, ×, 否, 无, 没有, 不是, 不存在, 不属实, 已排除",
    UNSURE: "not sure, unsure, maybe, ?, 不确定, 不清楚, 待定",
}
_DECISION_BY_ANSWER = {alias: name for name, aliases in _ANSWER_ALIASES.items() for alias in split_aliases(aliases)}


def sort_for_checking(problems: pd.DataFrame, problem_types: Mapping[str, ProblemType]) -> pd.DataFrame:
    """Return `problems` with the basics first, then by descending severity, and otherwise in their order."""
    is_basic = get_audit_items(problems["condition"], problem_types).isin(BASIC_ITEMS)
    return problems.iloc[np.lexsort((-problems["severity"], ~is_basic))]


def select_quick_checks(problems: pd.DataFrame, problem_types: Mapping[str, ProblemType]) -> pd.DataFrame:
    """Return the unanswered `problems` that have photos, by urgency. Those that no photo can settle come last."""
    is_unanswered = ~has_planner_decision(problems) & (problems["site_check"] != UNSURE)
    queue = select_outstanding_problems(problems[is_unanswered & (problems["photos"].map(len) > 0)])
    return sort_for_checking(queue, problem_types).sort_values(
        "site_check", key=lambda reasons: reasons.isin(["absence", "road_data"]), kind="stable"
    )


def order_by_nearest_neighbour(locations: pd.DataFrame) -> list[int]:
    """Return the row indices of a path through `locations` that starts at the one farthest from their centre."""
    positions = project_to_earth_centred(locations["lon"], locations["lat"])
    order = [int(np.linalg.norm(positions - positions.mean(axis=0), axis=1).argmax())]
    is_visited = np.zeros(len(positions), bool)
    while len(order) < len(positions):
        is_visited[order[-1]] = True
        distances = np.linalg.norm(positions - positions[order[-1]], axis=1)
        order.append(int(np.where(is_visited, np.inf, distances).argmin()))
    return order


def plan_site_visits(problems: pd.DataFrame, problem_types: Mapping[str, ProblemType], count: int) -> pd.DataFrame:
    """Return the `count` most urgent site checks of a problem list in visiting order, with `number`, `lat`, `lon`."""
    visits = sort_for_checking(select_site_checks(problems), problem_types).head(count)
    visits = visits.assign(**compute_midpoints(visits["shape"]))
    visits = visits.iloc[order_by_nearest_neighbour(visits)] if len(visits) else visits
    return visits.assign(number=np.arange(1, len(visits) + 1))


def build_checklist_layout() -> TableLayout:
    """Return the layout of a checklist in any language."""
    headers = {
        column: [translate_message(title, language) for language in LANGUAGES]
        for column, title in CHECKLIST_HEADERS.items()
    }
    return TableLayout(headers, ["problem", "answer", "lat", "lon"])


def _parse_amounts(table: InputTable, column: str, limit: float) -> pd.Series:
    amounts = table.parse_numbers(column)
    table.reject_invalid_rows(
        (amounts < 0) | (amounts > limit), column, gettext_noop('"{cell}" is out of range. Correct this cell.')
    )
    # A surveyor writes 0 beside a problem that is not there.
    return amounts.mask(amounts == 0)


def parse_checklist(table: InputTable) -> pd.DataFrame:
    """Return `problem`, `photo_ids`, `lat`, `lon` and `changes` of each row of `table` that was filled in."""
    for column in set(CHECKLIST_HEADERS).difference(table.cells):
        table = table.assign_column(column, "")
    # `normalise_text` would read "?" and "无" as missing values.
    answers = table.cells["answer"].str.normalize("NFKC").str.casefold().str.rstrip(".。")
    decisions = answers.map(_DECISION_BY_ANSWER)
    table.reject_invalid_rows(
        decisions.isna() & ~answers.isin(["", "-", "/"]),
        "answer",
        gettext_noop('"{cell}" is not an answer. Write yes, no or not sure, or leave the cell empty.'),
    )
    severity_titles = {str(severity): title for severity, title in SEVERITIES.items()}
    severity_texts = table.normalise_text("site_severity").str.removesuffix(".0")
    severities = severity_texts.map(lambda text: find_code(text, severity_titles), na_action="ignore").astype(float)
    table.reject_invalid_rows(
        severities.isna() & severity_texts.notna(),
        "site_severity",
        gettext_noop('"{cell}" is not a severity. Write 1, 2 or 3.'),
    )
    fields = {
        "decision": decisions,
        "metres": _parse_amounts(table, "measured_metres", MAX_PROBLEM_METRES),
        "quantity": _parse_amounts(table, "measured_quantity", MAX_QUANTITY),
        "severity": severities,
        "note": table.cells["site_note"].replace("", np.nan),
    }
    changes: list[dict[Any, Any]] = [
        {field: value for field, value in row.items() if pd.notna(value)}
        for row in pd.DataFrame(fields).to_dict("records")
    ]
    rows = table.cells[["problem"]].assign(
        photo_ids=table.cells["photo_ids"].str.findall(r"#(\d{1,15})").map(lambda ids: list(map(int, ids))),
        lat=table.parse_numbers("lat"),
        lon=table.parse_numbers("lon"),
        changes=changes,
    )
    return rows[rows["changes"].map(bool)]
