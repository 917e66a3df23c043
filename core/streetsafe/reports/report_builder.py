"""Assembly of the council report from its sections.

To add a section, write a function from `ReportContext` to `ReportSection` in `sections/`, list it in
`SECTION_BUILDERS`, and give it a title in `report_texts.SECTION_TITLES`.
"""

from dataclasses import fields
from datetime import date

from babel.dates import format_date

from streetsafe import i18n
from streetsafe.i18n import tr
from streetsafe.reports.document import DocumentBlock, HeadingBlock, ParagraphBlock, ReportDocument
from streetsafe.reports.report_data import ReportData
from streetsafe.reports.report_texts import COVER_FIELDS, EDITIONS, SECTION_TITLES
from streetsafe.reports.sections import (
    annex,
    areas,
    beneficiaries,
    complaints,
    decision,
    ledger,
    package_sheets,
    programme,
    ranking,
    walks,
)
from streetsafe.reports.sections.context import ReportContext
from streetsafe.scoring.spatial_unit_scores import require_layer
from streetsafe.scoring.study_results import DISCLAIMER

SECTION_BUILDERS = {
    "decision": decision.build_decision_section,
    "programme": programme.build_programme_section,
    "beneficiaries": beneficiaries.build_beneficiaries_section,
    "packages": package_sheets.build_package_sheets_section,
    "findings": ranking.build_ranking_section,
    "areas": areas.build_areas_section,
    "walks": walks.build_walks_section,
    "records": complaints.build_complaints_section,
    "indicators": ledger.build_indicators_section,
    "ledger": ledger.build_ledger_section,
}
_NEW_PAGE_SECTIONS = ("decision", "programme", "packages", "findings", "indicators", "ledger", "annex")
_DATE_LOCALES = {"en": "en_GB", "zh": "zh_CN"}


def _build_cover(context: ReportContext) -> dict[str, str]:
    """Return the rows of the cover. The commissioning body and the author are blank lines until they are set."""
    today = format_date(date.today(), "long", _DATE_LOCALES[i18n.current_language.get()])
    defaults = {"commissioner": "_" * 24, "author": "_" * 24, "date": today}
    rows = {tr(COVER_FIELDS[name]): context.texts.get(name, default) for name, default in defaults.items()}
    return rows | {tr("Evidence"): context.photo_age_text}


def _add_heading(context: ReportContext, name: str, body: list[DocumentBlock]) -> list[DocumentBlock]:
    """Return `body` after the heading and the planner's text of the section `name`, or nothing if both are empty."""
    paragraphs = [ParagraphBlock(line) for line in context.texts.get(name, "").splitlines() if line.strip()]
    heading = HeadingBlock(tr(SECTION_TITLES[name]), new_page=name in _NEW_PAGE_SECTIONS)
    return [heading, *paragraphs, *body] if paragraphs or body else []


def _resolve_area_level(report_data: ReportData, level: str | None) -> str | None:
    """Return the level of the area overview: `level` if it is an area, by default "districts" if the study has any."""
    levels = report_data.loaders.list_levels()
    if level is None:
        return "districts" if "districts" in levels else None
    require_layer(level, levels)
    return level if level in ("hexagons", "districts") else None


def build_report(report_data: ReportData, max_site_count: int, level: str | None) -> ReportDocument:
    """Build the report in the current language. It lists at most `max_site_count` of the least safe sites."""
    context = ReportContext(
        **{field.name: getattr(report_data, field.name) for field in fields(ReportData)},
        max_site_count=max_site_count,
        level=_resolve_area_level(report_data, level),
    )
    sections = {name: build_section(context) for name, build_section in SECTION_BUILDERS.items()}
    blocks = [block for name, section in sections.items() for block in _add_heading(context, name, section.body)]
    interval_blocks = [block for section in sections.values() for block in section.annex]
    blocks += _add_heading(context, "annex", annex.build_annex_blocks(context, interval_blocks))
    edition = tr(EDITIONS[context.edition])
    is_adoptable = context.programme.is_adoptable
    return ReportDocument(
        title=context.title,
        subtitle=f"{tr('For adoption') if is_adoptable else tr('Draft')} · {edition}",
        footer=f"{edition} · {tr(DISCLAIMER)}",
        language=i18n.current_language.get(),
        blocks=blocks,
        cover=_build_cover(context),
        watermark="" if is_adoptable else tr("Draft"),
    )
