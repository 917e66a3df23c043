"""Assembly of the progress report."""

from datetime import date

import pandas as pd

from streetsafe import i18n
from streetsafe.i18n import join_sentences, tr
from streetsafe.planning.effect_estimation import EffectEstimate
from streetsafe.planning.progress_assessment import ProgressAssessment
from streetsafe.planning.progress_messages import list_findings, list_progress_notes, summarise_baseline
from streetsafe.reports.document import (
    BulletListBlock,
    DocumentBlock,
    HeadingBlock,
    ParagraphBlock,
    ReportDocument,
    build_key_value_table,
)
from streetsafe.reports.progress import figures, tables
from streetsafe.reports.report_data import ReportData
from streetsafe.scoring.study_results import DISCLAIMER


def _format_period(first_day: date, last_day: date) -> str:
    if first_day == last_day:
        return f"{first_day:%Y-%m-%d}"
    return tr("{start:%Y-%m-%d} to {end:%Y-%m-%d}", start=first_day, end=last_day)


def _describe_pairs(pairs: pd.DataFrame, estimate: EffectEstimate) -> str:
    used_pairs = pairs.merge(estimate.stretches["period"].rename_axis("stretch").reset_index())
    earlier, later = (
        _format_period(days.min(), days.max()) if days.notna().any() else tr("No date")
        for days in (used_pairs["day_before"], used_pairs["day_after"])
    )
    return tr(
        "Pairs of photos: {count:,}. Before: {earlier}. After: {later}.",
        count=len(used_pairs),
        earlier=earlier,
        later=later,
    )


def _build_effect_section(assessment: ProgressAssessment) -> list[DocumentBlock]:
    estimate = assessment.score_estimate
    if estimate is None:
        return []
    explanation = tr(
        "A new camera or season changes every score, and streets that were picked for a low score tend to recover by "
        "chance. The net change leaves both out. It counts as an improvement only if its whole interval is above zero."
    )
    unclear_note = tr("That is not the case here, which does not mean that the works had no effect.")
    return [
        HeadingBlock(tr("Do the streets feel safer?")),
        ParagraphBlock(_describe_pairs(assessment.pairs, estimate)),
        tables.build_effect_block(estimate),
        ParagraphBlock(join_sentences(explanation, unclear_note if estimate.verdict == "unclear" else None), "note"),
    ]


def _build_audit_section(
    report_data: ReportData, assessment: ProgressAssessment, audit: pd.DataFrame
) -> list[DocumentBlock]:
    treated_ids = assessment.baseline.get_stretch_ids(is_treated=True)
    current_ids = [report_data.stretches.successor_ids.get(stretch, stretch) for stretch in treated_ids]
    table = tables.build_audit_block(assessment.baseline.stretches.loc[treated_ids], audit.reindex(current_ids))
    note = tr("This includes problems that the programme does not fund, and those that nobody has checked yet.")
    return [HeadingBlock(tr("What remains on the programme's streets")), table, ParagraphBlock(note, "note")]


def _list_sources(assessment: ProgressAssessment, model_title: str) -> dict[str, str]:
    sources = {tr("Model for both periods"): model_title}
    if estimate := assessment.score_estimate:
        for title, is_treated in ((tr("Treated streets measured"), True), (tr("Comparison streets measured"), False)):
            sources[title] = f"{estimate.summarise_group(is_treated=is_treated)['streets']:,.0f}"
    periods = {tr("Earlier complaints"): assessment.baseline.complaints, tr("Later complaints"): assessment.complaints}
    return sources | {title: _format_period(counts.start, counts.end) for title, counts in periods.items() if counts}


def _build_annex(assessment: ProgressAssessment, model_title: str) -> list[DocumentBlock]:
    statements = [
        tr("Work done is what the planning office has recorded. The photos do not verify it."),
        tr(
            "The comparison streets were fixed at adoption: untreated stretches of the same street type, with the "
            "nearest scores. They were not drawn by lot, so another change that reached only one group would count too."
        ),
        tr(
            "Photos are paired within 25 m and 30°. Each stretch's change is regressed on treatment and its earlier "
            "scores, among stretches of one type that were photographed again within one month. The interval treats "
            "each street as one observation."
        ),
        tr("Faults that were confirmed on site recover less by chance, so the net change may understate the effect."),
        tr("Complaints also depend on who reports them. A fall is not proof of an effect.")
        if assessment.complaints
        else "",
        *map(str, list_progress_notes(assessment)),
    ]
    return [
        HeadingBlock(tr("Technical annex")),
        build_key_value_table(_list_sources(assessment, model_title)),
        BulletListBlock(list(filter(None, statements))),
    ]


def build_progress_report(
    report_data: ReportData, assessment: ProgressAssessment, audit: pd.DataFrame, model_title: str
) -> ReportDocument:
    """Build the report in the current language. `audit` is the current one, indexed by stretch id."""
    example_note = report_data.loaders.format_example_note()
    blocks = [
        ParagraphBlock(str(summarise_baseline(assessment.baseline))),
        HeadingBlock(tr("Findings")),
        BulletListBlock(list(map(str, list_findings(assessment)))),
        HeadingBlock(tr("Work done against the targets")),
        tables.build_target_block(assessment),
        ParagraphBlock(tables.format_finished_cost(assessment), "note"),
        *_build_effect_section(assessment),
        *([ParagraphBlock(example_note, "caution")] if example_note else []),
        HeadingBlock(tr("Packages"), new_page=True),
        *figures.build_map_blocks(report_data, assessment),
        tables.build_package_block(assessment),
        *_build_audit_section(report_data, assessment, audit),
        *figures.build_photo_blocks(report_data, assessment),
        *_build_annex(assessment, model_title),
    ]
    subtitle = f"{report_data.title} · {date.today().isoformat()}"
    return ReportDocument(tr("Progress report"), subtitle, tr(DISCLAIMER), i18n.current_language.get(), blocks)
