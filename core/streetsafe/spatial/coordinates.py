"""Parses a table's coordinate columns (decimal degrees, sexagesimal, WKT or projected) into WGS 84."""

from collections.abc import Collection, Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from streetsafe.errors import AnswerRequiredError, Answers, InputError, UserQuestion, require_one_of
from streetsafe.i18n import Message, gettext_noop
from streetsafe.spatial.datums import DATUMS, convert_to_wgs84
from streetsafe.spatial.reference_systems import CoordinateSystem
from streetsafe.tabular.cells import InputTable
from streetsafe.tabular.column_mapping import ColumnFinder, TableLayout
from streetsafe.tabular.header_rows import SourceColumn
from streetsafe.tabular.headers import HeaderAliases, RequiredColumns, detect_datum, normalise_header, split_aliases

_X_HEADERS = split_aliases("x, x坐标, 坐标x, x coord, coord x, x coordinate")
_Y_HEADERS = split_aliases("y, y坐标, 坐标y, y coord, coord y, y coordinate")
_LAT_FIRST_HEADERS = split_aliases("gps position, gps coordinates, lat lon, lat lng, lat long, latitude longitude")
_LON_FIRST_HEADERS = split_aliases("lon lat, lng lat, long lat, longitude latitude, 经纬度")
COORDINATE_HEADERS = {
    "lat": (
        *split_aliases(
            "lat, latitude, 纬度, gps latitude, 緯度, 北纬, 纬度坐标, gps lat, gps纬度, lat dd, "
            "decimal latitude, latitud, latitudine, breitengrad, breite, широта, 위도, computed lat, northing, "
            "北坐标, 纵坐标, hochwert, point y"
        ),
        *_Y_HEADERS,
    ),
    "lon": (
        *split_aliases(
            "lon, lng, long, longitude, 经度, gps longitude, 經度, 経度, 东经, 经度坐标, gps lon, gps lng, "
            "gps经度, lon dd, decimal longitude, longitud, longitudine, längengrad, länge, долгота, 경도, "
            "computed lon, easting, 东坐标, 横坐标, rechtswert, point x"
        ),
        *_X_HEADERS,
    ),
    "lat side": split_aliases(
        "gps latitude ref, latitude ref, lat ref, lat hemisphere, lat dir, n/s, 南北纬, 纬度方向"
    ),
    "lon side": split_aliases(
        "gps longitude ref, longitude ref, lon ref, lng ref, lon hemisphere, lon dir, e/w, 东西经, 经度方向"
    ),
    "coordinates": (*_LAT_FIRST_HEADERS, *_LON_FIRST_HEADERS, "wkt", "geometry"),
    "datum": split_aliases("datum, coordinate system, coord type, crs, 坐标系, 坐标系统, 坐标类型"),
}
ORDER_TOPIC = "order"
"""The question whose answer, "lat-lon" or "lon-lat", is the order of the coordinates in a combined column."""
_PAIR_VALUE_PATTERN = r"(?:^|[(\[])\s*(?:-?\d{1,3}\.\d{3,}\s*[,; ]\s*-?\d{1,3}\.\d{3,}|0?\s*,\s*0?)\s*(?:$|[)\]])"
_NUMBER_PATTERN = r"\d+(?:[.,]\d+)?"
_SEXAGESIMAL_PATTERN = (
    rf"^(?P<before>[nsew+-]|[北南]纬|[东西]经)?\s*(?P<degrees>{_NUMBER_PATTERN})(?:\s*(?:[°o度:]|deg|d|\s)\s*"
    rf"(?:(?P<minutes>{_NUMBER_PATTERN})\s*(?:['′’分:]|min|m)?\s*(?:(?P<seconds>{_NUMBER_PATTERN})\s*(?:[\"'′”秒]+|sec)?)?)?)?"
    r"\s*(?P<after>[nsew]|north|south|east|west)?$"
)
_HEMISPHERE_SIGNS = {
    "lat": dict.fromkeys(["n", "north", "北", "北纬"], 1) | dict.fromkeys(["s", "south", "南", "南纬"], -1),
    "lon": dict.fromkeys(["e", "east", "东", "东经"], 1) | dict.fromkeys(["w", "west", "西", "西经"], -1),
}
_WRONG_HEMISPHERE_MESSAGE = gettext_noop(
    'the compass direction in "{cell}" does not match this column. Are latitude and longitude swapped?'
)


