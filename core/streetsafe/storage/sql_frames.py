"""Conversion between SQL rows and DataFrames, and SQL shared by the modules that `database` imports."""

import sqlite3
from collections.abc import Sequence
from typing import Any

import pandas as pd

ACTIVE_SHAPES_SQL = "shapes WHERE layer = ?1 AND import IS (SELECT max(import) FROM shapes WHERE layer = ?1)"
"""Selects the latest import's shapes of layer ?1. Earlier imports are retained, so an undo restores them."""


def read_frame(connection: sqlite3.Connection, sql: str, *parameters: object) -> pd.DataFrame:
    """Execute `sql` with `parameters`, and return the rows as a DataFrame."""
    cursor = connection.execute(sql, parameters)
    return pd.DataFrame(cursor.fetchall(), columns=[column[0] for column in cursor.description])


def to_sql_rows(frame: pd.DataFrame, columns: Sequence[str]) -> list[tuple[Any, ...]]:
    """Return rows of plain Python values for `executemany`, with None for a missing value or column."""
    values = [cells.to_numpy(object, na_value=None).tolist() for _, cells in frame.reindex(columns=columns).items()]
    return list(zip(*values, strict=True))
