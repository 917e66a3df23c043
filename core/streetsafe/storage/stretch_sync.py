"""Derivation of the stored stretches from a study's roads and photos.

Triggers set `stretch_state.is_stale` when an input changes, and `Study.open_transaction` calls `sync_stretches` before
it commits. The flag outlasts a transaction only during `Study.defer_stretch_sync`, or if that process is killed.
"""

import hashlib
import sqlite3

import pandas as pd
import shapely

from streetsafe.storage.sql_frames import ACTIVE_SHAPES_SQL, read_frame, to_sql_rows

_COLUMN_DTYPES = {"name": "str", "number": float, "near": "str", "own_name": "str", "roads": "str", "heir": float}
_COLUMNS = ["id", *_COLUMN_DTYPES, "retired", "shape"]
_ARCHIVED_COLUMNS_SQL = "id, name, number, shape, roads"


def _parse_shapes(table: pd.DataFrame) -> pd.DataFrame:
    return table.assign(shape=shapely.from_wkb(table["shape"].to_numpy(object)))


def _convert_column_types(stretches: pd.DataFrame) -> pd.DataFrame:
    return stretches[_COLUMNS].astype({**_COLUMN_DTYPES, "id": int, "retired": bool}).set_index("id")


def read_stored_stretches(connection: sqlite3.Connection) -> pd.DataFrame:
    """Return all rows of `stretches`, including retired ones, indexed by id. `shape` is in WGS 84."""
    return _parse_shapes(_convert_column_types(read_frame(connection, "SELECT * FROM stretches ORDER BY id")))


def _read_archived_stretches(connection: sqlite3.Connection, roads_fingerprint: str | None) -> pd.DataFrame:
    """Return the stretches last active for `roads_fingerprint`, with the columns of `read_stored_stretches`."""
    default_columns = "NULL AS near, NULL AS own_name, NULL AS heir, 0 AS retired"
    query = f"SELECT {_ARCHIVED_COLUMNS_SQL}, {default_columns} FROM former_stretches WHERE under = ? ORDER BY id"
    return _parse_shapes(_convert_column_types(read_frame(connection, query, roads_fingerprint or "")))


def get_roads_fingerprint(stored_stretches: pd.DataFrame) -> str | None:
    """Return the fingerprint of the roads layer from which the active stretches derive, or None."""
    return next(iter(stored_stretches.loc[~stored_stretches["retired"], "roads"].dropna()), None)


def compute_roads_fingerprint(connection: sqlite3.Connection) -> str | None:
    """Return a hash of the names and geometries of the roads layer, or None if it is empty."""
    sql = f"SELECT CAST(coalesce(name, '') AS BLOB), shape FROM {ACTIVE_SHAPES_SQL} ORDER BY rowid"
    rows = connection.execute(sql, ["roads"]).fetchall()
    return hashlib.sha256(b"".join(name + shape for name, shape in rows)).hexdigest()[:16] if rows else None


def are_stretches_stale(connection: sqlite3.Connection) -> bool:
    """Return whether the roads or photos have changed since the stretches were stored."""
    return bool(connection.execute("SELECT is_stale FROM stretch_state").fetchone()[0])


def derive_stretches(connection: sqlite3.Connection, stored: pd.DataFrame) -> pd.DataFrame:
    """Return the table that replaces `stored`, from `read_stored_stretches`, for the current roads and photos."""
    # These modules load SciPy, which most uses of a study do not need.
    from streetsafe.spatial.stretch_cutting import build_stretches, cut_roads
    from streetsafe.spatial.stretch_ids import transfer_stretch_ids

    roads_fingerprint = compute_roads_fingerprint(connection)
    if roads_fingerprint == get_roads_fingerprint(stored):
        road_stretches = stored.loc[~stored["retired"] & stored["roads"].notna(), ["name", "number", "shape"]]
        archived = stored[:0]
    else:
        roads = read_frame(connection, f"SELECT name, shape FROM {ACTIVE_SHAPES_SQL} ORDER BY rowid", "roads")
        road_stretches = cut_roads(_parse_shapes(roads.astype({"name": "str"})))
        archived = _read_archived_stretches(connection, roads_fingerprint)
    photos = read_frame(
        connection,
        "SELECT name, lat, lon, heading, taken FROM photos WHERE lat NOT NULL AND status IN ('accepted', 'put_back')",
    ).astype({"name": "str", "lat": float, "lon": float, "heading": float, "taken": "str"})
    new = build_stretches(road_stretches.assign(roads=roads_fingerprint), photos)
    return _convert_column_types(transfer_stretch_ids(stored, new, archived).reset_index(names="id"))


def _archive_active_stretches(connection: sqlite3.Connection, roads_fingerprint: str | None) -> None:
    connection.execute("DELETE FROM former_stretches WHERE under = ?", [roads_fingerprint or ""])
    connection.execute(
        f"INSERT INTO former_stretches (under, {_ARCHIVED_COLUMNS_SQL}) "
        f"SELECT ?, {_ARCHIVED_COLUMNS_SQL} FROM stretches WHERE NOT retired",
        [roads_fingerprint or ""],
    )


def _convert_to_sql_rows(stretches: pd.DataFrame) -> list[tuple[object, ...]]:
    shapes = shapely.to_wkb(stretches["shape"].to_numpy(object))
    return to_sql_rows(stretches.assign(shape=shapes).reset_index(), _COLUMNS)


def sync_stretches(connection: sqlite3.Connection) -> None:
    """Derive and store the stretches if they are stale. `connection` must be in a write transaction."""
    if not are_stretches_stale(connection):
        return
    stored = read_stored_stretches(connection)
    derived = derive_stretches(connection, stored)
    if get_roads_fingerprint(derived) != get_roads_fingerprint(stored):
        _archive_active_stretches(connection, get_roads_fingerprint(stored))
    stored_rows = set(_convert_to_sql_rows(stored))
    connection.executemany(
        f"INSERT OR REPLACE INTO stretches ({', '.join(_COLUMNS)}) VALUES ({', '.join('?' * len(_COLUMNS))})",
        [row for row in _convert_to_sql_rows(derived) if row not in stored_rows],
    )
    connection.execute("UPDATE stretch_state SET is_stale = 0")
