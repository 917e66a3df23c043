"""Direct access to a study database, which does not migrate it."""

import sqlite3
from contextlib import closing

from streetsafe.storage.database import DATABASE_FILENAME


def run_sql(directory, sql, *parameters):
    """Execute `sql` directly on the database in `directory`. Opening it as a study would migrate it."""
    with closing(sqlite3.connect(directory / DATABASE_FILENAME, isolation_level=None)) as connection:
        return connection.execute(sql, parameters).fetchall()


def dump_database(directory):
    with closing(sqlite3.connect(directory / DATABASE_FILENAME)) as connection:
        return list(connection.iterdump())
