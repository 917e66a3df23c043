"""The `Study` handle: SQLite connections, transactions, revision counters and settings of a study directory."""

import json
import re
import sqlite3
import time
import uuid
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal

import pandas as pd
from pydantic import TypeAdapter

from streetsafe.errors import InputError
from streetsafe.i18n import Message
from streetsafe.storage.migrations import SCHEMA_VERSION, migrate_database, read_schema_version
from streetsafe.storage.sql_frames import read_frame
from streetsafe.storage.stretch_sync import sync_stretches
from streetsafe.storage.study_settings import StudySettings

DATABASE_FILENAME = "study.sqlite"
RevisionTopic = Literal["photos", "labels", "layers", "settings", "models", "problems", "walks", "records", "baselines"]
_STRETCH_TOPICS = {"photos", "layers", "problems"}
"""The topics whose writes change the inputs of stretches or refer to stretch ids."""
_SETTINGS_ADAPTER = TypeAdapter(StudySettings)


def bump_revisions(connection: sqlite3.Connection, *topics: RevisionTopic) -> None:
    """Increase the revision of each of `topics`.

    Revisions are timestamps, so a new or restored study in a reused directory never matches a stale cache key.
    """
    sql = "INSERT INTO revisions VALUES (?, ?) ON CONFLICT DO UPDATE SET number = max(number + 1, excluded.number)"
    connection.executemany(sql, [(topic, time.time_ns()) for topic in topics])


