"""Report section: the map and table of the funded packages, the bill of quantities, and what is not funded."""

from streetsafe.i18n import gettext_noop, join_sentences, tr
from streetsafe.planning.programme import Programme
from streetsafe.planning.programme_options import DESTINATION_LAYERS, NEED_SOURCES
from streetsafe.reports.document import DocumentBlock, HeadingBlock, ParagraphBlock, TableBlock, TableColumn
from streetsafe.reports.formatting import format_quantity
from streetsafe.reports.money import format_amount, format_unit_price
from streetsafe.reports.sections.context import ReportContext, ReportSection
from streetsafe.reports.sections.map_figures import build_package_map

UNFUNDED_LABELS = {
    "budget": gettext_noop("Other packages come first"),
    "too_dear": gettext_noop("Its package costs more than the budget"),
    "site_check": gettext_noop("Must be checked on site before it is priced"),
    "enforcement": gettext_noop("Enforcement, at no capital cost"),
    "no_rule": gettext_noop("No rule gives a measure for it"),
    "forced_out": gettext_noop("Excluded by the planner"),
    "safe": gettext_noop("The stretch already feels safe"),
    "expressway": gettext_noop("It is on an expressway"),
}
"""The unfunded keys of `SELECTION_REASONS`, worded for a reader who is not the planner."""
PLACEHOLDER_MARK = "*"


def build_bill_table(programme: Programme) -> TableBlock:
    """Return the bill of quantities of `programme`, with rows for fees, contingency and the total."""
    currency, options = programme.currency, programme.options
    columns = [
        TableColumn(tr("Measure"), 3.4),
        TableColumn(tr("Stretches"), 1.1, numeric=True),
        TableColumn(tr("Quantity"), 1.4, numeric=True),
        TableColumn(tr("Unit cost"), 1.6, numeric=True),
        TableColumn(tr("Cost"), 1.8, numeric=True),
    ]
    rows = [
        [
            row.measure,
            f"{row.stretches:,}",
            format_quantity(row.quantity, row.unit),
            format_unit_price(row.unit_cost, currency) + PLACEHOLDER_MARK * row.placeholder,
            format_amount(row.cost, currency),
        ]
        for row in programme.build_bill_of_quantities().itertuples()
    ]
    totals = {
        tr("Fees ({percent:g}%)", percent=options.fee_percent): programme.totals["fees"],
        tr("Contingency ({percent:g}%)", percent=options.contingency_percent): programme.totals["contingency"],
        tr("Total"): programme.cost,
    }
    rows += [[title, "", "", "", format_amount(amount, currency)] for title, amount in totals.items()]
    return TableBlock(columns, rows, has_total=True)


def _build_package_table(context: ReportContext) -> TableBlock:
    programme = context.programme
    columns = [
        TableColumn(tr("No."), 0.6),
        TableColumn(tr("Package"), 2.8),
        TableColumn(tr("Measures"), 2.8),
        TableColumn(tr("Lead department"), 1.8),
        TableColumn(tr("Year"), 0.7),
        TableColumn(tr("Cost"), 1.8, numeric=True),
    ]
    rows = [
        [
            str(row.package),
            row.package_name,
            row.measures,
            row.department,
            str(row.year),
            format_amount(row.cost, programme.currency),
        ]
        for row in context.funded_packages.itertuples()
    ]
    total_row = ["", tr("Total"), "", "", "", format_amount(programme.cost, programme.currency)]
    return TableBlock(columns, [*rows, total_row], has_total=True)


def _format_priority_rules(programme: Programme) -> str:
    options = programme.options
    order = tr(
        "Lighting, footways and crossings come first. Work then ranks higher where the stretch feels less safe, where "
        "the problem is serious or confirmed, and where more people walk."
    )
    need_source = tr("Where they exist, these set the need: {source}.", source=tr(NEED_SOURCES[options.need_source]))
    reserves = [
        tr(
            "{layer}: {percent:g}% of the budget is reserved for their approaches.",
            layer=tr(DESTINATION_LAYERS[name]),
            percent=catchment.reserved_percent,
        )
        for name, catchment in options.catchments.items()
        if catchment.reserved_percent
    ]
    required_count = programme.count_projects("forced_in")
    required = tr("Projects that the planner included regardless of rank: {count:,}.", count=required_count)
    return join_sentences(
        order, need_source if options.need_source != "model" else "", *reserves, required if required_count else ""
    )


def _build_bill_blocks(programme: Programme) -> list[DocumentBlock]:
    placeholder_note = tr("{mark} marks a placeholder, which is not a real price.", mark=PLACEHOLDER_MARK)
    notes = join_sentences(
        placeholder_note if programme.has_placeholders else "",
        tr("Quantities that were not measured on site are estimated from photos. Each amount is rounded separately."),
    )
    return [HeadingBlock(tr("Bill of quantities"), 2), build_bill_table(programme), ParagraphBlock(notes, "note")]


def _build_unfunded_blocks(programme: Programme) -> list[DocumentBlock]:
    counts = {label: programme.count_projects(reason) for reason, label in UNFUNDED_LABELS.items()}
    rows = [[tr(label), f"{count:,}"] for label, count in counts.items() if count]
    if not rows:
        return []
    columns = [TableColumn(tr("Reason"), 5), TableColumn(tr("Problems"), numeric=True)]
    blocks: list[DocumentBlock] = [HeadingBlock(tr("What is not funded"), 2), TableBlock(columns, rows)]
    unfunded = programme.package_table[~programme.package_table["chosen"]]
    if len(unfunded):
        remainder = tr(
            "Further packages: {count:,}. Together they would cost {cost}.",
            count=len(unfunded),
            cost=format_amount(unfunded["cost"].sum(), programme.currency),
        )
        placeholder_note = tr("That amount includes placeholders.") if unfunded["placeholder"].any() else ""
        blocks.append(ParagraphBlock(join_sentences(remainder, placeholder_note)))
    return blocks


def build_programme_section(context: ReportContext) -> ReportSection:
    """Build the section on the programme. It is empty if there is no outstanding problem."""
    programme = context.programme
    if context.funded_packages.empty:
        return ReportSection(_build_unfunded_blocks(programme))
    return ReportSection(
        [
            ParagraphBlock(_format_priority_rules(programme)),
            *build_package_map(context),
            _build_package_table(context),
            *_build_bill_blocks(programme),
            *_build_unfunded_blocks(programme),
        ]
    )
