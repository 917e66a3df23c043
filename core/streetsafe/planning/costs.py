"""Formatting of costs, and the caveats that accompany a programme's costs and gains."""

from streetsafe.i18n import Message, gettext_noop, wrap_text

PLACEHOLDER_WARNING = gettext_noop(
    "Costs that are marked as placeholders came with Streetsafe and are not real prices. Replace them with your "
    "office's own before you rely on any amount."
)


def format_money(amount: float, currency: str) -> str:
    """Return an amount as text, such as "¥1,200" or "EUR 85.50"."""
    number = f"{amount:,.2f}".removesuffix(".00")
    return f"{currency} {number}" if currency[-1:].isalpha() else f"{currency}{number}"


def build_cost_message(amount: float, currency: str, placeholder: bool) -> Message:
    """Return `amount` with a marker if `placeholder` is set. Use this for every cost in a message."""
    cost = format_money(amount, currency)
    return Message("{cost} (placeholder)", cost=cost) if placeholder else wrap_text(cost)


def format_cost(amount: float, currency: str, placeholder: bool) -> str:
    """Return `build_cost_message` as translated text."""
    return str(build_cost_message(amount, currency, placeholder))


ASSOCIATION_CAVEAT = gettext_noop(
    "Gains come from patterns that the model found by comparing photos. They are associations, and do not prove that "
    "the work would make a street feel safer."
)
