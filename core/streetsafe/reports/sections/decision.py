"""Report section: the one-page decision sheet."""

from dataclasses import replace

from streetsafe.i18n import join_sentences, tr
from streetsafe.planning.programme import Programme
from streetsafe.reports.document import (
    BulletListBlock,
    DocumentBlock,
    HeadingBlock,
    ParagraphBlock,
    TableBlock,
    TableColumn,
    build_key_value_table,
)
from streetsafe.reports.formatting import format_quantity, format_truncated_list
from streetsafe.reports.money import format_amount
from streetsafe.reports.sections.beneficiaries import list_beneficiary_sentences
from streetsafe.reports.sections.context import ReportContext, ReportSection
from streetsafe.reports.sections.ranking import format_verdict_lengths
from streetsafe.scoring.explanations import format_list
from streetsafe.scoring.study_results import DISCLAIMER

MAX_LISTED_MEASURES = 3


def _list_unfunded_tasks(context: ReportContext) -> list[str]:
    """Return what would give a programme with no funded package its first one."""
    programme = context.programme
    tasks = []
    if context.scored_stretches.empty:
        tasks.append(tr("Add the positions of the photos, so that streets can be named, mapped and ranked."))
    if len(programme.package_table):
        tasks.append(
            tr(
                "Raise the budget of {budget}. The cheapest package costs {cost}.",
                budget=format_amount(programme.budget, programme.currency),
                cost=format_amount(programme.package_table["cost"].min(), programme.currency),
            )
        )
    if site_check_count := programme.count_projects("site_check"):
        tasks.append(tr("Check problems on site, so that they can be priced: {count:,}.", count=site_check_count))
    return tasks


def _list_remaining_tasks(context: ReportContext) -> list[str]:
    """Return what must be done before the programme can be adopted."""
    programme = context.programme
    tasks = _list_unfunded_tasks(context) if programme.funded_packages.empty else []
    if programme.unconfirmed_count:
        tasks.append(
            tr(
                "Check the funded problems. Not yet confirmed: {count:,} of {total:,}.",
                count=programme.unconfirmed_count,
                total=len(programme.funded_projects),
            )
        )
    if programme.has_placeholders:
        tasks.append(tr("Obtain real prices. The amounts in this report include placeholders, which are not real."))
    if programme.cost > programme.budget:
        excess = format_amount(programme.cost - programme.budget, programme.currency)
        tasks.append(tr("Raise the budget by {excess}, or drop some of the required projects.", excess=excess))
    return tasks


def _format_years(programme: Programme) -> str:
    years = programme.funded_packages["year"]
    return str(years.min()) if years.min() == years.max() else f"{years.min()}–{years.max()}"


def _build_request_blocks(context: ReportContext) -> list[DocumentBlock]:
    programme = context.programme
    if programme.is_adoptable:
        request = tr(
            "Adopt the programme, approve {cost} for {years}, and assign each package to its lead department. Every "
            "funded problem is confirmed, and the cost is within the budget.",
            cost=format_amount(programme.cost, programme.currency),
            years=_format_years(programme),
        )
        return [ParagraphBlock(request, "caution")]
    if tasks := _list_remaining_tasks(context):
        request = tr("Approve no money yet. This report is a draft. Ask for the following to be done first:")
        return [ParagraphBlock(request, "caution"), BulletListBlock(tasks)]
    return [ParagraphBlock(tr("Take note of the findings. No work that needs a budget is proposed."), "caution")]


def _format_programme_facts(context: ReportContext) -> dict[str, str]:
    programme, packages = context.programme, context.funded_packages
    if packages.empty:
        return {}
    bill = programme.build_bill_of_quantities().head(MAX_LISTED_MEASURES)
    measures = [
        tr("“{measure}” ({quantity})", measure=row.measure, quantity=format_quantity(row.quantity, row.unit))
        for row in bill.itertuples()
    ]
    departments = packages["department"][packages["department"] != ""].drop_duplicates()
    return {
        tr("What"): tr(
            "Packages: {packages:,}. Problems that they mend: {problems:,}. The largest spending is on {items}.",
            packages=len(packages),
            problems=len(programme.funded_projects),
            items=format_list(measures),
        ),
        tr("Where"): format_truncated_list(packages["package_name"].drop_duplicates()),
        tr("How much"): tr(
            "{cost}, with fees and contingency. The budget is {budget}.",
            cost=format_amount(programme.cost, programme.currency),
            budget=format_amount(programme.budget, programme.currency),
        ),
        tr("For whom"): join_sentences(*list_beneficiary_sentences(context)),
        tr("When"): _format_years(programme),
        **({tr("Led by"): tr("; ").join(departments)} if len(departments) else {}),
    }


def _build_target_blocks(context: ReportContext) -> list[DocumentBlock]:
    if context.funded_packages.empty:
        return []
    targets = context.loaders.load_targets(context.programme)
    columns = [TableColumn("", 2), TableColumn("", 1, numeric=True)]
    rows = [[target.format_title(), target.format_value()] for target in targets]
    return [HeadingBlock(tr("Targets by which to check the work"), 3), TableBlock(columns, rows)]


def build_decision_section(context: ReportContext) -> ReportSection:
    """Build the sheet. It recommends adoption only if `Programme.is_adoptable`."""
    camera_note = tr("The way in which they were taken can shift the scores, as the technical annex explains.")
    facts = {
        tr("Situation"): format_verdict_lengths(context),
        **_format_programme_facts(context),
        tr("Evidence"): join_sentences(
            context.photo_age_text, camera_note if context.results.get_camera_advice() else ""
        ),
    }
    night_note = tr("All scores are for streets after dark.") if context.is_night_study else ""
    caveats = join_sentences(tr(DISCLAIMER), night_note, context.loaders.format_example_note())
    return ReportSection(
        [
            HeadingBlock(tr("What is asked of you"), 3),
            *_build_request_blocks(context),
            HeadingBlock(tr("In brief"), 3),
            replace(build_key_value_table(facts, value_width=6), is_large=True),
            *_build_target_blocks(context),
            ParagraphBlock(caveats, "note"),
        ]
    )
