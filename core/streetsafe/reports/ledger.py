"""The ledger of problems (问题台账) and the health check indicators as translated tables, and their Excel file."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from streetsafe.i18n import gettext_noop, join_sentences, tr
from streetsafe.planning.health_indicators import ALL_DISTRICTS, HEALTH_INDICATORS, NO_DISTRICT
from streetsafe.planning.problem_locations import compute_midpoints
from streetsafe.planning.problem_states import DECISIONS, STATUSES
from streetsafe.planning.problem_types import SEVERITIES, get_problem_title
from streetsafe.planning.programme import translate_labels
from streetsafe.planning.projects import apply_rules
from streetsafe.reports.report_data import ReportData
from streetsafe.reports.report_texts import EDITIONS, SECTION_TITLES
from streetsafe.reports.xlsx_writer import encode_workbook
from streetsafe.scoring.study_results import DISCLAIMER
from streetsafe.tabular.tables import map_unique_values, round_for_export

LEDGER_HEADERS = {
    "number": gettext_noop("No."),
    "district": gettext_noop("District"),
    "title": gettext_noop("Stretch"),
    "condition": gettext_noop("Problem"),
    "metres": gettext_noop("Length (m)"),
    "severity": gettext_noop("Severity"),
    "decision": gettext_noop("Decision"),
    "measure": gettext_noop("Proposed measure"),
    "package": gettext_noop("Package"),
    "adopted_package": gettext_noop("Package as adopted"),
    "department": gettext_noop("Lead department"),
    "owner": gettext_noop("Owner"),
    "deadline": gettext_noop("Deadline"),
    "status": gettext_noop("Status"),
    "note": gettext_noop("Note"),
    "lat": gettext_noop("Latitude (WGS 84)"),
    "lon": gettext_noop("Longitude (WGS 84)"),
}
INDICATOR_HEADERS = {
    "indicator": gettext_noop("Indicator"),
    "district": gettext_noop("District"),
    "value": gettext_noop("Result"),
    "confirmed": gettext_noop("Of these, confirmed"),
    "assessed_streets": gettext_noop("Streets assessed"),
    "total_streets": gettext_noop("All streets"),
    "assessed_m": gettext_noop("Length assessed (m)"),
    "total_m": gettext_noop("Total length (m)"),
}
LEDGER_NOTE = gettext_noop(
    "The ledger has every problem that is not dismissed. One that is not confirmed is only a proposal, and can be "
    "wrong. The deadline is the date set for revisiting the problem, or else the end of its package's year."
)
INDICATOR_NOTE = gettext_noop(
    "The indicators count open problems on the assessed streets only, and leave out expressways. A street counts as "
    "assessed if any part of it was. Nothing is known about the rest. Widths and light levels were not measured."
)


def _get_district_titles(report_data: ReportData) -> dict[int, str]:
    titles = {
        district: name if isinstance(name, str) else tr("Unnamed {number}", number=district + 1)
        for district, name in report_data.districts["name"].items()
    }
    return titles | {NO_DISTRICT: tr("Outside the districts"), ALL_DISTRICTS: tr("Whole study")}


def build_ledger(report_data: ReportData) -> pd.DataFrame:
    """Return the translated ledger: funded problems by package, then confirmed ones, then the rest by stretch rank.

    It has the columns of `LEDGER_HEADERS`, without `owner` and `note` in the public edition, and without `district`
    or `adopted_package` if the study has none.
    """
    funded = report_data.programme.funded_projects.set_index("problem")[["package", "year"]]
    problems = report_data.problems.join(funded, on="problem")
    problems = problems.assign(is_unconfirmed=problems["decision"] != "confirmed")
    problems = problems.sort_values(["package", "is_unconfirmed"], kind="stable", ignore_index=True)
    # The programme has no row for a finished problem, so the rules are applied again.
    problems = translate_labels(apply_rules(problems, report_data.loaders.get_rules()))
    adopted_packages = report_data.loaders.load_adopted_packages()
    if adopted_packages is not None:
        # Packages are numbered and scheduled anew as problems are finished, but an adopted year must not move.
        adopted = adopted_packages.reset_index(names="number").explode("problems").set_index("problems")
        problems["adopted_package"] = problems["problem"].map(adopted["number"]).astype("Int64")
        problems["year"] = problems["problem"].map(adopted["year"]).astype("Int64").fillna(problems["year"])
    year_ends = (problems["year"].astype("string") + "-12-31").fillna("")
    labels: dict[str, Mapping[Any, str]] = {"severity": SEVERITIES, "decision": DECISIONS, "status": STATUSES}
    table = problems.assign(
        number=problems.index + 1,
        title=problems["stretch"].map(report_data.stretches.format_titles(pd.Index(problems["stretch"].unique()))),
        condition=map_unique_values(problems["condition"], get_problem_title),
        metres=problems["metres"].round().clip(lower=1),
        deadline=problems["revisit"].where(problems["revisit"] != "", year_ends),
        **{
            column: problems[column].map({code: tr(label) for code, label in label_by_code.items()})
            for column, label_by_code in labels.items()
        },
        **compute_midpoints(problems["shape"]),
    )
    if len(report_data.districts):
        table["district"] = table["stretch"].map(report_data.district_by_stretch).map(_get_district_titles(report_data))
    return table.filter(items=LEDGER_HEADERS)


def build_indicator_table(report_data: ReportData) -> pd.DataFrame:
    """Return the translated rows of `compute_health_indicators`. Each indicator ends with the whole study."""
    table = report_data.health_indicators
    if report_data.districts.empty:
        table = table[table["district"] == ALL_DISTRICTS]
    table = table.assign(
        indicator_index=pd.Index(list(HEALTH_INDICATORS)).get_indexer(table["indicator"]),
        is_total=table["district"] == ALL_DISTRICTS,
        is_outside=table["district"] == NO_DISTRICT,
    ).sort_values(["indicator_index", "is_total", "is_outside"], kind="stable")
    return table.assign(
        indicator=map_unique_values(table["indicator"], lambda name: tr(HEALTH_INDICATORS[name].title)),
        district=table["district"].map(_get_district_titles(report_data)),
    )[list(INDICATOR_HEADERS)]


def render_ledger_workbook(report_data: ReportData) -> bytes:
    """Return the ledger and the indicators as an Excel file, in the current language."""
    indicators = build_indicator_table(report_data).round().astype({"value": object})
    indicators["value"] = indicators["value"].where(indicators["value"].notna(), tr("Not assessed"))
    sheets = {
        tr(SECTION_TITLES["ledger"]): round_for_export(build_ledger(report_data)).rename(
            columns=lambda column: tr(LEDGER_HEADERS[column])
        ),
        tr(SECTION_TITLES["indicators"]): indicators.rename(columns=lambda column: tr(INDICATOR_HEADERS[column])),
    }
    draft_note = "" if report_data.programme.is_adoptable else tr("This programme is a draft.")
    notes = [
        f"{report_data.title} · {tr(EDITIONS[report_data.edition])}",
        join_sentences(draft_note, tr(LEDGER_NOTE)),
        tr(INDICATOR_NOTE),
        tr(DISCLAIMER),
    ]
    return encode_workbook(sheets, "\n\n".join(notes))
