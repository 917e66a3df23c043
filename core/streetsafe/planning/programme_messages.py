"""The messages about a whole programme: its summary, draft status, overrun and unspent money."""

from streetsafe.errors import InputError
from streetsafe.i18n import Message, gettext_noop, join_messages
from streetsafe.planning.costs import PLACEHOLDER_WARNING, build_cost_message, format_money
from streetsafe.planning.problem_states import has_example_decisions
from streetsafe.planning.programme import Programme
from streetsafe.planning.programme_options import DESTINATION_LAYERS, NEED_SOURCES

_UNPRICED_NOTES = {
    "site_check": gettext_noop("Measures that are not priced until their problem is confirmed: {count:,}."),
    "enforcement": gettext_noop("Problems for enforcement, at no capital cost: {count:,}."),
    "no_rule": gettext_noop("Problems that have no rule: {count:,}."),
}


def summarise_programme(programme: Programme) -> Message:
    """Return the cost and the size of `programme`, or that it is empty."""
    budget = format_money(programme.budget, programme.currency)
    if programme.funded_packages.empty:
        return Message("The budget of {budget} buys no package yet.", budget=budget)
    return Message(
        "The programme costs {cost} of a budget of {budget}, with fees and contingency. Packages: {packages:,}. "
        "Projects: {projects:,}. Stretches: {stretches:,}.",
        cost=build_cost_message(programme.cost, programme.currency, programme.has_placeholders),
        budget=budget,
        packages=len(programme.funded_packages),
        projects=len(programme.funded_projects),
        stretches=programme.funded_projects["stretch"].nunique(),
    )


def explain_draft(programme: Programme) -> Message | None:
    """Return why `programme` is a draft, or None if it is not."""
    if not programme.is_draft:
        return None
    unconfirmed_message = Message(
        "Funded problems that are not confirmed: {count:,} of {total:,}.",
        count=programme.unconfirmed_count,
        total=len(programme.funded_projects),
    )
    return join_messages(
        Message("This programme is a draft."),
        unconfirmed_message if programme.unconfirmed_count else None,
        Message("Model-labelled example decisions do not count as confirmed.")
        if has_example_decisions(programme.funded_projects)
        else None,
        Message(PLACEHOLDER_WARNING) if programme.has_placeholders else None,
    )


def explain_overrun(programme: Programme) -> Message | None:
    """Return a warning if the projects that are forced in exceed the budget, and otherwise None."""
    if programme.cost <= programme.budget:
        return None
    return Message(
        "The projects that you chose to always include cost {cost}, which is {excess} more than the budget. Raise "
        "the budget, or include fewer projects.",
        cost=build_cost_message(programme.cost, programme.currency, programme.has_placeholders),
        excess=build_cost_message(programme.cost - programme.budget, programme.currency, programme.has_placeholders),
    )


def require_within_budget(programme: Programme) -> Programme:
    """Return `programme`, or raise `InputError` if it exceeds its budget."""
    if overrun_message := explain_overrun(programme):
        raise InputError(overrun_message)
    return programme


def explain_unspent(programme: Programme) -> Message | None:
    """Return how much of the budget is left and why, or None if nothing is left."""
    unspent = round(programme.budget - programme.cost, 2)
    if unspent <= 0:
        return None
    amount = build_cost_message(unspent, programme.currency, programme.has_placeholders)
    unfunded = programme.package_table[~programme.package_table["chosen"]]
    if len(unfunded):
        cheapest = unfunded.loc[unfunded["cost"].idxmin()]
        cost = build_cost_message(cheapest["cost"], programme.currency, cheapest["placeholder"])
        return Message(
            "{amount} is left, because the cheapest remaining package costs {cost}.", amount=amount, cost=cost
        )
    return Message("{amount} is left, because no further priced work is proposed.", amount=amount)


def _list_unpriced_notes(programme: Programme) -> list[Message]:
    counts = {reason: programme.count_projects(reason) for reason in _UNPRICED_NOTES}
    return [Message(_UNPRICED_NOTES[reason], count=count) for reason, count in counts.items() if count]


def _list_option_notes(programme: Programme) -> list[Message]:
    notes = []
    for name, catchment in programme.options.catchments.items():
        if catchment.reserved_percent:
            packages = programme.funded_packages[programme.funded_packages[name]]
            notes.append(
                Message(
                    "{layer}: {percent:g}% of the budget is reserved, and packages nearby receive {cost}.",
                    layer=Message(DESTINATION_LAYERS[name]),
                    percent=catchment.reserved_percent,
                    cost=build_cost_message(packages["cost"].sum(), programme.currency, packages["placeholder"].any()),
                )
            )
    if programme.options.need_source != "model":
        projects = programme.project_table
        notes.append(
            Message(
                "{source} set the need on {rated:,} of the {total:,} stretches with problems. The others have too few "
                "votes, and keep the model's score.",
                source=Message(NEED_SOURCES[programme.options.need_source]),
                rated=projects.loc[projects["is_rated"], "stretch"].nunique(),
                total=projects["stretch"].nunique(),
            )
        )
    return notes


def _list_undersized_notes(programme: Programme) -> list[Message]:
    packages = programme.funded_packages
    return [
        Message(
            "Package {number} is under the minimum size, because no other work of its kind is priced.", number=number
        )
        for number in packages.index[packages["works"] < programme.options.min_package_cost]
    ]


def list_programme_notes(programme: Programme) -> list[Message]:
    """Return the messages that accompany `programme` wherever it is shown, apart from its draft status."""
    budget_notes = filter(None, [explain_overrun(programme), explain_unspent(programme)])
    package_notes = [*budget_notes, *_list_undersized_notes(programme)]
    return [*package_notes, *_list_unpriced_notes(programme), *_list_option_notes(programme)]