def _find_coordinate_columns(matches: list[SourceColumn], columns: list[SourceColumn]) -> list[SourceColumn]:
    """A `ColumnFinder` for the combined column: its header is known, or its values are pairs of coordinates."""
    return matches or [column for column in columns if column.has_mostly(_PAIR_VALUE_PATTERN)]


def build_coordinate_layout(
    headers: HeaderAliases,
    datum: str,
    required: RequiredColumns = (),
    finders: Mapping[str, ColumnFinder] | None = None,
    alternatives: Mapping[str, Collection[str]] | None = None,
) -> TableLayout:
    """Return the layout of a table of positions in `datum`. The other arguments describe its further columns."""
    return TableLayout(
        {**headers, **COORDINATE_HEADERS},
        [*required, ("lat", "coordinates"), ("lon", "coordinates")],
        datum,
        finders={"coordinates": _find_coordinate_columns, **(finders or {})},
        alternatives={"coordinates": ("lat", "lon"), **(alternatives or {})},
        fallbacks=["coordinates"],
    )


def _is_latitude_first(table: InputTable, pairs: pd.DataFrame, answers: Answers) -> bool:
    """Return whether the latitude is the first of the two columns of `pairs`. May raise `AnswerRequiredError`."""
    options = {"lat-lon": Message("Latitude first"), "lon-lat": Message("Longitude first")}
    if ORDER_TOPIC in answers:
        require_one_of(answers[ORDER_TOPIC], options)
        return answers[ORDER_TOPIC] == "lat-lon"
    is_longitude = [
        pd.to_numeric(text, errors="coerce").abs().between(90, 180, "right") | text.str.contains(r"^[ew]|[ew]$|经")
        for text in (pairs[0], pairs[1])
    ]
    first_count, second_count = (int(flags.sum()) for flags in is_longitude)
    if 2 * max(first_count, second_count) > pairs[0].str.contains("[1-9]").sum():
        return second_count > first_count
    header = normalise_header(table.headers["coordinates"])
    if header in map(normalise_header, _LAT_FIRST_HEADERS):
        return True
    is_wkt = table.cells["coordinates"].str.contains(r"(?i)^point").any()
    if is_wkt or header in map(normalise_header, _LON_FIRST_HEADERS):
        return False
    text = Message(
        'It is not clear whether the latitude or the longitude comes first in the column "{header}" of {name}, as '
        'in "{cell}".',
        header=table.headers["coordinates"],
        name=table.name,
        cell=", ".join(pairs.loc[(pairs[0] != "").idxmax()]),
    )
    raise AnswerRequiredError(UserQuestion(ORDER_TOPIC, text, options))


def split_coordinate_column(table: InputTable, answers: Answers) -> InputTable:
    """Return `table` with `lat` and `lon` columns, splitting a combined coordinate column if necessary."""
    has_both_axes = "lat" in table.cells and "lon" in table.cells
    unused_columns = ("coordinates",) if has_both_axes else ("lat", "lon")
    headers = {column: header for column, header in table.headers.items() if column not in unused_columns}
    if has_both_axes:
        return replace(table, headers=headers)
    # Socrata's open data portals write an address before the bracketed coordinates.
    text = table.normalise_text("coordinates").str.replace(r"(?s)^.*\(|^point\s*z?|[()\[\]]", "", regex=True)
    text = text.str.strip().mask(lambda values: values.str.fullmatch(r"[\s,;]*", na=False))
    pairs = text.str.extract(r"^([^,;]+)[,;]([^,;]+)(?:[,;][^,;]+)?$").fillna(
        text.str.extract(r"^(\S+) +(\S+)(?: \S+)?$")
    )
    table.reject_invalid_rows(
        text.notna() & pairs[0].isna(),
        "coordinates",
        gettext_noop('"{cell}" is not a position. Put latitude and longitude in columns of their own.'),
    )
    pairs = pairs.fillna("").apply(lambda values: values.str.strip())
    lat_index = 0 if _is_latitude_first(table, pairs, answers) else 1
    cells = table.cells.assign(lat=pairs[lat_index], lon=pairs[1 - lat_index])
    return replace(table, cells=cells, headers=headers)


