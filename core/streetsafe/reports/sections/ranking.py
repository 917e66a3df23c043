"""Report section: the overview map, and the shortlist or the worst single sites."""

import pandas as pd

from streetsafe.i18n import join_sentences, tr
from streetsafe.learning.verdicts import round_score
from streetsafe.reports.document import DocumentBlock, HeadingBlock, ParagraphBlock, TableBlock, TableColumn
from streetsafe.reports.formatting import format_score_range, format_truncated_list
from streetsafe.reports.sections.context import ReportContext, ReportSection
from streetsafe.reports.sections.map_figures import build_overview_map
from streetsafe.reports.sections.photo_rows import MAX_ROW_PHOTOS, build_photo_row, load_row_photos
from streetsafe.scoring.lowest_scoring_photos import select_least_safe_photos
from streetsafe.scoring.stretch_formatting import format_length, format_probability
from streetsafe.scoring.study_findings import sum_lengths_by_verdict
from streetsafe.scoring.tiers import TIER_DESCRIPTIONS, TIERS

PHOTO_HEIGHT_MM = 36


def format_verdict_lengths(context: ReportContext) -> str:
    """Return the sentences on how much of the photographed length feels unsafe."""
    if context.scored_stretches.empty:
        return tr(
            "Of these photos, {unsafe:.0%} feel unsafe. None has a position, so this report has no map, no list of "
            "problems and no programme.",
            unsafe=(context.results.reliable_photos["verdict"] == "unsafe").mean(),
        )
    lengths = sum_lengths_by_verdict(context.stretches)
    total = format_length(lengths.sum())
    if lengths.index.tolist() == ["safe"]:
        return tr("All of the {total} of street that was photographed feels safe.", total=total)
    if "unsafe" not in lengths:
        return tr(
            "Of the {total} of street that was photographed, none feels unsafe, but {borderline} is borderline.",
            total=total,
            borderline=format_length(lengths["borderline"]),
        )
    summary = tr(
        "Of the {total} of street that was photographed, {unsafe} ({share:.0%}) feels unsafe and {safe} feels safe.",
        total=total,
        unsafe=format_length(lengths["unsafe"]),
        share=lengths["unsafe"] / lengths.sum(),
        safe=format_length(lengths.get("safe", 0)),
    )
    return join_sentences(summary, tr("The rest is borderline.") if "borderline" in lengths else "")


def _get_tier_titles(context: ReportContext, tier: str) -> pd.Series:
    return context.stretches.format_titles(context.scored_stretches.index[context.scored_stretches["tier"] == tier])


def _list_recommendations(context: ReportContext) -> list[str]:
    first_tier_titles = _get_tier_titles(context, "first")
    next_tier_titles = _get_tier_titles(context, "next")
    undersampled = context.shortlist.undersampled_stretches["title"]
    located_titles = context.sites.dropna(subset="stretch")["title"]
    recommendations = []
    if context.lists_stretches and len(first_tier_titles):
        recommendations.append(
            tr("These most need attention: {names}.", names=format_truncated_list(first_tier_titles))
        )
    if context.lists_stretches and len(next_tier_titles):
        recommendations.append(
            tr(
                "Look more closely at {names}, which may be among the worst tenth.",
                names=format_truncated_list(next_tier_titles),
            )
        )
    if len(located_titles) and not recommendations:
        recommendations.append(
            tr(
                "Visit these sites before you choose where to act: {names}.",
                names=format_truncated_list(located_titles),
            )
        )
    if context.scored_stretches.empty:
        return recommendations
    if not context.stretches.can_rank and len(undersampled):
        recommendations.append(
            tr(
                "To make a ranking possible, take more photos, beginning with {names}.",
                names=format_truncated_list(undersampled),
            )
        )
    elif not context.stretches.can_rank:
        recommendations.append(tr("To make a ranking possible, photograph more streets, about every 20 m."))
    return recommendations or [tr("These photos give no reason to act on any street.")]


def _build_interval_blocks(context: ReportContext) -> list[DocumentBlock]:
    table = context.shortlist.table
    columns = [
        TableColumn(tr("No."), 0.55),
        TableColumn(tr("Stretch"), 3.1),
        TableColumn(tr("Tier"), 1.25),
        TableColumn(tr("Score (likely range)"), 2.15, numeric=True),
        TableColumn(tr("In the worst tenth"), 1.95, numeric=True),
        TableColumn(tr("Length"), 0.9, numeric=True),
    ]
    rows = [
        [
            str(number),
            row.title,
            tr(TIERS[row.tier]),
            format_score_range(row),
            format_probability(row.worst_tenth),
            format_length(row.length_m),
        ]
        for number, row in enumerate(table.itertuples(), 1)
    ]
    tier_descriptions = [
        tr("{tier}: {meaning}", tier=tr(TIERS[tier]), meaning=tr(TIER_DESCRIPTIONS[tier]))
        for tier in table["tier"].unique()
    ]
    return [
        HeadingBlock(tr("Intervals of the least safe stretches"), 2),
        TableBlock(columns, rows),
        ParagraphBlock(join_sentences(*tier_descriptions, context.stretches.format_rank_note()), "note"),
    ]


def _build_site_blocks(context: ReportContext) -> list[DocumentBlock]:
    if context.sites.empty:
        return []
    columns = [
        TableColumn(tr("No."), 0.55),
        TableColumn(tr("Stretch") if context.lists_stretches else tr("Site"), 3.4),
        TableColumn(tr("What lowers the score"), 4.5),
        TableColumn(tr("Score") if context.lists_stretches else tr("Photo score"), 1.3, numeric=True),
    ]
    rows = [
        [str(site.Index), site.title, site.reasons, f"{round_score(site.score):.2f}"]
        for site in context.sites.itertuples()
    ]
    note = join_sentences(
        tr("A score runs from 0 (feels unsafe) to 1 (feels safe). The reasons are associations, not proven causes."),
        ""
        if context.lists_stretches
        else tr("Each of these is one photo. It shows a place to visit, and does not rank its street."),
    )
    return [TableBlock(columns, rows), ParagraphBlock(note, "note")]


def _build_photo_blocks(context: ReportContext) -> list[DocumentBlock]:
    """Return photos of the first sites or, if there is no site, those with the lowest scores."""
    labels = {int(site.photo): f"{site.Index}. {site.title}" for site in context.sites.itertuples()}
    if not labels:
        lowest_scoring = select_least_safe_photos(
            context.results, context.results.reliable_photos.index, MAX_ROW_PHOTOS
        )
        labels = dict.fromkeys(lowest_scoring.index, tr("One of the lowest scores"))
    photos = load_row_photos(context, list(labels))
    return build_photo_row(context, photos, [labels[photo.id] for photo in photos], PHOTO_HEIGHT_MM)


def build_ranking_section(context: ReportContext) -> ReportSection:
    """Return the section on where the streets feel unsafe."""
    body: list[DocumentBlock] = [
        ParagraphBlock(join_sentences(format_verdict_lengths(context), *_list_recommendations(context)))
    ]
    if len(context.scored_stretches):
        body += build_overview_map(context)
        if not context.stretches.can_rank:
            body.append(ParagraphBlock(context.stretches.format_rank_note(), "caution"))
    body += [*_build_site_blocks(context), *_build_photo_blocks(context)]
    return ReportSection(body, _build_interval_blocks(context) if context.lists_stretches else [])
