"""Report section: agreement between scores and complaint records. It gives counts only, never single records."""

import pandas as pd

from streetsafe.evaluation.complaint_rate_comparison import (
    COMPLAINT_CAVEAT,
    DISAGREEMENT_TITLES,
    ComplaintComparison,
)
from streetsafe.i18n import join_sentences, tr
from streetsafe.plotting import palette
from streetsafe.plotting.static_map import StaticMapLayer
from streetsafe.reports.document import (
    DocumentBlock,
    HeadingBlock,
    ImageRowBlock,
    LegendBlock,
    ParagraphBlock,
    TableBlock,
    TableColumn,
)
from streetsafe.reports.formatting import format_truncated_list
from streetsafe.reports.sections.context import ReportContext, ReportSection
from streetsafe.reports.sections.map_figures import BACKGROUND_STRETCH_COLOUR, compute_overview_frame, render_map_image

MAX_DISAGREEMENT_ROWS = 10
"""The limit applies to each kind of disagreement."""


def _build_table(rows: pd.DataFrame, text_column_count: int) -> TableBlock:
    """Return a table of `rows` in which all but the first `text_column_count` columns are numeric."""
    columns = [
        TableColumn(title, 2 if index < text_column_count else 1.5, numeric=index >= text_column_count)
        for index, title in enumerate(rows)
    ]
    return TableBlock(columns, rows.to_numpy().tolist())


def _build_disagreement_blocks(context: ReportContext, comparison: ComplaintComparison) -> list[DocumentBlock]:
    rows = comparison.format_disagreement_rows(context.stretches, MAX_DISAGREEMENT_ROWS)
    if rows.empty:
        return [ParagraphBlock(tr("There is no stretch on which the records and the score clearly disagree."))]
    marks = [StaticMapLayer(context.scored_stretches["shape"].to_numpy(), BACKGROUND_STRETCH_COLOUR, 0.6)]
    marks += [
        StaticMapLayer(comparison.get_disagreements(kind)["shape"].to_numpy(), colour, 1.8)
        for kind, colour in palette.DISAGREEMENT_COLOURS.items()
    ]
    legend = [(palette.DISAGREEMENT_COLOURS[kind], tr(title)) for kind, title in DISAGREEMENT_TITLES.items()]
    return [
        HeadingBlock(tr("Where the records and the scores disagree"), 2),
        ImageRowBlock([render_map_image(context, compute_overview_frame(context), marks, [], "")]),
        LegendBlock([*legend, (BACKGROUND_STRETCH_COLOUR, tr("Other stretches with photos"))]),
        _build_table(rows, 2),
    ]


def build_complaints_section(context: ReportContext) -> ReportSection:
    """Build the section on complaint records, which is empty if the study has none."""
    comparison = None if context.scored_stretches.empty else context.loaders.compare_complaints()
    if comparison is None:
        return ReportSection()
    rates = comparison.format_band_rows()
    body: list[DocumentBlock] = [
        ParagraphBlock(join_sentences(comparison.format_finding(), comparison.format_coverage())),
        _build_table(rates, len(rates.columns) - 3),
        ParagraphBlock(join_sentences(tr("The likely range is in brackets."), tr(COMPLAINT_CAVEAT)), "note"),
        *_build_disagreement_blocks(context, comparison),
    ]
    excess_titles = context.stretches.format_titles(comparison.get_disagreements("reported").index)
    recommendation = tr(
        "Visit {places}, where the score is good but there are many records.",
        places=format_truncated_list(excess_titles),
    )
    return ReportSection([*body, ParagraphBlock(recommendation)] if len(excess_titles) else body)