@dataclass(frozen=True)
class Study:
    """A handle to one study directory. It holds no connection, so threads and processes may share it."""

    directory: Path
    import_id: int | None = field(default=None, compare=False)
    """The import to which writes through this handle are attributed. `run_imports_command.record_import` sets it."""
    defers_stretches: bool = field(default=False, compare=False)
    """Whether writes through this handle leave the stretches stale. `defer_stretch_sync` sets it."""
    expected_id: str | None = field(default=None, compare=False)
    """If set, transactions fail once `directory` holds a study with a different `read_id`."""

    @contextmanager
    def open_connection(self) -> Iterator[sqlite3.Connection]:
        if not (self.directory / DATABASE_FILENAME).is_file():
            raise InputError(
                Message(
                    "The study in {folder} was not found. Check whether it was moved or is in the recycle bin.",
                    folder=self.directory,
                )
            )
        try:
            with closing(
                sqlite3.connect(self.directory / DATABASE_FILENAME, timeout=60, isolation_level=None)
            ) as connection:
                connection.execute("PRAGMA foreign_keys = ON")
                # Overwrite deleted content, so that erased voters cannot be recovered from the file.
                connection.execute("PRAGMA secure_delete = ON")
                yield connection
        except sqlite3.IntegrityError, sqlite3.ProgrammingError:
            raise
        except sqlite3.DatabaseError as error:
            raise InputError(
                Message(
                    "The study in {folder} cannot be read or written ({error}). Check that the disk has room "
                    "and that the folder is not read-only. If the file is damaged, restore a backup.",
                    folder=self.directory,
                    error=error,
                )
            ) from error

    @contextmanager
    def open_transaction(self, *topics: RevisionTopic) -> Iterator[sqlite3.Connection]:
        """Yield a connection in a write transaction that also bumps the revisions of `topics`.

        If `topics` concern stretches, the stored stretches are up to date both at the start and at the commit.
        """
        syncs_stretches = not self.defers_stretches and not _STRETCH_TOPICS.isdisjoint(topics)
        with self.open_connection() as connection, connection:
            connection.execute("BEGIN IMMEDIATE")
            if self.expected_id:
                self.require_same_study()
            if syncs_stretches:
                sync_stretches(connection)
            yield connection
            if syncs_stretches:
                sync_stretches(connection)
            bump_revisions(connection, *topics)

    @contextmanager
    def defer_stretch_sync(self) -> Iterator[Study]:
        """Yield a handle for a series of writes, and derive the stretches once at the end instead of after each."""
        if self.defers_stretches:
            yield self
            return
        try:
            yield replace(self, defers_stretches=True)
        finally:
            # Do not mask the original exception, such as a full disk. Readers derive stretches that remain stale.
            with suppress(InputError), self.open_transaction() as connection:
                sync_stretches(connection)

    @contextmanager
    def keep_connection_open(self) -> Iterator[None]:
        """Speed up many small writes: SQLite checkpoints the WAL whenever the last connection closes."""
        with self.open_connection() as connection:
            connection.execute("SELECT count(*) FROM settings").fetchall()
            yield

    def query_rows(self, sql: str, *parameters: object) -> list[Any]:
        """Execute `sql` with `parameters`, and return the rows as tuples."""
        with self.open_connection() as connection:
            return connection.execute(sql, parameters).fetchall()

    def query_frame(self, sql: str, *parameters: object) -> pd.DataFrame:
        """Execute `sql` with `parameters`, and return the rows as a DataFrame."""
        with self.open_connection() as connection:
            return read_frame(connection, sql, *parameters)

    def get_revisions(self, *topics: RevisionTopic) -> tuple[int, ...]:
        """Return the revision of each of `topics`, for use as a cache key. It changes with each write."""
        revisions_by_topic = dict(self.query_rows("SELECT topic, number FROM revisions"))
        return tuple(revisions_by_topic.get(topic, 0) for topic in topics)

    def read_id(self) -> str:
        """Return an id that a rename preserves. A study without a stored id is identified by its directory name."""
        rows = self.query_rows("SELECT value FROM settings WHERE key = 'id'")
        return json.loads(rows[0][0]) if rows else self.directory.name

    def store_id(self, study_id: str | None = None) -> None:
        """Store `study_id`, by default a new random one."""
        self.query_rows("INSERT OR REPLACE INTO settings VALUES ('id', ?)", json.dumps(study_id or uuid.uuid4().hex))

    def require_same_study(self) -> None:
        """Raise `InputError` if `directory` holds no study, or one other than `expected_id`."""
        if self.expected_id not in (None, self.read_id()):
            raise InputError(Message("This study was renamed or deleted in another window. Nothing was changed."))

    def mark_unmodified(self) -> None:
        self.query_rows("DELETE FROM revisions")

    @property
    def is_unmodified(self) -> bool:
        """Whether the study has not been modified since its creation."""
        return not self.query_rows("SELECT 1 FROM revisions")

    @property
    def settings(self) -> StudySettings:
        """A snapshot of the settings. Use `edit_settings` to modify them."""
        stored_values = {key: json.loads(value) for key, value in self.query_rows("SELECT key, value FROM settings")}
        return _SETTINGS_ADAPTER.validate_python(stored_values)

    @contextmanager
    def edit_settings(self) -> Iterator[StudySettings]:
        """Yield the settings and store the modified fields, all in one write transaction."""
        with self.open_transaction("settings") as connection:
            settings = self.settings
            old_values = _SETTINGS_ADAPTER.dump_python(settings)
            yield settings
            new_values = _SETTINGS_ADAPTER.dump_python(settings)
            changed_rows = [(key, json.dumps(value)) for key, value in new_values.items() if value != old_values[key]]
            connection.executemany("INSERT OR REPLACE INTO settings VALUES (?, ?)", changed_rows)

    @property
    def name(self) -> str:
        """The study name, queried separately so that a study of any schema version can be listed."""
        return json.loads(self.query_rows("SELECT value FROM settings WHERE key = 'name'")[0][0])

    @property
    def file_stem(self) -> str:
        """The study name, sanitised for use in a file name."""
        return re.sub(r"\W+", "-", self.name).strip("-")


def initialise_study(directory: Path, name: str) -> Study:
    """Create and return an empty study named `name` in `directory`, which must not exist."""
    directory.mkdir(parents=True)
    (directory / DATABASE_FILENAME).touch()
    study = Study(directory)
    schema = Path(__file__).with_name("schema.sql").read_text(encoding="utf-8")
    with study.open_connection() as connection:
        connection.executescript(
            f"PRAGMA journal_mode = WAL; BEGIN; {schema}; PRAGMA user_version = {SCHEMA_VERSION}; COMMIT"
        )
    with study.edit_settings() as settings:
        settings.name = name
    study.store_id()
    return study


def open_study_directory(directory: Path) -> Study:
    """Return the study in `directory`, first migrating an older schema version."""
    study = Study(directory.absolute())
    with study.open_connection() as connection:
        if read_schema_version(connection) > SCHEMA_VERSION:
            raise InputError(
                Message(
                    "The study in {folder} was made with a newer version of Streetsafe. Update Streetsafe to open it.",
                    folder=directory,
                )
            )
        migrate_database(connection)
    return study
