"""Price parsing with currency, scale and unit: "1,200", "¥85.50", "300元/米", or 1.2 under the header 万元."""

import re
from dataclasses import replace

import pandas as pd

from streetsafe.errors import InputError
from streetsafe.i18n import Message, gettext_noop
from streetsafe.tabular.cells import InputTable
from streetsafe.tabular.headers import fold_text
from streetsafe.tabular.price_units import parse_unit

_CURRENCY_PATTERNS = {
    "¥": "¥|rmb|cny|yuan|人民币|元",
    "$": r"us\$|usd|\$",
    "€": "€|euros?|eur",
    "£": "£|gbp",
}
_SCALE_FACTORS = {
    "亿": 1e8,
    "千万": 1e7,
    "百万": 1e6,
    "十万": 1e5,
    "万": 1e4,
    "萬": 1e4,
    "千": 1e3,
    "百": 1e2,
    "thousand": 1e3,
    "k": 1e3,
    "million": 1e6,
    "mn": 1e6,
    "m": 1e6,
}
_SCALE_PATTERN = (
    "亿|[千百十]万|万|萬|千(?![米克瓦伏])|百(?=元)|thousand|million|"
    r"(?:(?<![a-z])|(?<=rmb|cny|usd|eur|gbp))(?:k|mn)(?:(?![a-z])|(?=rmb|cny|usd|eur|gbp))|(?<=[¥$€£])m\b"
)
_NUMERIC_SCALE_PATTERN = (
    rf"(?<![\d.,])(?:10\^?(?P<exponent>[3-6])|(?P<digits>1(?:,?0)+|000(?:[,']?000)?)'?s?)"
    rf"(?=\s*(?:{_SCALE_PATTERN}|{'|'.join(_CURRENCY_PATTERNS.values())}|[)\]]|$))"
)
"""Matches a scale in a header, such as "'000", "10,000 yuan" or "10⁴", which NFKC normalises to "104"."""
_PREAMBLE_SCALE_PATTERN = (
    rf"(?:单位|\bin|\bunits?)\W*(?:人民币|rmb|cny|usd)?\W*((?:1(?:,?0)+\s*)?(?:{_SCALE_PATTERN})|10,?000+|000)|"
    rf"[(]({_SCALE_PATTERN})元?[)]|[¥$€£'’](000)s?\b"
)
"""Matches an explicit scale declaration, but not a title such as "1.5万元以下项目"."""
_PREAMBLE_UNIT_PATTERN = r"单位\W*\w*元/([^\s)]+)"


def _get_currency_pattern(currency: str) -> str:
    """Return a regular expression that matches the symbols and names of `currency`."""
    matching_patterns = (
        pattern for pattern in _CURRENCY_PATTERNS.values() if re.fullmatch(pattern, fold_text(currency))
    )
    return next(matching_patterns, re.escape(fold_text(currency)))


def _require_currency(table: InputTable, text: str, currency: str) -> None:
    remaining_text = re.sub(_get_currency_pattern(currency), "", text)
    for symbol, pattern in _CURRENCY_PATTERNS.items():
        if re.search(pattern, remaining_text):
            raise InputError(
                Message(
                    "The costs in {name} are in {sign}, but the study's currency is {currency}. Change the study's "
                    "currency first, or convert the costs.",
                    name=table.name,
                    sign=symbol,
                    currency=currency,
                )
            )


def _parse_scale(text: str) -> float | None:
    """Return the scale factor in `text`, such as 10,000 for 万元 and 1 for 元, or None if it has none."""
    scale_match = re.search(_SCALE_PATTERN, text)
    return _SCALE_FACTORS[scale_match[0]] if scale_match else 1 if "元" in text else None


def _parse_header_scale(text: str) -> float | None:
    """Return `_parse_scale` of the header `text`, times any scale that it gives in digits."""
    match = re.search(_NUMERIC_SCALE_PATTERN, text)
    if not match:
        return _parse_scale(text)
    return 10.0 ** int(match["exponent"] or match["digits"].count("0")) * (_parse_scale(text) or 1)


def _parse_preamble_scale(table: InputTable) -> float | None:
    match = re.search(_PREAMBLE_SCALE_PATTERN, fold_text(table.preamble))
    return _parse_header_scale(next(filter(None, match.groups()))) if match else None


