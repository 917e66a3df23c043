"""Storage of what a planner states about a length of street: its street type, or the result of an audit item."""

import pandas as pd
import shapely

from streetsafe.storage.database import Study

STREET_TYPE_FIELD = "street_type"


def read_annotations(study: Study) -> pd.DataFrame:
    """Return `field`, `value` and `shape` (WGS 84) of every annotation, oldest first."""
    table = study.query_frame("SELECT field, value, shape FROM annotations ORDER BY id")
    return table.astype({"field": "str", "value": "str"}).assign(
        shape=shapely.from_wkb(table["shape"].to_numpy(object))
    )


def store_annotations(study: Study, field: str, value: str, shapes: pd.Series) -> None:
    """Store `value` for `field` along each of `shapes` (WGS 84). An empty `value` clears earlier ones."""
    rows = [(field, value, shape) for shape in shapely.to_wkb(shapes.to_numpy())]
    with study.open_transaction("layers" if field == STREET_TYPE_FIELD else "problems") as connection:
        connection.executemany("INSERT OR REPLACE INTO annotations (field, value, shape) VALUES (?, ?, ?)", rows)