def _parse_sexagesimal(table: InputTable, axis: str) -> pd.Series:
    """Parse angles such as 30°59'24"N, 30 deg 59' 24" N or 30,59.4N into degrees, else parse plain numbers."""
    text = table.normalise_text(axis).str.replace(r"^(\d+),(\d+\.\d+)([nsew])$", r"\1 \2\3", regex=True)
    components = text.str.replace(r"^(\d+),(\d+),([\d.]+)([nsew])$", r"\1 \2 \3\4", regex=True).str.extract(
        _SEXAGESIMAL_PATTERN
    )
    degrees, minutes, seconds = (
        components[unit].str.replace(",", ".").astype(float) for unit in ("degrees", "minutes", "seconds")
    )
    # Projected coordinates may use spaces as thousands separators.
    degrees = degrees.mask(text.str.fullmatch(r"\d+(?: \d{3})+(?:[.,]\d+)?", na=False))
    table.reject_invalid_rows(
        degrees.notna() & ((minutes >= 60) | (seconds >= 60)),
        axis,
        gettext_noop('the minutes or seconds in "{cell}" are 60 or more. Both must be less than 60.'),
    )
    hemisphere = components["before"].fillna("") + components["after"].fillna("").str[:1]
    table.reject_invalid_rows(
        hemisphere.str.contains("[ew经]" if axis == "lat" else "[ns纬]"), axis, _WRONG_HEMISPHERE_MESSAGE
    )
    magnitudes = degrees + minutes.fillna(0) / 60 + seconds.fillna(0) / 3600
    angles = magnitudes * np.where(hemisphere.str.contains("[sw南西-]"), -1, 1)
    return angles.fillna(table.filter_rows(angles.isna()).parse_numbers(axis))


def _parse_degrees(table: InputTable, axis: str) -> pd.Series:
    """Return signed degrees for `axis` ("lat" or "lon"). The hemisphere may be in a separate column."""
    is_decimal = table.cells[axis].str.fullmatch(r"-?\d+(?:\.\d+)?")
    degrees = table.cells[axis].where(is_decimal).astype(float)
    if not is_decimal.all():
        degrees = degrees.fillna(_parse_sexagesimal(table.filter_rows(~is_decimal), axis))
    column = f"{axis} side"
    if column not in table.cells:
        return degrees
    hemispheres = table.normalise_text(column).mask(lambda values: values.str.startswith("unknown", na=False))
    signs = hemispheres.map(_HEMISPHERE_SIGNS[axis]).astype(float)
    table.reject_invalid_rows(degrees.notna() & hemispheres.notna() & signs.isna(), column, _WRONG_HEMISPHERE_MESSAGE)
    table.reject_invalid_rows(
        (degrees < 0) & (signs > 0),
        column,
        gettext_noop('the direction "{cell}" contradicts the sign of the coordinate. Correct one of them.'),
    )
    return degrees.mask(signs < 0, -degrees.abs())


