"""Parsing of the units in price lists, such as "株", "sq m" or "100㎡"."""

import re
from typing import NamedTuple

from streetsafe.errors import InputError
from streetsafe.i18n import Message
from streetsafe.tabular.headers import normalise_header, split_aliases

_UNIT_ALIASES = {
    "m": "m, metre, metres, meter, meters, lm, linear m, 米, 延米, 延长米",
    "km": "km, kilometre, kilometer, 公里, 千米",
    "m2": "m2, sqm, sq m, square metre, square metres, square meter, square meters, 平方米, 平米, 平方",
    "m3": "m3, cum, cubic metre, cubic metres, cubic meter, cubic meters, 立方米, 立方, 方",
    "each": "each, ea, no, nr, piece, pcs, tree, trees, 株, 棵, 个, 盏, 套, 根, 座, 件",
    "site": "site, sites, item, lump sum, sum, stretch, 处, 项, 段",
}
_UNIT_BY_ALIAS = {
    normalise_header(word): unit for unit, words in _UNIT_ALIASES.items() for word in split_aliases(words)
}
_CHINESE_MULTIPLIERS = {"十": 10, "百": 100, "千": 1000, "万": 10_000}
_METRES_PER_UNIT = {"m": 1, "km": 1000}


class PriceUnit(NamedTuple):
    name: str
    multiplier: int
    """100 for a price per "100m2"."""


def parse_unit(text: str) -> PriceUnit | None:
    """Return the unit that `text` names, or None if it is unknown."""
    key = normalise_header(text)
    if key in _UNIT_BY_ALIAS:
        return PriceUnit(_UNIT_BY_ALIAS[key], 1)
    match = re.fullmatch(r"(10+|[十百千万])(.+)", key)
    if not match or match[2] not in _UNIT_BY_ALIAS:
        return None
    return PriceUnit(_UNIT_BY_ALIAS[match[2]], _CHINESE_MULTIPLIERS.get(match[1]) or int(match[1]))


def _create_unknown_unit_error(text: str) -> InputError:
    return InputError(
        Message(
            '"{unit}" is not a unit that Streetsafe knows. Use one of these: {units}.',
            unit=text,
            units=list(_UNIT_ALIASES),
        )
    )


def resolve_unit(row_text: str, price_text: str) -> tuple[str, float]:
    """Return the name of a row's unit ("" if it has none), and the number of these units that its price buys.

    `row_text` is the row's unit cell. `price_text` is the unit that the price or its header states, such as "100m2".
    Raise `InputError` if a unit is unknown, or if the two contradict each other.
    """
    row_unit, price_unit = parse_unit(row_text), parse_unit(price_text)
    if row_text and not row_unit:
        raise _create_unknown_unit_error(row_text)
    # A header such as "cost per unit" refers to the unit column. One with a number cannot.
    if price_text and not price_unit and (not row_unit or re.match(r"[\d十百千万]", price_text)):
        raise _create_unknown_unit_error(price_text)
    if not (row_unit and price_unit):
        return row_unit or price_unit or ("", 1)
    if row_unit.multiplier in (1, price_unit.multiplier):
        if row_unit.name == price_unit.name:
            return price_unit
        if {row_unit.name, price_unit.name} == _METRES_PER_UNIT.keys():
            metres = price_unit.multiplier * _METRES_PER_UNIT[price_unit.name]
            return row_unit.name, metres / _METRES_PER_UNIT[row_unit.name]
    raise InputError(
        Message(
            'the unit is "{unit}", but the price is per "{price_unit}". Correct one of them.',
            unit=row_text,
            price_unit=price_text,
        )
    )
