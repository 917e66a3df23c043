"""Schema migrations of the study database.

`to_N.sql` migrates format N − 1 to format N, followed by the `STEPS` of `to_N.py` if there is one.
A released migration is immutable.
"""

import sqlite3
from collections.abc import Callable, Sequence
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path

SCHEMA_VERSION = 3


def read_schema_version(connection: sqlite3.Connection) -> int:
    """Return the schema version stored in the database."""
    return connection.execute("PRAGMA user_version").fetchone()[0]


def _read_migration_statements(target_version: int) -> list[str]:
    # `executescript` would commit the transaction that spans all migrations.
    return Path(__file__).with_name(f"to_{target_version}.sql").read_text(encoding="utf-8").split(";\n")


def _load_python_steps(target_version: int) -> Sequence[Callable[[sqlite3.Connection], None]]:
    module_name = f"{__name__}.to_{target_version}"
    return import_module(module_name).STEPS if find_spec(module_name) else ()


def migrate_database(connection: sqlite3.Connection) -> None:
    """Apply pending migrations in one transaction, so that a killed process leaves the old schema intact."""
    if read_schema_version(connection) == SCHEMA_VERSION:
        return
    if read_schema_version(connection) < 1:
        raise sqlite3.DatabaseError("the file holds no study")
    # SQLite changes a table's constraints only by rebuilding it, which foreign keys would prevent.
    connection.execute("PRAGMA foreign_keys = OFF")
    with connection:
        connection.execute("BEGIN IMMEDIATE")
        # Read the version again under the lock: another process may have migrated the study in the meantime.
        for target_version in range(read_schema_version(connection) + 1, SCHEMA_VERSION + 1):
            for statement in _read_migration_statements(target_version):
                connection.execute(statement)
            for run_step in _load_python_steps(target_version):
                run_step(connection)
            connection.execute(f"PRAGMA user_version = {target_version}")
    connection.execute("PRAGMA foreign_keys = ON")
