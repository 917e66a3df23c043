"""Reads location tables: the position, heading and capture date of each photo, or plain points."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from streetsafe.errors import NO_ANSWERS, Answers, InputError
from streetsafe.i18n import Message, gettext_noop
from streetsafe.spatial import coordinates
from streetsafe.spatial.attribute_fields import VectorLayer, align_fields
from streetsafe.tabular.cells import InputTable, concatenate_sheets
from streetsafe.tabular.headers import split_aliases
from streetsafe.tabular.name_matching import PHOTO_SUFFIXES, match_names, match_points
from streetsafe.tabular.photo_columns import PHOTO_COLUMNS, resolve_photo_column
from streetsafe.tabular.previews import TablePreview, build_preview
from streetsafe.tabular.tables import read_sheets

_HEADERS = {
    **PHOTO_COLUMNS,
    "heading": split_aliases(
        "heading, direction, azimuth, bearing, 朝向, 方向, 方位角, computed compass angle, compass angle, "
        "gps img direction, 拍摄方向, 航向角"
    ),
    "date": split_aliases(
        "taken, date, date taken, 日期, 拍摄日期, 拍摄时间, captured at, capture date, capture time, shot date, "
        "date time original, create date, taken at, 采集日期, 采集时间, 拍攝日期"
    ),
    "year": split_aliases("year, 年份, 年"),
    "month": split_aliases("month, 月份, 月"),
    "day": split_aliases("day, 日"),
}
_COMPASS_DEGREES = {
    word: 45 * eighth
    for words in (
        "n ne e se s sw w nw",
        "north northeast east southeast south southwest west northwest",
        "北 东北 东 东南 南 西南 西 西北",
    )
    for eighth, word in enumerate(words.split())
}


def _parse_headings(table: InputTable) -> pd.Series:
    """Return degrees clockwise from north, parsed from numbers or compass points."""
    compass_labels = table.normalise_text("heading")
    compass_headings = compass_labels.map(_COMPASS_DEGREES).astype(float)
    numeric_rows = table.assign_column("heading", table.cells["heading"].str.rstrip("°度 ")).filter_rows(
        compass_headings.isna()
    )
    return compass_headings.fillna(numeric_rows.parse_numbers("heading")) % 360


def _parse_date_component(table: InputTable, column: str, max_value: int) -> pd.Series:
    """Return the integers from 1 to `max_value` in `column` as strings padded to two digits, else NaN."""
    cells = table.cells.get(column, pd.Series("", table.cells.index))
    digits = cells.str.replace(r"\.0$|[年月日]", "", regex=True)
    return digits.where(pd.to_numeric(digits, errors="coerce").isin(range(1, max_value + 1))).str.zfill(2)


def _combine_date_components(table: InputTable) -> pd.Series:
    """Return full or partial ISO dates from the `year`, `month` and `day` columns."""
    year = _parse_date_component(table, "year", 2100)
    year = year.where(year.str.len() == 4)
    months = year + "-" + _parse_date_component(table, "month", 12)
    return (months + "-" + _parse_date_component(table, "day", 31)).fillna(months).fillna(year)


def _parse_dates(table: InputTable) -> pd.Series:
    dates = table.parse_dates("date") if "date" in table.cells else pd.Series(np.nan, table.cells.index, "str")
    return dates.fillna(_combine_date_components(table)) if "year" in table.cells else dates


@dataclass(frozen=True)
class LocationTable:
    locations: pd.DataFrame
    """`lat`, `lon` (WGS 84), `heading` and `taken`, indexed by photo name. Missing values are NaN."""
    preview: TablePreview
    notes: tuple[Message, ...] = ()


def prepare_coordinate_sheets(sheets: list[InputTable], datum: str, answers: Answers) -> list[InputTable]:
    """Validate `datum`, and return `sheets` with the columns `lat` and `lon`."""
    for sheet in sheets:
        coordinates.validate_datum(sheet, datum)
    return [coordinates.split_coordinate_column(sheet, answers) for sheet in sheets]


def read_points(path: Path, datum: str, encoding: str | None = None, answers: Answers = NO_ANSWERS) -> VectorLayer:
    """Return the points in a table of lat and lon, with its other columns as their fields."""
    import shapely

    layout = replace(coordinates.build_coordinate_layout({}, datum), include_other_columns=True)
    sheets = prepare_coordinate_sheets(align_fields(read_sheets(path, layout, encoding, answers)), datum, answers)
    table = concatenate_sheets(sheets)
    points = coordinates.parse_positions(table, datum)
    if points.empty:
        raise InputError(Message("{file} contains no points. Choose a file that has points.", file=path.name))
    shapes = pd.Series(shapely.points(points[["lon", "lat"]].to_numpy()), points.index)
    fields = table.cells.loc[points.index].drop(columns=list(coordinates.COORDINATE_HEADERS), errors="ignore")
    headers = [table.headers[column] for column in ("lat", "lon", "coordinates") if column in table.headers]
    note = Message("The positions were read from these columns: {headers}.", headers=headers)
    return VectorLayer(shapes, replace(table, cells=fields, decimal_separator=table.infer_decimal_separator()), (note,))


def _expand_points_to_views(locations: pd.DataFrame, photo_names: Collection[str]) -> pd.DataFrame:
    """Replace each point's row in `locations` with one row per photo in `photo_names` named after that point."""
    views = match_points(locations.index.tolist(), photo_names)
    if not views:
        return locations
    direct_matches = match_names(locations.index, photo_names, strict=False)
    # A row that names a file is about that photo only: a_1.jpg is not a view of a.jpg.
    file_matches = {row: photo for row, photo in direct_matches.items() if photo.lower().endswith(PHOTO_SUFFIXES)}
    rows = pd.DataFrame.from_dict(views, "index", columns=["point", "heading"])
    rows = rows[~rows["point"].isin(file_matches) & ~rows.index.isin(direct_matches.values())]
    view_locations = locations.loc[rows["point"]].set_axis(rows.index)
    view_locations["heading"] = rows["heading"].astype(float)
    replaced_points = set(rows["point"]) - direct_matches.keys()
    return pd.concat([locations[~locations.index.isin(replaced_points)], view_locations]).rename_axis("photo")


