"""Validation of a planner's changes to problems, and conversion of changed problems to records."""

import math
from collections.abc import Collection, Mapping
from datetime import date
from typing import Any

import pandas as pd

from streetsafe.errors import InputError, require_one_of
from streetsafe.i18n import Message
from streetsafe.planning.problem_states import INCLUSION_OVERRIDES, PLANNER_DECISIONS, STATUSES, is_closed
from streetsafe.planning.problem_types import SEVERITIES

ProblemChanges = Mapping[str, Any]
"""New values of fields of `RECORD_DEFAULTS`, or of `severity`, `metres`, `quantity` and `judged_photos`.

An empty string clears a text field, and NaN clears `quantity`. `decision` can also be `UNSURE`.
"""
UNSURE = "unsure"
"""A decision that leaves the problem open, and puts it on the list to check on site."""
MAX_PROBLEM_METRES = 10_000
MAX_QUANTITY = 1_000_000
_FIELD_CHOICES = {"decision": PLANNER_DECISIONS, "status": STATUSES, "forced": INCLUSION_OVERRIDES}


def _parse_iso_date(text: str) -> str:
    try:
        return date.fromisoformat(text).isoformat() if text else ""
    except ValueError as error:
        raise InputError(
            Message('"{text}" is not a date. Write it as year-month-day, such as 2027-03-01.', text=text)
        ) from error


def _validate_numbers(changes: ProblemChanges) -> None:
    if changes.get("severity", 1) not in SEVERITIES:
        raise InputError(Message("The severity must be 1, 2 or 3, not {value}.", value=changes["severity"]))
    if not 0 < changes.get("metres", 1) <= MAX_PROBLEM_METRES:
        raise InputError(
            Message(
                "The length must be more than 0 and at most {limit:,} m, not {value:,g}.",
                limit=MAX_PROBLEM_METRES,
                value=changes["metres"],
            )
        )
    quantity = changes.get("quantity", math.nan)
    if quantity <= 0 or quantity > MAX_QUANTITY:
        raise InputError(
            Message(
                "The quantity must be more than 0 and at most {limit:,}, not {value:,g}.",
                limit=MAX_QUANTITY,
                value=quantity,
            )
        )


def validate_changes(changes: ProblemChanges) -> dict[str, Any]:
    """Return `changes` as values of record columns, or raise `InputError`. A new decision replaces `judged_photos`."""
    validated: dict[str, Any] = {
        field: value.replace("\0", "").strip() if isinstance(value, str) else value for field, value in changes.items()
    }
    if "decision" in validated:
        is_unsure = validated["decision"] == UNSURE
        validated = {"judged_photos": []} | validated | {"is_unsure": is_unsure}
        validated["decision"] = "open" if is_unsure else validated["decision"]
    for field, choices in _FIELD_CHOICES.items():
        if field in validated:
            require_one_of(validated[field], choices)
    if "revisit" in validated:
        validated["revisit"] = _parse_iso_date(validated["revisit"])
    _validate_numbers(validated)
    return validated


def build_changed_records(
    problems: pd.DataFrame, records: pd.DataFrame, changes_by_key: Mapping[str, ProblemChanges], last_photo: int
) -> pd.DataFrame:
    """Return the records of the problems in `changes_by_key`, with those validated changes applied.

    `problems` and the stored `records` are indexed by problem key. `last_photo` is the study's highest photo id.
    """
    keys = list(changes_by_key)
    stored_rows = records[records.index.isin(keys)].to_dict("index")
    changed_rows = {}
    for key, row in problems.loc[keys].to_dict("index").items():
        stored_row = stored_rows.get(key, {"is_unsure": False, "last_photo": last_photo, "photos": []})
        # The list omits photos that have no score at present, and the record must not lose them.
        photos = list(dict.fromkeys([*row["photos"], *stored_row["photos"]]))
        changes = changes_by_key[str(key)]
        is_decision = "decision" in changes or "status" in changes
        changed_rows[key] = {**stored_row, **row, "photos": photos, **changes}
        if is_decision:
            changed_rows[key]["last_photo"] = last_photo
    return pd.DataFrame.from_dict(changed_rows, "index")


def select_stretch_problems(problems: pd.DataFrame, pairs: Collection[tuple[int, str]]) -> pd.DataFrame:
    """Return the rows of `problems` that the (stretch, condition) `pairs` denote.

    Where a pair has both outstanding and closed problems, it denotes only the outstanding ones.
    """
    rows = problems[pd.MultiIndex.from_frame(problems[["stretch", "condition"]]).isin(list(pairs))]
    are_all_closed = is_closed(rows).groupby([rows["stretch"], rows["condition"]]).transform("all")
    return rows[are_all_closed | ~is_closed(rows)]
