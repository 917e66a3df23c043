"""Budget parsing and validation."""

import math

from streetsafe.errors import InputError
from streetsafe.i18n import Message
from streetsafe.planning.rules import MAX_AMOUNT
from streetsafe.tabular.prices import parse_amount


def validate_budget(budget: float) -> float:
    """Return `budget` rounded to two decimals. Raise `InputError` unless it is from 0 to `MAX_AMOUNT`."""
    if not (math.isfinite(budget) and 0 <= budget <= MAX_AMOUNT):
        raise InputError(Message("The budget must be a number from 0 to {most:,.0f}.", most=MAX_AMOUNT))
    return round(budget, 2)


def parse_budget(text: str, currency: str) -> float:
    """Parse `text` as a budget in `currency`, or raise `InputError`."""
    amount = parse_amount(text, currency)
    if math.isnan(amount):
        raise InputError(
            Message(
                '"{text}" is not an amount in {currency}. Write the budget as a number, such as 1,500,000.',
                text=text[:80],
                currency=currency,
            )
        )
    return validate_budget(amount)
