"""Storage of vector layers: study area, roads, districts, population points and destinations."""

import json
from typing import Literal, get_args

import pandas as pd
import shapely

from streetsafe.i18n import gettext_noop
from streetsafe.spatial.road_attributes import ROAD_ATTRIBUTES
from streetsafe.storage.database import Study
from streetsafe.storage.sql_frames import ACTIVE_SHAPES_SQL, to_sql_rows

LayerName = Literal["area", "roads", "districts", "weights", "schools", "care_homes", "stops"]
POINT_LAYERS: tuple[LayerName, ...] = ("weights", "schools", "care_homes", "stops")
LAYER_NAMES = get_args(LayerName)
OSM_ATTRIBUTION = gettext_noop("© OpenStreetMap contributors (ODbL)")
"""The attribution for roads from OpenStreetMap."""


def read_layer(study: Study, layer: LayerName) -> pd.DataFrame:
    """Return `name`, `weight` and `shape` (WGS 84). The roads layer also has `ROAD_ATTRIBUTES`."""
    rows = study.query_frame(f"SELECT name, weight, shape, attributes FROM {ACTIVE_SHAPES_SQL} ORDER BY rowid", layer)
    table = rows[["name", "weight"]].astype({"name": "str", "weight": float})
    table = table.assign(shape=shapely.from_wkb(rows["shape"].to_numpy(object)))
    return table.join(_parse_road_attributes(rows["attributes"])) if layer == "roads" else table


def _parse_road_attributes(json_texts: pd.Series) -> pd.DataFrame:
    codes, unique_texts = pd.factorize(json_texts.fillna("{}"))
    attributes = pd.DataFrame(map(json.loads, unique_texts), range(len(unique_texts)), ROAD_ATTRIBUTES)
    return attributes.astype("str").fillna("").iloc[codes].set_axis(json_texts.index)


def _serialise_road_attributes(table: pd.DataFrame) -> list[str | None]:
    rows = to_sql_rows(table, ROAD_ATTRIBUTES)
    known_values = ({name: value for name, value in zip(ROAD_ATTRIBUTES, row, strict=True) if value} for row in rows)
    return [json.dumps(values, ensure_ascii=False) if values else None for values in known_values]


def count_layer_features(study: Study, layer: LayerName) -> int:
    """Return the number of features in a layer."""
    return study.query_rows(f"SELECT count(*) FROM {ACTIVE_SHAPES_SQL}", layer)[0][0]


def store_layer(study: Study, layer: LayerName, table: pd.DataFrame) -> None:
    """Replace `layer` with the `name`, `weight`, `shape` (WGS 84) and `ROAD_ATTRIBUTES` columns of `table`."""
    table = table.assign(attributes=_serialise_road_attributes(table))
    table = table.assign(layer=layer, shape=shapely.to_wkb(table["shape"].to_numpy(object)))
    with study.open_transaction("layers") as connection:
        connection.execute(
            "DELETE FROM shapes WHERE layer = ?1 AND (?2 IS NULL OR import = ?2)", [layer, study.import_id]
        )
        rows = to_sql_rows(table, ["layer", "name", "weight", "shape", "attributes"])
        connection.executemany(
            "INSERT INTO shapes (layer, name, weight, shape, attributes, import) VALUES (?, ?, ?, ?, ?, ?)",
            [[*row, study.import_id] for row in rows],
        )
