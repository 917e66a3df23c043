"""Report sections: the city health check indicators and the ledger of problems."""

from typing import Any

import pandas as pd

from streetsafe.i18n import join_sentences, tr
from streetsafe.planning.problem_states import EXAMPLE_DECISION_NOTE, STATUSES, has_example_decisions
from streetsafe.reports import ledger
from streetsafe.reports.document import DocumentBlock, HeadingBlock, ParagraphBlock, TableBlock, TableColumn
from streetsafe.reports.formatting import format_fraction
from streetsafe.reports.sections.context import ReportContext, ReportSection
from streetsafe.scoring.stretch_formatting import format_length

MAX_LEDGER_ROWS = 100
MAX_INDICATOR_ROWS = 60
"""For each indicator, including the total."""
MAX_NOTE_LENGTH = 300
_LEDGER_WIDTHS = {
    "number": 0.6, "title": 1.9, "condition": 2.3, "measure": 2.2, "department": 1.6, "owner": 1.1, "deadline": 1.4,
    "status": 1.4,
}  # fmt: skip


def _format_indicator_cells(row: Any) -> list[str]:
    is_assessed = pd.notna(row.value)
    return [
        f"{row.value:,.0f}" if is_assessed else tr("Not assessed"),
        f"{row.confirmed:,.0f}" if is_assessed else "",
        format_fraction(row.assessed_streets, row.total_streets),
        tr("{part} of {whole}", part=format_length(row.assessed_m), whole=format_length(row.total_m)),
    ]


def _build_indicator_table(rows: pd.DataFrame, label_column: str) -> TableBlock:
    columns = [
        TableColumn(tr(ledger.INDICATOR_HEADERS[label_column]), 2.6),
        TableColumn(tr("Result"), 1.2, numeric=True),
        TableColumn(tr("Of these, confirmed"), 1.6, numeric=True),
        TableColumn(tr("Streets assessed"), 1.5, numeric=True),
        TableColumn(tr("Length assessed"), 1.9, numeric=True),
    ]
    cells = [[getattr(row, label_column), *_format_indicator_cells(row)] for row in rows.itertuples()]
    return TableBlock(columns, cells, has_total=label_column == "district")


def build_indicators_section(context: ReportContext) -> ReportSection:
    """Build the section with a table by district for each indicator or, without districts, one table of all three."""
    table = ledger.build_indicator_table(context)
    if table.empty:
        return ReportSection()
    blocks: list[DocumentBlock] = [ParagraphBlock(tr(ledger.INDICATOR_NOTE))]
    if context.districts.empty:
        return ReportSection([*blocks, _build_indicator_table(table, "indicator")])
    for title, rows in table.groupby("indicator", sort=False):
        listed = pd.concat([rows.iloc[:-1].nlargest(MAX_INDICATOR_ROWS - 1, "value"), rows.iloc[-1:]])
        blocks += [HeadingBlock(title, 3), _build_indicator_table(listed, "district")]
        blocks += _build_truncation_note(len(listed), len(rows))
    return ReportSection(blocks)


def _build_truncation_note(listed_count: int, row_count: int) -> list[DocumentBlock]:
    note = tr("Rows shown: {shown:,} of {count:,}. The Excel ledger has them all.", shown=listed_count, count=row_count)
    return [ParagraphBlock(note, "note")] if listed_count < row_count else []


def _build_ledger_table(rows: pd.DataFrame) -> TableBlock:
    cells = rows.assign(
        condition=rows["condition"] + " · " + rows["metres"].map(format_length),
        measure=rows["measure"] + (f"\n{tr('Package')} " + rows["package"].astype("string")).fillna(""),
        status=rows["status"].where(rows["status"] != tr(STATUSES["not_started"]), rows["decision"]),
    )
    if "note" in rows:
        notes = rows["note"].map(lambda note: note if len(note) <= MAX_NOTE_LENGTH else note[:MAX_NOTE_LENGTH] + "…")
        cells["condition"] += notes.map(lambda note: note and "\n" + tr("Note: {note}", note=note))
    cells = cells.filter(items=_LEDGER_WIDTHS).astype("string").fillna("")
    columns = [TableColumn(tr(ledger.LEDGER_HEADERS[column]), _LEDGER_WIDTHS[column]) for column in cells]
    return TableBlock(columns, cells.to_numpy().tolist())


def build_ledger_section(context: ReportContext) -> ReportSection:
    """Build the section that lists the first `MAX_LEDGER_ROWS` problems of the ledger."""
    problems = context.problems
    if problems.empty:
        return ReportSection()
    counts = tr(
        "Problems: {count:,}. Confirmed: {confirmed:,}. Done: {done:,}.",
        count=len(problems),
        confirmed=(problems["decision"] == "confirmed").sum(),
        done=(problems["status"] == "done").sum(),
    )
    rows = ledger.build_ledger(context).head(MAX_LEDGER_ROWS)
    example_note = tr(EXAMPLE_DECISION_NOTE) if has_example_decisions(problems) else ""
    summary = ParagraphBlock(join_sentences(counts, example_note, tr(ledger.LEDGER_NOTE)))
    return ReportSection([summary, _build_ledger_table(rows), *_build_truncation_note(len(rows), len(problems))])
