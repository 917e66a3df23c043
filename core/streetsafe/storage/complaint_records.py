"""Storage of residents' complaint and incident records. Only the position, date and category are stored."""

import pandas as pd
import shapely

from streetsafe.spatial.projections import create_points
from streetsafe.storage.database import Study
from streetsafe.storage.sql_frames import to_sql_rows


def read_complaints(study: Study) -> pd.DataFrame:
    """Return `lat`, `lon`, `day` and `category`, deduplicated across imports."""
    complaints = study.query_frame(
        "SELECT name AS category, day, shape, import FROM shapes WHERE layer = 'record' ORDER BY rowid"
    )
    complaints = complaints.astype({"category": "str", "day": "str"})
    points = shapely.from_wkb(complaints["shape"].to_numpy(object))
    complaints = complaints.assign(lat=shapely.get_y(points), lon=shapely.get_x(points)).round({"lat": 6, "lon": 6})
    columns = ["lat", "lon", "day", "category"]
    # Identical rows within one import are separate complaints.
    occurrence_index = complaints.groupby([*columns, "import"], dropna=False).cumcount()
    return complaints.loc[~complaints[columns].assign(repeat=occurrence_index).duplicated(), columns]


def count_complaint_rows(study: Study) -> int:
    """Return the number of stored rows, without deduplication across imports."""
    return study.query_rows("SELECT count(*) FROM shapes WHERE layer = 'record'")[0][0]


def add_complaints(study: Study, complaints: pd.DataFrame) -> None:
    """Store `complaints`, which has the columns of `read_complaints`."""
    rows = to_sql_rows(complaints.assign(shape=shapely.to_wkb(create_points(complaints))), ["category", "day", "shape"])
    with study.open_transaction("records") as connection:
        connection.executemany(
            "INSERT INTO shapes (layer, name, day, shape, import) VALUES ('record', ?, ?, ?, ?)",
            [[*row, study.import_id] for row in rows],
        )
