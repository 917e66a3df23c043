"""The tables of the progress report. The Report page shows the same ones."""

import math

import pandas as pd

from streetsafe.i18n import tr
from streetsafe.planning.default_rules import translate_label
from streetsafe.planning.effect_estimation import EffectEstimate
from streetsafe.planning.problem_types import AUDIT_ITEMS
from streetsafe.planning.progress_assessment import WORK_STATUSES, ProgressAssessment, describe_adopted_packages
from streetsafe.planning.progress_messages import format_change
from streetsafe.planning.targets import COMPLAINT_TARGET, Target
from streetsafe.reports.document import TableBlock, TableColumn
from streetsafe.reports.money import format_amount


def _format_target_row(target: Target, amount: float) -> list[str]:
    if math.isnan(amount):
        return [target.format_title(), target.format_value(), "–", tr("Too few new records")]
    if target.is_met(amount):
        outcome = tr("Met")
    elif target.name == COMPLAINT_TARGET:
        outcome = tr("Not met")
    else:
        outcome = tr("{percent}% done", percent=min(99, round(100 * amount / target.value)))
    return [target.format_title(), target.format_value(), target.format_amount(amount), outcome]


def build_target_block(assessment: ProgressAssessment) -> TableBlock:
    """Return each target with the amount reached."""
    columns = [
        TableColumn(tr("What is counted"), 3),
        TableColumn(tr("Target"), 1.9, numeric=True),
        TableColumn(tr("Reached"), 1, numeric=True),
        TableColumn(tr("Outcome"), 1.4, numeric=True),
    ]
    targets = assessment.baseline.summary.targets
    return TableBlock(columns, [_format_target_row(target, assessment.achieved[target.name]) for target in targets])


def build_effect_block(estimate: EffectEstimate) -> TableBlock:
    """Return the steps from the two groups' scores to the net change.

    Differences are taken between rounded values, so that the displayed figures add up.
    """
    rows = []
    changes = []
    for title, is_treated in ((tr("Treated streets"), True), (tr("Comparison streets"), False)):
        group = estimate.summarise_group(is_treated=is_treated).round(2)
        changes.append(group["after"] - group["before"])
        scores = [f"{group['before']:.2f}", f"{group['after']:.2f}", format_change(changes[-1])]
        rows.append([title, f"{group['stretches']:,.0f}", *scores])
    difference, effect = changes[0] - changes[1], round(estimate.effect.value, 2)
    steps = {
        tr("Treated less comparison"): difference,
        tr("Allowance for different starting scores"): effect - difference,
        tr("Net change"): effect,
    }
    rows += [[title, "", "", "", format_change(value)] for title, value in steps.items()]
    titles = tr("Stretches"), tr("Before"), tr("After"), tr("Change")
    columns = [TableColumn(tr("Score"), 3.4), *(TableColumn(title, numeric=True) for title in titles)]
    return TableBlock(columns, rows, has_total=True)


def build_package_block(assessment: ProgressAssessment) -> TableBlock:
    """Return each adopted package with its status."""
    packages = describe_adopted_packages(assessment.baseline, assessment.works)
    done_counts = (assessment.works["status"] == "done").groupby(assessment.works["package"]).sum()
    columns = [
        TableColumn(tr("Package"), 3),
        TableColumn(tr("Department"), 1.7),
        TableColumn(tr("Year"), 0.7),
        TableColumn(tr("Status"), 1.2),
        TableColumn(tr("Adopted cost"), 1.4, numeric=True),
        TableColumn(tr("Problems closed"), 1.1, numeric=True),
    ]
    rows = [
        [
            f"{package.Index}. {package.title}",
            translate_label(package.department),
            str(package.year),
            tr(WORK_STATUSES[package.status]),
            format_amount(package.cost, assessment.baseline.summary.currency),
            f"{done_counts[package.Index]:,} / {len(package.problems):,}",
        ]
        for package in packages.itertuples()
    ]
    return TableBlock(columns, rows)


def format_finished_cost(assessment: ProgressAssessment) -> str:
    """Return a sentence on the adopted cost of the finished packages."""
    packages = describe_adopted_packages(assessment.baseline, assessment.works)
    currency = assessment.baseline.summary.currency
    return tr(
        "The finished packages account for {finished} of the adopted {total}. These are estimates, not payments.",
        finished=format_amount(packages.loc[packages["status"] == "done", "cost"].sum(), currency),
        total=format_amount(packages["cost"].sum(), currency),
    )


def build_audit_block(earlier: pd.DataFrame, later: pd.DataFrame) -> TableBlock:
    """Return the number of stretches with a problem in two audits, for each item that has any."""
    counts = {item: [int((audit[item] == "problem").sum()) for audit in (earlier, later)] for item in AUDIT_ITEMS}
    columns = [
        TableColumn(tr("Stretches with a problem"), 3),
        TableColumn(tr("At adoption"), numeric=True),
        TableColumn(tr("Today"), numeric=True),
    ]
    rows = [[tr(AUDIT_ITEMS[item]), *(f"{count:,}" for count in pair)] for item, pair in counts.items() if any(pair)]
    return TableBlock(columns, rows)
