"""The attributes of roads that an audit uses, read from OpenStreetMap tags or from the fields of a GIS layer."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from streetsafe.tabular.headers import normalise_header, split_aliases

_CLASS_ALIASES = {
    "motorway": "motorway, expressway, freeway, 高速, 高速路, 高速公路, 快速路, 城市快速路, 环路及快速路",
    "trunk": "trunk, 国道",
    "arterial": "primary, secondary, arterial, 主干路, 主干道, 城市主干路, 次干路, 次干道, 城市次干路, 省道, 主要道路",
    "local": "tertiary, residential, local, collector, 支路, 城市支路, 支干路, 县道, 乡道, 一般道路",
    "lane": "living_street, service, pedestrian, alley, lane, 街巷, 巷道, 小巷, 胡同, 里弄, 步行街, 内部道路",
    "path": "footway, path, cycleway, steps, track, 人行道, 自行车道",
    "": "unclassified, road, construction, unknown",
}
_CLASS_BY_VALUE = {alias: name for name, aliases in _CLASS_ALIASES.items() for alias in split_aliases(aliases)}
_FIELD_ALIASES = {
    "bridge": split_aliases("bridge, isbridge, 桥梁, 是否桥梁, 高架, 是否高架"),
    "tunnel": split_aliases("tunnel, istunnel, 隧道, 是否隧道"),
    "foot": split_aliases("foot, 行人通行, 允许步行"),
    "lit": split_aliases("lit, lighting, 照明, 路灯, 有无路灯"),
    "sidewalk": split_aliases("sidewalk, sidewalkboth, 人行道, 有无人行道"),
    "lanes": split_aliases("lanes, lanecount, 车道数"),
}
ROAD_ATTRIBUTES = ["road_class", *_FIELD_ALIASES]
"""Text columns of the roads layer, with the source's own values. An empty string means unknown."""
_NEGATIVE_VALUES = split_aliases("no, none, f, false, n, 0, 0.0, 否, 无, 没有")
_UNKNOWN_VALUES = ("", "unknown", "null", "-", "未知", "不详")
MIN_CLASS_SHARE = 0.5
"""A field holds road classes if at least this fraction of its non-empty values are known classes."""


def classify_roads(values: pd.Series) -> pd.Series:
    """Return the key of `_CLASS_ALIASES` for each of the `road_class` `values`, or NaN if it is not a known class."""
    return values.str.casefold().str.removesuffix("_link").map(_CLASS_BY_VALUE).astype("str")


def parse_flags(values: pd.Series) -> pd.Series:
    """Return "yes", "no" or "" (unknown) for each of `values`. Any specific value, such as "viaduct", is "yes"."""
    text = values.str.casefold()
    return pd.Series("yes", values.index).mask(text.isin(_NEGATIVE_VALUES), "no").mask(text.isin(_UNKNOWN_VALUES), "")


def detect_class_field(cells: pd.DataFrame) -> str | None:
    """Return the column of `cells` with the most known road classes. Numeric codes differ by vendor and are ignored."""
    known_counts = {field: classify_roads(cells[field]).notna().sum() for field in cells}
    candidates = [
        field
        for field, count in known_counts.items()
        if count and count >= MIN_CLASS_SHARE * (cells[field] != "").sum()
    ]
    return max(candidates, key=known_counts.__getitem__, default=None)


def read_road_attributes(cells: pd.DataFrame) -> pd.DataFrame:
    """Return `ROAD_ATTRIBUTES` from `cells`, the attribute table of a GIS layer as text."""
    class_field = detect_class_field(cells)
    attributes = pd.DataFrame({"road_class": cells[class_field] if class_field else ""}, cells.index)
    field_by_header = {normalise_header(field): field for field in cells}
    for name, aliases in _FIELD_ALIASES.items():
        field = next((field_by_header[alias] for alias in aliases if alias in field_by_header), None)
        if field:
            attributes[name] = cells[field]
        elif "other_tags" in cells:  # GDAL's OSM driver, and therefore QGIS, packs most tags into this field.
            attributes[name] = cells["other_tags"].str.extract(f'"{name}"=>"([^"]*)"', expand=False).fillna("")
    return attributes.reindex(columns=ROAD_ATTRIBUTES, fill_value="")


def convert_osm_tags(tags: Mapping[str, Any]) -> dict[str, str]:
    """Return `ROAD_ATTRIBUTES` from the `tags` of an OpenStreetMap way."""
    attributes = {"road_class": tags.get("highway", "")} | {name: tags.get(name, "") for name in _FIELD_ALIASES}
    sides = [tags.get(f"sidewalk:{side}", tags.get("sidewalk:both", "")) for side in ("left", "right")]
    # An untagged side is unknown, so the result is "no" only if both sides are.
    side_value = next((side for side in sides if side not in ("", "no")), min(sides))
    return attributes | {"sidewalk": attributes["sidewalk"] or side_value}
