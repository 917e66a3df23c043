"""The countable targets of a programme. They follow from its works, and none is a prediction of the model."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

import pandas as pd

from streetsafe.i18n import gettext_noop, tr
from streetsafe.planning.audit import get_audit_items
from streetsafe.planning.complaint_counts import ComplaintCounts
from streetsafe.planning.problem_types import ProblemType

COMPLAINT_TARGET = "complaints"
TARGET_TITLES = {
    "packages": gettext_noop("Packages finished"),
    "problems": gettext_noop("Problems closed"),
    "lighting": gettext_noop("Metres of street lit"),
    "footway": gettext_noop("Metres of footway built or repaired"),
    "crossings": gettext_noop("Crossings built or improved"),
    "obstruction": gettext_noop("Metres cleared of obstructions"),
    "frontage": gettext_noop("Metres of frontage improved"),
    "upkeep": gettext_noop("Metres of street tidied or repaired"),
    "greenery": gettext_noop("Metres of street planted"),
    COMPLAINT_TARGET: gettext_noop("Complaints per kilometre a year on the programme's streets"),
}


@dataclass(frozen=True)
class Target:
    name: str
    """A key of `TARGET_TITLES`."""
    value: float
    """The minimum to reach or, for `COMPLAINT_TARGET`, the maximum."""
    start_value: float = 0

    def is_met(self, amount: float) -> bool:
        """Return whether `amount`, rounded as it is displayed, meets this target."""
        return round(amount, 1) <= round(self.value, 1) if self.name == COMPLAINT_TARGET else amount >= self.value

    def format_title(self) -> str:
        return tr(TARGET_TITLES[self.name])

    def format_amount(self, amount: float) -> str:
        """Format `amount` with the precision of this target."""
        return f"{amount:,.1f}" if self.name == COMPLAINT_TARGET else f"{amount:,.0f}"

    def format_value(self) -> str:
        """Return the translated target value, such as "1,200" or "at most 3.1, from 5.2"."""
        if self.name != COMPLAINT_TARGET:
            return self.format_amount(self.value)
        return tr("at most {target:,.1f}, from {start:,.1f}", target=self.value, start=self.start_value)


def select_works(projects: pd.DataFrame, problem_types: Mapping[str, ProblemType]) -> pd.DataFrame:
    """Return `stretch`, `package`, `condition`, `metres` and the audit `item` of `projects`, by problem key."""
    works = projects.set_index("problem")[["stretch", "package", "condition", "metres"]].astype({"package": int})
    return works.assign(
        metres=works["metres"].round().clip(lower=1), item=get_audit_items(works["condition"], problem_types)
    )


def count_works(works: pd.DataFrame, is_done: pd.Series) -> dict[str, float]:
    """Return the amount, by target name, of the rows of `works` (from `select_works`) where `is_done`."""
    done = works[is_done]
    # Two conditions of one item, such as an unpaved street with no footway, can cover the same metres.
    metres_by_condition = done.groupby(["item", "stretch", "condition"])["metres"].sum()
    metres = metres_by_condition.groupby(["item", "stretch"]).max().groupby("item").sum()
    amounts = dict.fromkeys(TARGET_TITLES.keys() - {COMPLAINT_TARGET}, 0.0) | metres.to_dict()
    return amounts | {
        "packages": float(is_done.groupby(works["package"]).all().sum()),
        "problems": float(len(done)),
        "crossings": float((done["item"] == "crossings").sum()),
    }


def _list_complaint_targets(works: pd.DataFrame, complaints: ComplaintCounts) -> list[Target]:
    start_rate = complaints.compute_rate(works["stretch"])
    other_rate = complaints.compute_rate(complaints.table.index.difference(works["stretch"]))
    if not start_rate > 0:
        return []
    return [Target(COMPLAINT_TARGET, start_rate if math.isnan(other_rate) else min(start_rate, other_rate), start_rate)]


def compute_targets(works: pd.DataFrame, complaints: ComplaintCounts | None = None) -> list[Target]:
    """Return the non-zero targets of `works` (from `select_works`), in the order of `TARGET_TITLES`.

    The complaint target is the rate of the study's other streets, or no rise if the rate is already below that.
    """
    amounts = count_works(works, pd.Series(True, works.index, bool))
    targets = [Target(name, amounts[name]) for name in TARGET_TITLES if amounts.get(name)]
    return targets + (_list_complaint_targets(works, complaints) if complaints else [])