def validate_datum(sheet: InputTable, datum: str) -> None:
    """Raise `InputError` if the headers or datum column of `sheet` declare a datum other than `datum`."""
    texts = [sheet.headers[column] for column in ("lat", "lon", "coordinates") if column in sheet.headers]
    if "datum" in sheet.cells:
        texts += sheet.cells["datum"].drop_duplicates().head(20).tolist()
    # A projected CRS such as UTM is itself based on WGS 84.
    allowed_datums = (None, datum if datum in DATUMS else "wgs84")
    for text in texts:
        declared_datum = detect_datum(text)
        if declared_datum and declared_datum not in allowed_datums:
            raise InputError(
                Message(
                    '{table} says "{text}", so its coordinate system (datum) is {stated}, not {chosen}. Choose {code} '
                    "as the datum, or correct the table.",
                    table=sheet.name,
                    text=text[:80],
                    stated=Message(DATUMS[declared_datum]),
                    chosen=Message(DATUMS[datum]) if datum in DATUMS else datum,
                    code=declared_datum,
                )
            )


def _convert_geographic(table: InputTable, x: pd.Series, y: pd.Series, datum: str) -> pd.DataFrame:
    table.reject_invalid_rows(
        y.abs() > 360,
        "lat",
        gettext_noop(
            "{cell} is not a value in degrees. If the table is in metres, enter its coordinate system (datum), "
            "such as EPSG:32648."
        ),
    )
    table.reject_invalid_rows(
        y.abs() > 90, "lat", gettext_noop("latitude {cell} is out of range. Are latitude and longitude swapped?")
    )
    table.reject_invalid_rows(
        x.abs() > 180, "lon", gettext_noop("longitude {cell} is out of range. It must be between -180 and 180.")
    )
    lon, lat = convert_to_wgs84(x.to_numpy(), y.to_numpy(), datum)
    return pd.DataFrame({"lat": lat, "lon": lon}, x.index)


def _convert_from_crs(table: InputTable, x: pd.Series, y: pd.Series, crs: CoordinateSystem) -> pd.DataFrame:
    """Return `lat` and `lon` in WGS 84 for coordinates in `crs`.

    X is the easting in GIS software but the northing in surveying, so ambiguous axes raise `InputError`.
    """
    in_bounds = pd.Series(crs.covers_native_points(x.to_numpy(), y.to_numpy()), x.index)
    in_bounds_if_swapped = pd.Series(crs.covers_native_points(y.to_numpy(), x.to_numpy()), x.index)
    table.reject_invalid_rows(
        ~in_bounds & in_bounds_if_swapped,
        "lon",
        gettext_noop(
            "{cell} can only be a northing. Are X and Y swapped, as in surveyors' tables? Rename this column "
            '"northing", and the other one "easting".'
        ),
    )
    table.reject_invalid_rows(
        ~in_bounds,
        "lat",
        gettext_noop(
            "{cell} is outside the range of the chosen coordinate system (datum). Check that you chose the right one."
        ),
    )
    has_x_header = normalise_header(table.headers.get("lon", "")) in map(normalise_header, _X_HEADERS)
    if crs.x_is_north and has_x_header and len(x) and in_bounds_if_swapped.all():
        raise InputError(
            Message(
                "In this coordinate system, the column X of {table} could point north or east, so X and Y could be "
                'swapped. Rename the columns "easting" and "northing".',
                table=table.name,
            )
        )
    lon, lat = crs.convert_to_wgs84(x.to_numpy(), y.to_numpy())
    return pd.DataFrame({"lat": lat, "lon": lon}, x.index)


def parse_positions(table: InputTable, datum: str) -> pd.DataFrame:
    """Return `lat` and `lon` in WGS 84 for the rows of `table` that have a position in `datum`."""
    crs = None if datum in DATUMS else CoordinateSystem(datum)
    y, x = (
        table.parse_numbers(axis) if crs and crs.is_projected else _parse_degrees(table, axis)
        for axis in ("lat", "lon")
    )
    table.reject_invalid_rows(
        y.isna() != x.isna(),
        "lat",
        gettext_noop("only one of latitude and longitude is filled in. Fill in both, or leave both empty."),
    )
    # Devices without a GPS fix write 0, 0.
    has_position = y.notna() & ((y != 0) | (x != 0))
    return (
        _convert_from_crs(table, x[has_position], y[has_position], crs)
        if crs
        else _convert_geographic(table, x[has_position], y[has_position], datum)
    )
