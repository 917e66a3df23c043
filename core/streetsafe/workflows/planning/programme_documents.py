"""Translated tables and Excel/CSV exports of the rules, the bill of quantities and saved programmes."""

from collections.abc import Mapping, Sequence

import pandas as pd

from streetsafe.i18n import tr
from streetsafe.planning import programme_messages
from streetsafe.planning.costs import ASSOCIATION_CAVEAT, PLACEHOLDER_WARNING, format_cost, format_money
from streetsafe.planning.default_rules import translate_label
from streetsafe.planning.gains import estimate_gains
from streetsafe.planning.programme import Programme, translate_labels
from streetsafe.planning.programme_options import DESTINATION_LAYERS, NEED_SOURCES
from streetsafe.planning.programme_tables import describe_packages, describe_projects
from streetsafe.planning.rule_matching import NO_STREET_TYPE_LABEL
from streetsafe.planning.rules import CAPITAL, MeasureRule, build_rule_table
from streetsafe.planning.street_types import STREET_TYPES
from streetsafe.scoring.stretch_scores import StretchScores
from streetsafe.scoring.study_results import DISCLAIMER, StudyResults
from streetsafe.tabular.tables import map_unique_values
from streetsafe.workflows.planning.planning_tables import TableDocument, translate_codes

_RULE_COLUMNS = [
    "name", "condition", "street_types", "department", "action", "unit", "per_metre", "unit_cost", "placeholder",
]  # fmt: skip
_PACKAGE_COLUMNS = [
    "package", "package_name", "kind", "tier", "measures", "department", "year", "works", "fees", "contingency", "cost",
    "placeholder", "draft",
]  # fmt: skip
_PROJECT_COLUMNS = [
    "stretch", "title", "condition", "metres", "measure", "quantity", "unit", "unit_cost", "cost", "placeholder",
    "gain", "low", "high", "decision", "lat", "lon", "package", "department", "year", "why", "draft",
]  # fmt: skip
_UNFUNDED_COLUMNS = ["stretch", "title", "condition", "measure", "department", "reason", "decision", "lat", "lon"]


def _format_street_types(street_types: tuple[str, ...]) -> str:
    return tr(", ").join(tr(STREET_TYPES[name]) for name in street_types) or tr(NO_STREET_TYPE_LABEL)


def build_rule_document(rules: Sequence[MeasureRule], currency: str) -> TableDocument:
    """Return `rules` in the form in which they can be imported again."""
    table = translate_labels(build_rule_table(rules)[_RULE_COLUMNS])
    table = table.assign(
        name=map_unique_values(table["name"], translate_label),
        street_types=table["street_types"].map(_format_street_types),
        unit_cost=table["unit_cost"].where(table["action"] == CAPITAL),
    )
    instructions = tr(
        "Enter your own unit costs, and import this file again. The quantity of a project is the length over which "
        "its problem is seen, multiplied by the quantity per metre."
    )
    placeholder_notes = [tr(PLACEHOLDER_WARNING)] if table["placeholder"].any() else []
    return TableDocument({tr("Rules"): translate_codes(table)}, [instructions, *placeholder_notes], currency)


def build_bill_with_total(programme: Programme) -> pd.DataFrame:
    """Return the translated bill of quantities, with final rows for fees, contingency and the total."""
    options = programme.options
    cost_source = tr("Includes placeholders") if programme.has_placeholders else ""
    summary_rows = [
        {"measure": tr("Fees ({percent:g}%)", percent=options.fee_percent), "cost": programme.totals["fees"]},
        {
            "measure": tr("Contingency ({percent:g}%)", percent=options.contingency_percent),
            "cost": programme.totals["contingency"],
        },
        {
            "measure": tr("Total (draft)") if programme.is_draft else tr("Total"),
            "stretches": programme.funded_projects["stretch"].nunique(),
            "cost": programme.cost,
        },
    ]
    bill = translate_codes(programme.build_bill_of_quantities())
    rows = [*bill.to_dict("records"), *(row | {"placeholder": cost_source} for row in summary_rows)]
    return pd.DataFrame(rows, columns=bill.columns)


def list_programme_texts(programme: Programme) -> list[str]:
    """Return the draft status, the summary and the notes of `programme` as translated text."""
    messages = [
        programme_messages.explain_draft(programme),
        programme_messages.summarise_programme(programme),
        *programme_messages.list_programme_notes(programme),
    ]
    return [str(message) for message in messages if message]


def build_bill_document(programme: Programme, results: StudyResults, stretches: StretchScores) -> TableDocument:
    """Return the bill of quantities by measure, by package and by project, and the problems that it does not fund."""
    projects = describe_projects(programme, stretches)
    funded = projects[projects["chosen"]]
    sheets = {
        tr("Bill of quantities"): build_bill_with_total(programme),
        tr("Packages"): translate_codes(
            describe_packages(programme, stretches, programme.funded_packages)[_PACKAGE_COLUMNS]
        ),
        tr("Not funded"): translate_codes(projects.loc[~projects["chosen"], _UNFUNDED_COLUMNS]),
        tr("Projects"): translate_codes(funded.join(estimate_gains(funded, results, stretches))[_PROJECT_COLUMNS]),
    }
    quantity_note = tr("Quantities are estimated from photos. Measure them on site before you ask for tenders.")
    notes = [*list_programme_texts(programme), quantity_note, tr(ASSOCIATION_CAVEAT), tr(DISCLAIMER)]
    return TableDocument(sheets, notes, programme.currency)


def _format_comparison_column(programme: Programme) -> dict[str, str]:
    funded, packages = programme.funded_projects, programme.funded_packages

    def format_total(rows: pd.DataFrame) -> str:
        return format_cost(rows["cost"].sum(), programme.currency, rows["placeholder"].any())

    priced_basics = programme.project_table["is_basic"] & programme.project_table["package"].notna()
    return {
        tr("Status"): tr("Draft") if programme.is_draft else tr("Checked"),
        tr("Budget"): format_money(programme.budget, programme.currency),
        tr("Cost"): format_total(packages),
        tr("Need is set by"): tr(NEED_SOURCES[programme.options.need_source]),
        tr("Packages"): f"{len(packages):,}",
        tr("Projects"): f"{len(funded):,}",
        tr("Stretches"): f"{funded['stretch'].nunique():,}",
        tr("Priced basics that are funded"): tr(
            "{count:,} of {total:,}", count=funded["is_basic"].sum(), total=priced_basics.sum()
        ),
        **{
            tr("Packages near: {layer}", layer=tr(title)): format_total(packages[packages[name]])
            for name, title in DESTINATION_LAYERS.items()
        },
    }


def build_comparison_table(programmes: Mapping[str, Programme]) -> pd.DataFrame:
    """Return translated key figures in rows, with a column for each of `programmes`."""
    return pd.DataFrame({name: _format_comparison_column(programme) for name, programme in programmes.items()})
