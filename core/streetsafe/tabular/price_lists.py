"""Reads a price list into rows of name, problem, unit and unit cost."""

import math
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from streetsafe.errors import NO_ANSWERS, AnswerRequiredError, Answers, InputError, UserQuestion
from streetsafe.i18n import Message
from streetsafe.tabular.cells import InputTable
from streetsafe.tabular.previews import TablePreview, build_preview
from streetsafe.tabular.price_columns import PRICE_LAYOUT, PRODUCT_TOLERANCE
from streetsafe.tabular.price_units import resolve_unit
from streetsafe.tabular.prices import parse_prices
from streetsafe.tabular.tables import SUMMARY_ROW_LABELS, read_sheets

SCALE_TOPIC = "scale"
"""The answer to this topic is the factor for the table's prices. It replaces the scale in their header."""
_TEXT_COLUMNS = ("problem", "street_types", "department", "action")


@dataclass(frozen=True)
class PriceList:
    rows: pd.DataFrame
    """`name`, `problem`, `street_types`, `department`, `action` and `unit` ("" if blank), `unit_cost` (in base units of
    the currency, for one `unit`), `per_metre`, `placeholder` (NaN without such a column), `location` (a `Message`) and
    `unit_error` (a `Message` if the row's unit is invalid, else None).
    """
    preview: TablePreview


def _parse_scale_answer(answers: Answers) -> float | None:
    if SCALE_TOPIC not in answers:
        return None
    scale = float(answers[SCALE_TOPIC])
    if not 0 < scale < math.inf:
        raise InputError(Message("The scale must be greater than 0, but it is {scale}.", scale=answers[SCALE_TOPIC]))
    return scale


def _resolve_units(prices: pd.DataFrame) -> pd.DataFrame:
    """Return `unit`, `divisor` and `unit_error` for each row of `prices`, a result of `parse_prices`."""

    def resolve_row(row_text: str, price_text: str) -> tuple[str, float, Message | None]:
        try:
            return *resolve_unit(row_text, price_text), None
        except InputError as error:
            return row_text, 1, error.message

    rows = list(map(resolve_row, prices["row_unit"], prices["price_unit"], strict=True))
    return pd.DataFrame(rows, prices.index, ["unit", "divisor", "unit_error"])


def _check_scale(table: InputTable, prices: pd.DataFrame, divisors: pd.Series, currency: str) -> None:
    """Raise `AnswerRequiredError` if the line totals differ from quantity times price by a constant power of ten."""
    # These two columns only confirm the prices, so their invalid cells are ignored.
    lenient_table = replace(table, row_errors={})
    totals = parse_prices(lenient_table, "total", pd.Series("", table.cells.index, "str"), currency)["price"]
    ratios = totals / (prices["price"] * lenient_table.parse_numbers("quantity"))
    exponents = np.log10(ratios[(ratios > 0) & (ratios < math.inf)])
    # The quantity may count single units while the price is for 100 of them.
    exponents = exponents[(exponents + np.log10(divisors[exponents.index])).abs() > PRODUCT_TOLERANCE]
    if 2 * len(exponents) <= ratios.count():
        return
    exponent = round(exponents.median())
    if not exponent or (exponents - exponent).abs().median() > PRODUCT_TOLERANCE:
        return
    row = exponents.index[0]
    text = Message(
        '{location}: the quantity times "{price}" does not give "{total}". One of them has another scale than the '
        "table states. What does {name} cost?",
        location=table.format_row_location(row),
        price=table.headers["unit_cost"],
        total=table.headers["total"],
        name=table.cells.at[row, "name"],
    )
    options = {
        f"{prices.at[row, 'scale'] * factor:.10g}": Message(
            "{cost:,.2f} (scale {scale:.10g})",
            cost=prices.at[row, "price"] * factor,
            scale=prices.at[row, "scale"] * factor,
        )
        for factor in (1, 10.0**exponent)
    }
    raise AnswerRequiredError(UserQuestion(SCALE_TOPIC, text, options))


def _parse_sheet(sheet: InputTable, currency: str, scale: float | None) -> tuple[pd.DataFrame, list[Message]]:
    """Return the `PriceList.rows` of `sheet`, and notes on the scales and units that were applied."""
    table = replace(sheet, cells=sheet.cells.reindex(columns=list(PRICE_LAYOUT.headers), fill_value="").astype("str"))
    table = table.filter_rows(~table.normalise_text("name").isin(SUMMARY_ROW_LABELS))
    source = "unit_cost" if "unit_cost" in sheet.headers else "total"
    prices = parse_prices(table, source, table.normalise_text("unit").fillna(""), currency, scale)
    units = _resolve_units(prices)
    unit_costs = prices["price"] / units["divisor"]
    header = sheet.headers[source]
    is_priced = unit_costs.notna()
    notes = [
        Message('The amounts in "{header}" were multiplied by {factor:,.10g}.', header=header, factor=factor)
        for factor in prices.loc[is_priced & (prices["scale"] != 1), "scale"].unique()
    ]
    notes += [
        Message("Prices for {count:,.10g} units were converted to prices for one.", count=divisor)
        for divisor in units.loc[is_priced & (units["divisor"] != 1), "divisor"].unique()
    ]
    if source == "total":
        quantities = table.parse_numbers("quantity")
        unit_costs = (unit_costs / quantities.where(quantities > 0)).round(4)
        notes.append(Message('Each unit cost is "{header}" divided by the quantity.', header=header))
    elif scale is None and {"total", "quantity"} <= sheet.headers.keys():
        _check_scale(table, prices, units["divisor"], currency)
    rows = table.cells[["name", "quantity", "total"]].assign(
        **{column: table.cells[column].where(table.normalise_text(column).notna(), "") for column in _TEXT_COLUMNS},
        unit=units["unit"],
        unit_cost=unit_costs,
        per_metre=table.parse_numbers("per_metre"),
        placeholder=table.normalise_text("placeholder").fillna("") if "placeholder" in sheet.headers else math.nan,
        location=list(map(table.format_row_location, table.cells.index)),
        unit_error=units["unit_error"],
    )
    return rows, notes


def read_price_list(path: Path, currency: str, encoding: str | None = None, answers: Answers = NO_ANSWERS) -> PriceList:
    """Return the price list at `path`, whose prices must be in `currency`. May raise `AnswerRequiredError`."""
    sheets = read_sheets(path, PRICE_LAYOUT, encoding, answers)
    parsed_sheets = [_parse_sheet(sheet, currency, _parse_scale_answer(answers)) for sheet in sheets]
    rows = pd.concat([sheet_rows for sheet_rows, _ in parsed_sheets], ignore_index=True)
    notes = [note for _, sheet_notes in parsed_sheets for note in sheet_notes]
    return PriceList(rows, build_preview(sheets, rows.dropna(subset="unit_cost"), notes))