def _split_amount_and_unit(text: str) -> tuple[str, str]:
    """Split `text` at a slash or "per" into the amount and the unit."""
    amount, *unit_parts = re.split(r"/(?![万萬千]?元)|\bper\b|每", text, maxsplit=1)
    return amount, "".join(unit_parts).strip(" )]】")


def _split_header(table: InputTable, column: str) -> tuple[str, str]:
    """Return the text that can state the currency and scale of `column`, and the unit that its prices are for."""
    header = fold_text(table.headers[column])
    for bracket in re.finditer(r"\(([^()¥$€£]+)\)", header):
        if parse_unit(bracket[1]):
            return header.replace(bracket[0], ""), bracket[1]
    amount, unit_and_rest = _split_amount_and_unit(header)
    unit, rest = re.findall(r"(?s)^(.*?)((?:[()\[\]]|单价|造价|, ).*)?$", unit_and_rest)[0]
    preamble_match = re.search(_PREAMBLE_UNIT_PATTERN, fold_text(table.preamble))
    return f"{amount} {rest}".strip(), unit.strip() or (preamble_match[1] if preamble_match else "")


def parse_prices(
    table: InputTable, column: str, units: pd.Series, currency: str, scale: float | None = None
) -> pd.DataFrame:
    """Return `price` (in base units of `currency`, or NaN), `scale`, `row_unit` and `price_unit` for `column`.

    `units` is the normalised text of the table's unit column, where a value such as "万元/km" also sets the scale.
    `price_unit` is the unit that the cell or its header states, or "". `scale` applies to cells that state none.
    """
    header_amount, header_unit = _split_header(table, column)
    cells = pd.DataFrame(
        map(_split_amount_and_unit, table.normalise_text(column).fillna("")),
        table.cells.index,
        ["money", "unit"],
        "str",
    )
    unit_cells = pd.DataFrame(map(_split_amount_and_unit, units), table.cells.index, ["money", "unit"], "str")
    unit_amounts = unit_cells["money"].where(unit_cells["unit"] != "", "")
    _require_currency(table, " ".join([header_amount, *cells["money"], *unit_amounts]), currency)
    default_scale = _parse_header_scale(header_amount) or _parse_preamble_scale(table) or 1
    scales = [
        _parse_scale(cell_amount) or scale or _parse_scale(unit_amount) or default_scale
        for cell_amount, unit_amount in zip(cells["money"], unit_amounts, strict=True)
    ]

    digits = (
        cells["money"]
        .str.replace(re.compile(f"{_SCALE_PATTERN}|{_get_currency_pattern(currency)}"), "", regex=True)
        .str.strip()
        .replace("()", "")
    )
    digits_table = table.assign_column(column, digits)
    decimal_separator = digits_table.decimal_separator or digits_table.infer_decimal_separator()
    if decimal_separator is None:
        # Prices never have three decimals, so a comma there is a thousands separator. In some locales a point is too.
        is_ambiguous = digits.str.fullmatch(r"[1-9]\d{0,2}\.\d{3}") & (pd.Series(scales, digits.index) == 1)
        table.reject_invalid_rows(
            is_ambiguous,
            column,
            gettext_noop(
                'the point in "{cell}" could be a thousands separator or a decimal mark. Write the cost with two '
                "decimals, or with none."
            ),
        )
    prices = (replace(digits_table, decimal_separator=decimal_separator or ".").parse_numbers(column) * scales).round(4)
    declared_units = unit_cells["unit"].where(unit_cells["unit"] != "", unit_cells["money"].str.strip())
    price_units = cells["unit"].replace("", header_unit)
    return pd.DataFrame({"price": prices, "scale": scales, "row_unit": declared_units, "price_unit": price_units})


def parse_amount(text: str, currency: str) -> float:
    """Parse one amount in `currency`, such as "¥1,200,000" or "120万". Return NaN if `text` is invalid."""
    table = InputTable("", pd.DataFrame({"amount": [text.strip()]}, dtype="str"), headers={"amount": ""})
    try:
        return float(parse_prices(table, "amount", pd.Series([""], dtype="str"), currency)["price"].iloc[0])
    except InputError:
        return float("nan")