def read_location_table(
    path: Path,
    datum: str = "wgs84",
    encoding: str | None = None,
    photo_names: Collection[str] = (),
    answers: Answers = NO_ANSWERS,
) -> LocationTable:
    """Return the photo positions in the table at `path`.

    `photo_names` is used to detect the photo column, and to expand a point's row to its several views.
    """
    layout = coordinates.build_coordinate_layout(
        _HEADERS, datum, [list(PHOTO_COLUMNS)], alternatives={"photo": PHOTO_COLUMNS}
    )
    sheets = resolve_photo_column(read_sheets(path, layout, encoding, answers), photo_names)
    sheets = prepare_coordinate_sheets(sheets, datum, answers)
    table = concatenate_sheets(sheets)
    locations = coordinates.parse_positions(table, datum).join(table.cells["photo"])
    table.reject_invalid_rows(
        locations["photo"] == "",
        "lat",
        gettext_noop("the position with latitude {cell} has no photo name. Add the name, or delete the row."),
    )
    locations["heading"] = _parse_headings(table) if "heading" in table.cells else np.nan
    locations["taken"] = _parse_dates(table)
    locations = locations.drop_duplicates(["photo", "lat", "lon"])
    table.reject_invalid_rows(
        locations["photo"].duplicated(),
        "photo",
        gettext_noop("{cell} has a different position in an earlier row. Keep only one row for this photo."),
    )
    preview = build_preview(sheets, locations.rename(columns={"taken": "date"}))
    locations = locations.set_index("photo")
    return LocationTable(_expand_points_to_views(locations, photo_names) if photo_names else locations, preview)


def match_locations(
    table_path: Path,
    datum: str,
    photo_names: list[str],
    directory: str,
    encoding: str | None = None,
    answers: Answers = NO_ANSWERS,
) -> LocationTable:
    """Return the locations in `table_path`, indexed by `photo_names`, with a note about unmatched photos."""
    location_table = read_location_table(table_path, datum, encoding, photo_names, answers)
    locations = location_table.locations
    matched_names = locations.index.map(match_names(locations.index, photo_names, directory).get)
    is_duplicate = matched_names.notna() & matched_names.duplicated()
    if is_duplicate.any():
        raise InputError(
            Message(
                "{table} has two positions for {matched}. Keep only one row for this photo.",
                table=table_path.name,
                matched=matched_names[is_duplicate][0],
            )
        )
    locations = locations.set_axis(matched_names)[matched_names.notna()]
    missing_count = len(photo_names) - len(locations)
    note = Message("{table} has no position for {missing} of the photos.", table=table_path.name, missing=missing_count)
    return replace(location_table, locations=locations, notes=(note,) if missing_count else ())
