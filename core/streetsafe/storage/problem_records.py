"""Storage of the problems that a planner has added, decided or annotated."""

import json
from collections.abc import Callable, Collection

import pandas as pd
import shapely

from streetsafe.planning.problem_states import RECORD_DEFAULTS
from streetsafe.storage.database import Study
from streetsafe.storage.sql_frames import to_sql_rows

_COLUMN_DTYPES = dict.fromkeys(["problem", "condition", "source", *RECORD_DEFAULTS], "str") | {
    "metres": "float",
    "quantity": "float",
    "severity": "float",
    "is_unsure": "bool",
    "last_photo": "int",
}
_LIST_COLUMNS = ["photos", "judged_photos"]
_COLUMNS = [*_COLUMN_DTYPES, *_LIST_COLUMNS, "shape"]


def read_problem_records(study: Study) -> pd.DataFrame:
    """Return every record, indexed by problem key. `photos` and `judged_photos` hold lists of photo ids."""
    rows = study.query_frame(f"SELECT {', '.join(_COLUMNS)} FROM problems ORDER BY problem")
    photo_lists = {name: pd.Series(map(json.loads, rows[name]), rows.index, object) for name in _LIST_COLUMNS}
    shapes = shapely.from_wkb(rows["shape"].to_numpy(object))
    return rows.astype(_COLUMN_DTYPES).assign(**photo_lists, shape=shapes).set_index("problem")


def update_problem_records(study: Study, compute_rows: Callable[[pd.DataFrame], pd.DataFrame]) -> None:
    """In one write transaction, insert or replace the records that `compute_rows` returns, indexed by problem key.

    `compute_rows` receives all current records.
    """
    with study.open_transaction("problems") as connection:
        records = compute_rows(read_problem_records(study)).reset_index(names="problem")
        photo_lists = {name: records[name].map(json.dumps) for name in _LIST_COLUMNS}
        connection.executemany(
            f"INSERT OR REPLACE INTO problems ({', '.join(_COLUMNS)}) VALUES ({', '.join('?' * len(_COLUMNS))})",
            to_sql_rows(records.assign(**photo_lists, shape=shapely.to_wkb(records["shape"].to_numpy())), _COLUMNS),
        )


def delete_planner_problems(study: Study, keys: Collection[str]) -> None:
    """Delete those of the problems `keys` that a planner added."""
    with study.open_transaction("problems") as connection:
        connection.executemany("DELETE FROM problems WHERE problem = ? AND source = 'planner'", [[key] for key in keys])
