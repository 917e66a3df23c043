"""Detects and reads the name field and the weight field in the attribute table of a GIS layer."""

import re
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from streetsafe.errors import InputError
from streetsafe.i18n import Message, gettext_noop
from streetsafe.tabular.cells import InputTable
from streetsafe.tabular.headers import normalise_header

NO_FIELD = "none"
"""Sentinel field name for features without names, or with equal weights."""
_NAME_HEADERS = (
    "name", "名称", "路名", "道路名称", "roadname", "streetname", "街道", "street", "road", "district", "title",
)  # fmt: skip
_NAME_PATTERN = re.compile("name|名|nombre|^nom(e|$)|naam|nazwa|bezeichnung|strasse|label|название|이름|명$|^[a-z]*mc$")
_WEIGHT_HEADERS = (
    "weight", "weights", "population", "pop", "人口", "权重", "權重", "人口数", "人口數", "总人口", "總人口",
    "人口总数", "常住人口", "totalpopulation", "totalpop", "totpop", "poptotal",
)  # fmt: skip
_WEIGHT_PATTERN = re.compile(
    "^pop|pop$|population|weight|人口|人数|人數|权重|客流|学生数|residents|inhabitants|students|pupils|enrol|riders|"
    "passengers|einwohner|bevölkerung|población|poblacion|população|habitant|население|인구"
)
_SUBTOTAL_OR_RATE_PATTERN = re.compile("dens|dichte|rate|ratio|share|percent|pct|male|密度|率|比|男|女")
_NON_QUANTITY_PATTERN = re.compile(
    "^(o|f|g|object|osm|poi|uu)?id\\d*$|code$|^no$|^index$|^unnamed|^shape|^(point)?[xyz]$|^(lat|lon|lng)|"
    "编号|序号|编码|代码|电话|邮编|phone|^tel$|^zip$"
)
_SAMPLE_SIZE = 200


@dataclass(frozen=True)
class VectorLayer:
    """The geometries and the attribute table of a GIS layer."""

    shapes: pd.Series
    """In WGS 84, with the index of `table`."""
    table: InputTable
    """The attribute table, with the original field names as columns."""
    notes: tuple[Message, ...] = ()
    """What was repaired, or for a table, which columns gave the positions."""


def _list_non_empty_fields(table: InputTable) -> list[str]:
    return [field for field in table.cells if (table.cells[field] != "").any()]


def _find_exact_match(fields: list[str], aliases: tuple[str, ...]) -> str | None:
    return next((field for alias in aliases for field in fields if normalise_header(field) == alias), None)


def _is_numeric_field(table: InputTable, field: str) -> bool:
    cells = table.cells[field]
    return bool(cells[cells != ""].head(_SAMPLE_SIZE).str.fullmatch(r"[-\d.,' ]+").mean() > 0.5)


def detect_name_field(table: InputTable) -> str:
    """Return the field that most likely contains feature names, or `NO_FIELD`.

    Among several candidates, such as province and district names, the one with the most distinct values wins.
    """
    fields = _list_non_empty_fields(table)
    candidates = [
        field
        for field in fields
        if _NAME_PATTERN.search(normalise_header(field)) and not _is_numeric_field(table, field)
    ]
    return _find_exact_match(fields, _NAME_HEADERS) or max(
        candidates, key=lambda field: table.cells[field].nunique(), default=NO_FIELD
    )


def detect_weight_field(table: InputTable) -> str | None:
    """Return the weight field, `NO_FIELD` if there is no candidate, or None if the choice is ambiguous."""
    fields = _list_non_empty_fields(table)
    exact_match = _find_exact_match(fields, _WEIGHT_HEADERS)
    if exact_match:
        return exact_match
    keys = {field: normalise_header(field) for field in fields if _is_numeric_field(table, field)}
    quantities = {field: key for field, key in keys.items() if not _NON_QUANTITY_PATTERN.search(key)}
    candidates = [
        field
        for field, key in quantities.items()
        if _WEIGHT_PATTERN.search(key) and not _SUBTOTAL_OR_RATE_PATTERN.search(key)
    ]
    if len(candidates) == 1:
        return candidates[0]
    return None if quantities else NO_FIELD


def align_fields(tables: list[InputTable]) -> list[InputTable]:
    """Rename fields so that all `tables` (a file's layers or sheets) share one name field and one weight field."""
    for detect_field in (detect_name_field, detect_weight_field) if len(tables) > 1 else ():
        detected_fields = [detect_field(table) or NO_FIELD for table in tables]
        common_field = next((field for field in detected_fields if field != NO_FIELD), NO_FIELD)
        tables = [
            table
            if common_field in table.cells
            else replace(table, cells=table.cells.rename(columns={field: common_field}))
            for table, field in zip(tables, detected_fields, strict=True)
        ]
    return tables


def resolve_field(table: InputTable, requested_field: str) -> str:
    """Return the field, or `NO_FIELD`, that matches `requested_field` case-insensitively, or raise `InputError`."""
    fields = [*table.cells, NO_FIELD]
    matched_field = (
        requested_field
        if requested_field in fields
        else next((field for field in fields if field.lower() == requested_field.lower()), None)
    )
    if matched_field is None:
        raise InputError(
            Message(
                '{file} has no field "{field}". Choose one of these: {fields}.',
                file=table.name,
                field=requested_field,
                fields=", ".join(fields),
            )
        )
    return matched_field


def format_field_previews(table: InputTable) -> dict[str, str]:
    """Map each non-empty field to a label with its first values, such as "ROADNAME (Xingfu Road, …)"."""
    first_values = {
        field: table.cells[field].replace("", np.nan).dropna().head(2).str[:20]
        for field in _list_non_empty_fields(table)
    }
    return {field: f"{field} ({', '.join(values)}, …)" for field, values in first_values.items()}


def read_names(table: InputTable, field: str) -> pd.Series:
    """Return each feature's name, or NaN."""
    return pd.Series(np.nan, table.cells.index, "str") if field == NO_FIELD else table.cells[field].replace("", np.nan)


def read_weights(table: InputTable, field: str) -> pd.Series:
    """Return each feature's weight. An empty cell counts as 0."""
    if field == NO_FIELD:
        return pd.Series(1.0, table.cells.index)
    weights = table.parse_numbers(field)
    table.reject_invalid_rows(
        weights < 0, field, gettext_noop("the weight {cell} is negative. Every weight must be 0 or more.")
    )
    return weights.fillna(0)
