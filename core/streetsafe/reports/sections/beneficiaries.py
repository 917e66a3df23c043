"""Report section: who gains from the programme."""

from streetsafe.i18n import gettext_noop, tr
from streetsafe.planning.priority import EXPOSURE_RADIUS_METRES
from streetsafe.planning.programme_options import DESTINATION_LAYERS
from streetsafe.reports.document import BulletListBlock, DocumentBlock, ParagraphBlock, TableBlock, TableColumn
from streetsafe.reports.formatting import format_fraction
from streetsafe.reports.sections.context import ReportContext, ReportSection
from streetsafe.scoring.stretch_formatting import format_length

_DESTINATION_SENTENCES = {
    "schools": gettext_noop("Schools with work on their approaches: {count:,} of {total:,}."),
    "care_homes": gettext_noop("Care homes with work on their approaches: {count:,} of {total:,}."),
    "stops": gettext_noop("Transit stops with work on their approaches: {count:,} of {total:,}."),
}


def list_beneficiary_sentences(context: ReportContext) -> list[str]:
    """Return a sentence for each group that the programme reaches."""
    beneficiaries = context.beneficiaries
    sentences = [tr("People who walk on {length} of street.", length=format_length(beneficiaries.treated_metres))]
    sentences += [
        tr(_DESTINATION_SENTENCES[name], count=counts.with_works, total=counts.total)
        for name, counts in beneficiaries.destinations.items()
    ]
    if beneficiaries.population is not None:
        sentences.append(
            tr(
                "Population within {metres} m of the work: {count:,.0f}.",
                metres=EXPOSURE_RADIUS_METRES,
                count=beneficiaries.population,
            )
        )
    return sentences


def _build_destination_blocks(context: ReportContext) -> list[DocumentBlock]:
    destinations = context.beneficiaries.destinations
    if not destinations:
        note = tr("The study has no locations of schools, care homes or stops, so their approaches are not counted.")
        return [ParagraphBlock(note, "note")]
    columns = [
        TableColumn(tr("Destination"), 1.2),
        TableColumn(tr("Walking distance (m)"), 1.4, numeric=True),
        TableColumn(tr("Approaches treated"), 1.4, numeric=True),
        TableColumn(tr("With problems, but no work"), 1.8, numeric=True),
    ]
    rows = [
        [
            tr(DESTINATION_LAYERS[name]),
            f"{context.programme.options.catchments[name].walking_metres:,.0f}",
            format_fraction(counts.treated_approaches, counts.problem_approaches),
            format_fraction(counts.with_problems - counts.with_works, counts.total),
        ]
        for name, counts in destinations.items()
    ]
    note = tr(
        "An approach is a stretch within walking distance that has an open problem. The last column counts the "
        "destinations that have such approaches, and get no work on any."
    )
    return [TableBlock(columns, rows), ParagraphBlock(note, "note")]


def build_beneficiaries_section(context: ReportContext) -> ReportSection:
    """Build the section on who is near the funded work. It is empty if nothing is funded."""
    funded = context.programme.funded_projects
    if funded.empty:
        return ReportSection()
    beneficiaries = context.beneficiaries
    sentences = list_beneficiary_sentences(context)
    if beneficiaries.unsafe_count:
        sentences.append(
            tr(
                "Stretches that feel unsafe and get work: {count:,} of {total:,}.",
                count=beneficiaries.treated_unsafe_count,
                total=beneficiaries.unsafe_count,
            )
        )
    if walk_count := funded.loc[funded["walk"], "stretch"].nunique():
        sentences.append(tr("Treated stretches on the walks that have priority: {count:,}.", count=walk_count))
    return ReportSection([BulletListBlock(sentences), *_build_destination_blocks(context)])
