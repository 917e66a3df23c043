"""The layout of a price list. Tells the unit cost from a line total by its header and by arithmetic."""

import math
import re
from itertools import combinations

import numpy as np

from streetsafe.arrays import FloatArray
from streetsafe.tabular.column_mapping import TableLayout
from streetsafe.tabular.header_rows import SourceColumn
from streetsafe.tabular.headers import fold_text, normalise_header, split_aliases

MAX_PRICE_ROWS = 10_000
PRODUCT_TOLERANCE = 0.02
"""Tolerance, as a base-10 logarithm, within which a rounded line total equals quantity times unit cost."""
_NAME_HEADERS = split_aliases(
    "name of the measure, measure, 措施名称, 措施, 整治措施, 改造措施, 项目名称, 工程名称, 工程内容, "
    "工程或费用名称, 工程和费用名称, name, item, work, description, 名称, 项目"
)
_RATE_HEADERS = "unit cost, unit price, unit rate, 综合单价, 单价, 單價, 单位造价, 单位成本, 参考单价, rate"
_AMBIGUOUS_HEADERS = "price, cost, 价格, 造价"
"""Headers of either a unit cost or a line total."""
_TOTAL_HEADERS = "line total, total cost, total price, 合价, 总价, 总造价, 总投资, total, 合计, amount, 金额, 投资"
_QUANTITY_HEADERS = split_aliases("quantity, qty, 工程量, 工程数量, 数量, 數量, 规模")
_RATE_PATTERN = re.compile(
    r"单价|單價|基价|单方造价|单位(?:造价|成本|价值)|(?:造价|估算|经济)指标|unit\W*(?:cost|price)|\brate\b|"
    r"(?:cost|price|[元¥$€£])\s*(?:/(?![万萬千]?元)|per\b)"
)
_COMPONENT_PATTERN = re.compile(
    r"人工|材料|主材|机械|管理费|利润|其中|labou?r|material|plant\b|equipment|overhead|profit|"
    r"(?:tax|vat|exchange|discount) rate"
)
"""Matches the header of a part of a unit cost, or of a rate that is no price."""


def _expand_money_aliases(text: str) -> list[str]:
    return [word + money for word in split_aliases(text) for money in ("", "元", "万元", "rmb", "cny")]


def _has_alias(column: SourceColumn, aliases: list[str] | tuple[str, ...]) -> bool:
    return not set(map(normalise_header, aliases)).isdisjoint(column.keys)


def _parse_positive_number(text: str) -> float:
    match = re.fullmatch(r"\W*(\d+(?:\.\d+)?)[万元]*", text.replace(",", ""))
    return (float(match[1]) or math.nan) if match else math.nan


def _parse_numeric_columns(columns: list[SourceColumn]) -> dict[SourceColumn, FloatArray]:
    """Return the logarithms of the values in each of `columns` that holds numbers, except row numbers."""
    logarithms = {}
    for column in columns:
        numbers = np.array([_parse_positive_number(value) for value in column.values], float)
        present_numbers = numbers[~np.isnan(numbers)]
        if not np.array_equal(present_numbers, np.arange(len(present_numbers)) + 1):
            logarithms[column] = np.log10(numbers)
    return logarithms


def _is_product(product: FloatArray, first: FloatArray, second: FloatArray) -> bool:
    """Return whether most of `product` is `first` times `second`, apart from a power of ten. All are logarithms."""
    exponents = product - first - second
    has_values = ~np.isnan(exponents)
    # A factor that is always a power of ten would make any two equal columns look like a product.
    if any(np.allclose(factor[has_values], factor[has_values].round()) for factor in (first, second)):
        return False
    errors = exponents[has_values] - np.median(exponents[has_values]).round()
    return bool(np.mean(np.abs(errors) < PRODUCT_TOLERANCE) > 0.75)


def _find_rate_columns(matches: list[SourceColumn], columns: list[SourceColumn]) -> list[SourceColumn]:
    """Return the columns whose header says that they hold a whole unit cost."""
    known_columns = [column for column in matches if _has_alias(column, _expand_money_aliases(_RATE_HEADERS))]
    known_parents = {column.parts[0] for column in known_columns if len(column.parts) > 1}
    return known_columns + [
        column
        for column in columns
        if column not in known_columns
        and _RATE_PATTERN.search(fold_text(column.label))
        and not _COMPONENT_PATTERN.search(fold_text(column.label))
        and column.parts[0] not in known_parents
        and column.has_mostly(r"^\W*\d")
    ]


def _find_unit_cost_columns(matches: list[SourceColumn], columns: list[SourceColumn]) -> list[SourceColumn | None]:
    """A `ColumnFinder` for the unit cost. None stands for the line total divided by the quantity."""
    if rate_columns := _find_rate_columns(matches, columns):
        return list(rate_columns)
    logarithms = _parse_numeric_columns(columns)
    quantity = next((column for column in logarithms if _has_alias(column, _QUANTITY_HEADERS)), None)
    totals = [column for column in logarithms if _has_alias(column, _expand_money_aliases(_TOTAL_HEADERS))]
    for product in [*totals, *(column for column in matches if column in logarithms)]:
        for factors in combinations([column for column in logarithms if column != product], 2):
            is_relevant = quantity in factors or (quantity is None and product in matches)
            if is_relevant and _is_product(logarithms[product], *(logarithms[factor] for factor in factors)):
                return [factor for factor in factors if factor != quantity]
    if matches and quantity and np.nanmax(np.abs(logarithms[quantity])) > 0:
        return [*matches, None]
    return list(matches)


def _find_name_columns(matches: list[SourceColumn], _columns: list[SourceColumn]) -> list[SourceColumn]:
    """A `ColumnFinder` for the name. In a bill of quantities, "Item" holds a number and "Description" the name."""
    named_columns = [column for column in matches if not column.has_mostly(r"^[a-z]?[\d.-]*$")] or matches
    matches_by_alias = ([column for column in named_columns if _has_alias(column, [alias])] for alias in _NAME_HEADERS)
    return next(filter(None, matches_by_alias), [])


PRICE_LAYOUT = TableLayout(
    {
        "name": _NAME_HEADERS,
        "problem": split_aliases("problem, condition, mends, 问题, 对应问题, 针对问题, 解决的问题, 问题类型, 状况"),
        "street_types": split_aliases("street types, street type, 街道类型, 道路类型, 适用道路, 适用街道, 道路等级"),
        "department": split_aliases("lead department, department, 牵头部门, 牵头单位, 责任单位, 责任部门"),
        "action": split_aliases("kind of action, 措施类别, 实施方式"),
        "unit": split_aliases("unit, units, uom, 单位, 计量单位, 單位"),
        "per_metre": split_aliases("quantity per metre, quantity per meter, per metre, 每米工程量, 每米数量, 每米用量"),
        "placeholder": split_aliases("source of the cost, placeholder, 单价来源"),
        "unit_cost": _expand_money_aliases(f"{_RATE_HEADERS}, {_AMBIGUOUS_HEADERS}"),
        "quantity": _QUANTITY_HEADERS,
        "total": _expand_money_aliases(f"{_TOTAL_HEADERS}, {_AMBIGUOUS_HEADERS}"),
    },
    ["name", ("unit_cost", "total"), ("unit_cost", "quantity")],
    finders={"name": _find_name_columns, "unit_cost": _find_unit_cost_columns},
    max_rows=MAX_PRICE_ROWS,
)
