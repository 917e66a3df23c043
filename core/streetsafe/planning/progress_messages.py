"""The messages about a baseline and the progress since, shared by the screen, the commands and the report."""

from dataclasses import astuple

from streetsafe.i18n import Message, gettext_noop, join_messages
from streetsafe.planning.baseline import Baseline
from streetsafe.planning.effect_estimation import MIN_STREET_COUNT, EffectEstimate
from streetsafe.planning.progress_assessment import WITHDRAWN, ProgressAssessment

_VERDICT_MESSAGES = {
    "improved": gettext_noop("The treated streets improved more than similar untreated streets."),
    "unclear": gettext_noop("The photos do not show whether the works made the streets feel safer."),
    "worsened": gettext_noop("The treated streets did less well than similar untreated streets."),
}


def _count_streets(baseline: Baseline, *, is_treated: bool) -> int:
    stretch_ids = baseline.get_stretch_ids(is_treated=is_treated).intersection(baseline.photos["stretch"])
    return int(baseline.stretches.loc[stretch_ids, "street"].nunique())


def _has_too_few_streets(baseline: Baseline) -> bool:
    return min(_count_streets(baseline, is_treated=True), _count_streets(baseline, is_treated=False)) < MIN_STREET_COUNT


def _explain_too_few_streets(baseline: Baseline) -> Message:
    return Message(
        "A change in how safe the streets feel cannot be told from chance here. That needs earlier photos of "
        "{minimum} treated streets and {minimum} comparison streets, and there are {treated:,} and {comparison:,}.",
        minimum=MIN_STREET_COUNT,
        treated=_count_streets(baseline, is_treated=True),
        comparison=_count_streets(baseline, is_treated=False),
    )


def summarise_baseline(baseline: Baseline) -> Message:
    """Return the date and size of `baseline`."""
    return Message(
        "The programme was adopted on {day}. Packages: {packages:,}. Stretches to treat: {treated:,}. Untreated "
        "stretches for comparison: {comparison:,}.",
        day=baseline.summary.adopted.isoformat(),
        packages=len(baseline.packages),
        treated=len(baseline.get_stretch_ids(is_treated=True)),
        comparison=len(baseline.get_stretch_ids(is_treated=False)),
    )


def list_adoption_messages(baseline: Baseline) -> list[Message]:
    """Return the summary of a new `baseline`, and a warning if it can never give an estimate."""
    warnings = [_explain_too_few_streets(baseline)] if _has_too_few_streets(baseline) else []
    return [summarise_baseline(baseline), *warnings]


def summarise_work(assessment: ProgressAssessment) -> Message:
    """Return how many packages and problems are done."""
    withdrawn_count = int((assessment.works["status"] == WITHDRAWN).sum())
    return join_messages(
        Message(
            "Packages finished: {packages:,.0f} of {all_packages:,}. Problems closed: {problems:,.0f} of "
            "{all_problems:,}.",
            packages=assessment.achieved["packages"],
            all_packages=len(assessment.baseline.packages),
            problems=assessment.achieved["problems"],
            all_problems=len(assessment.works),
        ),
        Message(
            "Problems withdrawn since the adoption, which do not count as closed: {count:,}.", count=withdrawn_count
        )
        if withdrawn_count
        else None,
    )


def _explain_missing_estimate(assessment: ProgressAssessment) -> Message:
    if _has_too_few_streets(assessment.baseline):
        return _explain_too_few_streets(assessment.baseline)
    if assessment.finished_ids.empty:
        return Message("No work is recorded as done yet, so its effect cannot be measured.")
    if assessment.pairs.empty and assessment.pending_count:
        return Message("The new photos have not been measured yet, so the effect is not known.")
    if assessment.pairs.empty:
        return Message("The streets have not been photographed again yet, so the effect cannot be measured.")
    return Message(
        "The effect cannot be measured yet. That needs new photos of {minimum} streets with finished work and of "
        "{minimum} comparison streets of the same type, taken within one month.",
        minimum=MIN_STREET_COUNT,
    )


def format_change(value: float) -> str:
    """Return `value` with its sign. The minus is U+2212, since a line can break after a hyphen."""
    return f"{value:+z.2f}".replace("-", "\N{MINUS SIGN}")


def format_effect(estimate: EffectEstimate) -> Message:
    """Return the effect with its interval."""
    value, low, high = map(format_change, astuple(estimate.effect))
    return Message("{value} (95% interval {low} to {high})", value=value, low=low, high=high)


def summarise_effect(assessment: ProgressAssessment) -> Message:
    """Return the verdict on the scores with its figure, or why there is none."""
    estimate = assessment.score_estimate
    if estimate is None:
        return _explain_missing_estimate(assessment)
    return join_messages(
        Message(_VERDICT_MESSAGES[estimate.verdict]),
        Message(
            "On the scale from 0 (feels unsafe) to 1 (feels safe), the net change is {effect}.",
            effect=format_effect(estimate),
        ),
    )


def _summarise_complaints(assessment: ProgressAssessment) -> Message | None:
    earlier, later = assessment.baseline.complaints, assessment.complaints
    treated_ids = assessment.baseline.get_stretch_ids(is_treated=True)
    if earlier is None or later is None or earlier.table.index.intersection(treated_ids).empty:
        return None
    treated_message = Message(
        "Complaints per kilometre a year went from {before:,.1f} to {after:,.1f} on the programme's streets.",
        before=earlier.compute_rate(treated_ids),
        after=later.compute_rate(treated_ids),
    )
    if assessment.comparison_ids.empty:
        return treated_message
    comparison_message = Message(
        "On the comparison streets they went from {before:,.1f} to {after:,.1f}.",
        before=earlier.compute_rate(assessment.comparison_ids),
        after=later.compute_rate(assessment.comparison_ids),
    )
    return join_messages(treated_message, comparison_message)


def list_findings(assessment: ProgressAssessment) -> list[Message]:
    """Return the findings on work and scores, and on survey ratings and complaints where the study has them."""
    findings = [summarise_work(assessment), summarise_effect(assessment), _summarise_complaints(assessment)]
    if estimate := assessment.rating_estimate:
        findings.append(Message("In the survey's ratings, the net change is {effect}.", effect=format_effect(estimate)))
    return list(filter(None, findings))


def list_progress_notes(assessment: ProgressAssessment) -> list[Message]:
    """Return what was left out of the estimate, and what weakens it."""
    estimate = assessment.score_estimate
    comparison_count = len(assessment.baseline.get_stretch_ids(is_treated=False))
    counts = {
        gettext_noop(
            "Treated stretches that began lower than every comparison stretch of their type: {count:,}. Their "
            "rebound by chance is extrapolated, which widens the interval."
        ): estimate.unmatched_count if estimate else 0,
        gettext_noop("Stretches with finished work that are left out for lack of comparable photos: {count:,}."): (
            len(assessment.finished_ids.difference(estimate.stretches.index)) if estimate else 0
        ),
        gettext_noop("Comparison stretches that are left out because work was done there too: {count:,}."): (
            comparison_count - len(assessment.comparison_ids)
        ),
        gettext_noop("New photos that are left out because they have no date: {count:,}."): assessment.undated_count,
        gettext_noop("Photos that are left out until they are measured: {count:,}."): assessment.pending_count,
    }
    notes = [Message(message_id, count=count) for message_id, count in counts.items() if count]
    if assessment.is_rescored:
        notes.append(Message("The model has changed since the adoption, so both periods are scored by today's model."))
    return notes
