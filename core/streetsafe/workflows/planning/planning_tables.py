"""The headers and labels of all planning tables, and their export to Excel and CSV."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import pandas as pd

from streetsafe.i18n import gettext_noop, tr
from streetsafe.planning.audit import AUDIT_RESULTS, SOURCED_COLUMNS
from streetsafe.planning.evidence import SITE_CHECK_REASONS
from streetsafe.planning.packages import PACKAGE_KINDS, PACKAGE_TIERS
from streetsafe.planning.problem_states import DECISIONS, INCLUSION_OVERRIDES, SOURCES, STATUSES
from streetsafe.planning.problem_types import AUDIT_ITEMS, SEVERITIES, get_problem_title
from streetsafe.planning.projects import SELECTION_REASONS
from streetsafe.planning.rules import ACTIONS, PLACEHOLDER_LABEL
from streetsafe.planning.site_visits import CHECKLIST_HEADERS
from streetsafe.planning.street_types import STREET_TYPES
from streetsafe.reports.xlsx_writer import encode_workbook
from streetsafe.scoring.stretch_scores import StretchScores
from streetsafe.tabular import tables

TABLE_SUFFIXES = (".xlsx", ".csv")
MONEY_COLUMNS = ("unit_cost", "works", "fees", "contingency", "cost")
HEADERS = {
    **AUDIT_ITEMS,
    **CHECKLIST_HEADERS,
    "number": gettext_noop("No."),
    "street_type": gettext_noop("Street type"),
    "source": gettext_noop("Found by"),
    "severity": gettext_noop("Severity"),
    "site_check": gettext_noop("Why check on site"),
    "score": gettext_noop("Score"),
    "night_photos": gettext_noop("Night photos"),
    "stretch": gettext_noop("Stretch number"),
    "title": gettext_noop("Stretch"),
    "condition": gettext_noop("Problem"),
    "metres": gettext_noop("Length (m)"),
    "photos": gettext_noop("Photos"),
    "decision": gettext_noop("Decision"),
    "note": gettext_noop("Note"),
    "owner": gettext_noop("Owner"),
    "status": gettext_noop("Status"),
    "revisit": gettext_noop("Revisit on"),
    "seen": gettext_noop("Seen by the model"),
    "forced": gettext_noop("In the programme"),
    "measure": gettext_noop("Proposed measure"),
    "name": gettext_noop("Name of the measure"),
    "stretches": gettext_noop("Stretches"),
    "quantity": gettext_noop("Quantity"),
    "unit": gettext_noop("Unit"),
    "per_metre": gettext_noop("Quantity per metre"),
    "unit_cost": gettext_noop("Unit cost ({currency})"),
    "cost": gettext_noop("Cost ({currency})"),
    "placeholder": gettext_noop("Source of the cost"),
    "gain": gettext_noop("Gain"),
    "low": gettext_noop("Gain (low)"),
    "high": gettext_noop("Gain (high)"),
    "reason": gettext_noop("Reason"),
    "street_types": gettext_noop("Street types"),
    "department": gettext_noop("Lead department"),
    "action": gettext_noop("Kind of action"),
    "package": gettext_noop("Package"),
    "package_name": gettext_noop("Name of the package"),
    "kind": gettext_noop("Extent"),
    "tier": gettext_noop("Category"),
    "measures": gettext_noop("Measures"),
    "year": gettext_noop("Year"),
    "works": gettext_noop("Works ({currency})"),
    "fees": gettext_noop("Fees ({currency})"),
    "contingency": gettext_noop("Contingency ({currency})"),
    "why": gettext_noop("Why"),
    "draft": gettext_noop("Status of the programme"),
    "lat": gettext_noop("Latitude (WGS 84)"),
    "lon": gettext_noop("Longitude (WGS 84)"),
}
_LABELS_BY_COLUMN: dict[str, Mapping[Any, str]] = {
    **dict.fromkeys(AUDIT_ITEMS, AUDIT_RESULTS),
    **{f"{column}_source": SOURCES for column in SOURCED_COLUMNS},
    "street_type": STREET_TYPES,
    "source": SOURCES,
    "severity": SEVERITIES,
    "site_check": SITE_CHECK_REASONS,
    "decision": DECISIONS,
    "status": STATUSES,
    "forced": INCLUSION_OVERRIDES,
    "reason": SELECTION_REASONS,
    "action": ACTIONS,
    "kind": PACKAGE_KINDS,
    "tier": PACKAGE_TIERS,
    "draft": {True: gettext_noop("Draft"), False: gettext_noop("Checked")},
    "placeholder": {True: PLACEHOLDER_LABEL, False: gettext_noop("Own cost")},
    "seen": {True: gettext_noop("Yes"), False: gettext_noop("No")},
}


def format_header(column: str, currency: str = "") -> str:
    """Return the translated header of `column`."""
    if column.endswith("_source"):
        return tr("{item}: source", item=tr(HEADERS[column.removesuffix("_source")]))
    return tr(HEADERS[column], currency=currency)


def translate_codes(table: pd.DataFrame) -> pd.DataFrame:
    """Return `table` with its codes replaced by translated labels."""
    translated_columns = {
        column: table[column].map({code: tr(label) for code, label in label_by_code.items()})
        for column, label_by_code in _LABELS_BY_COLUMN.items()
        if column in table
    }
    if "condition" in table:
        translated_columns["condition"] = tables.map_unique_values(table["condition"], get_problem_title)
    return table.assign(**translated_columns)


def add_stretch_columns(table: pd.DataFrame, stretches: StretchScores) -> pd.DataFrame:
    """Return problems or projects with their stretch's `title`, `lat` and `lon`, and with `metres` rounded."""
    ids = pd.Index(table["stretch"].unique())
    stretch_columns = stretches.table.loc[ids, ["lat", "lon"]].assign(title=stretches.format_titles(ids))
    return table.join(stretch_columns, on="stretch").assign(metres=table["metres"].round().clip(lower=1))


@dataclass(frozen=True)
class TableDocument:
    """Tables for export. Their columns are keys of `HEADERS`, and their cells are translated."""

    sheets: dict[str, pd.DataFrame]
    """The tables by sheet title. The last is the most detailed, and is the only one written to CSV."""
    notes: list[str]
    currency: str = ""

    def _apply_headers(self, table: pd.DataFrame) -> pd.DataFrame:
        return tables.round_for_export(table).rename(columns=lambda column: format_header(column, self.currency))

    @property
    def detail_table(self) -> pd.DataFrame:
        """The last sheet, with translated headers."""
        return self._apply_headers(list(self.sheets.values())[-1])

    def to_bytes(self, suffix: str) -> bytes:
        """Serialise the document in the format `suffix`, one of `TABLE_SUFFIXES`."""
        if suffix.lower() == ".csv":
            return tables.encode_csv(self.detail_table)
        formats = {format_header(column, self.currency): "#,##0.00" for column in MONEY_COLUMNS}
        sheets = {title: self._apply_headers(table) for title, table in self.sheets.items()}
        return encode_workbook(sheets, "\n\n".join(self.notes), formats)
