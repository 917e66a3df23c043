"""Import history: recording, listing and undoing imports.

Every row that an import stores carries its id and is deleted with it. To make a new kind of data undoable, give its
table an `import` column with cascading delete, fill that from `Study.import_id`, and add an entry to
`_CONTENT_QUERIES`.
"""

import json
import sqlite3
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from typing import Literal

from streetsafe.errors import InputError
from streetsafe.i18n import Message
from streetsafe.storage import examples, provenance
from streetsafe.storage.database import Study
from streetsafe.storage.layers import LAYER_NAMES, LayerName
from streetsafe.storage.locking import StudyOperation, lock_study
from streetsafe.storage.photo_cleanup import delete_files_afterwards

ImportKind = Literal["photos", "download", "table", "votes", "track", "plan", "move", "walk", "records"] | LayerName
_CONTENT_QUERIES = {
    "photos": f"claims WHERE import = imports.id AND {provenance.SUPPLIES_FILE_SQL}",
    "positions": "claims WHERE import = imports.id AND role IN ('table', 'track', 'moved') AND lat NOT NULL",
    "points": "claims WHERE import = imports.id AND role = 'plan'",
    "votes": "votes WHERE import = imports.id",
    "labels": "judgements WHERE import = imports.id",
    "features": "shapes WHERE import = imports.id",
}
"""The SQL FROM clause for each kind of content that is counted per import."""
_IS_EMPTY_SQL = " AND ".join(
    f"NOT EXISTS (SELECT 1 FROM {rows})" for rows in [*_CONTENT_QUERIES.values(), "claims WHERE import = imports.id"]
)
_SETTING_BY_KIND = {"roads": "roads_credit", "plan": "spacing"}
"""The study setting that each of these import kinds modifies, and that undo restores."""


@dataclass(frozen=True)
class ImportRecord:
    id: int
    kind: ImportKind
    source: str
    started_at: float
    """Unix time."""
    finished: bool
    datum: str | None
    """None if the import contained no user-supplied coordinates."""
    utc_offset: float | None
    is_superseded: bool
    """Whether a later layer, plan or import of the same vote table supersedes this import."""
    content_counts: dict[str, int]
    """The non-zero row counts, keyed like `_CONTENT_QUERIES`."""


@contextmanager
def record_import(
    study: Study, kind: ImportKind, source: str, datum: str | None = None, utc_offset: float | None = None
) -> Iterator[Study]:
    """Yield a `Study` handle whose writes are attributed to one new import.

    An interrupted import resumes under its old id if it is still the latest. An import that stores nothing is deleted.
    An example accepts only walks, which only read its scores.
    """
    if kind != "walk":
        examples.require_user_study(study)
    with (
        lock_study(study.directory, StudyOperation.IMPORT),
        _open_import(study, kind, source, datum, utc_offset) as importing,
    ):
        yield importing


@contextmanager
def _open_import(
    study: Study, kind: ImportKind, source: str, datum: str | None, utc_offset: float | None
) -> Iterator[Study]:
    import_fields = {"kind": kind, "source": source, "datum": datum, "utc_offset": utc_offset}
    with study.open_transaction() as connection:
        interrupted_import = connection.execute(
            """SELECT id FROM imports WHERE id = (SELECT max(id) FROM imports) AND NOT finished
            AND (kind, source, datum, utc_offset) IS (:kind, :source, :datum, :utc_offset)""",
            import_fields,
        ).fetchone()
        series = kind if kind in (*LAYER_NAMES, "plan") else None
        previous_setting = (
            json.dumps(getattr(study.settings, _SETTING_BY_KIND[kind])) if kind in _SETTING_BY_KIND else None
        )
        insert_sql = """INSERT INTO imports (kind, source, datum, utc_offset, series, earlier_setting, began)
            VALUES (:kind, :source, :datum, :utc_offset, :series, :earlier, :began)"""
        values = import_fields | {"series": series, "earlier": previous_setting, "began": time.time()}
        import_id = interrupted_import[0] if interrupted_import else connection.execute(insert_sql, values).lastrowid
    try:
        with replace(study, import_id=import_id).defer_stretch_sync() as importing:
            yield importing
        study.query_rows("UPDATE imports SET finished = 1 WHERE id = ?", import_id)
    finally:
        # Do not mask the original exception, such as a full disk.
        with suppress(InputError), study.open_transaction() as connection:
            if connection.execute(f"DELETE FROM imports WHERE id = ? AND {_IS_EMPTY_SQL}", [import_id]).rowcount:
                connection.execute(
                    "UPDATE sqlite_sequence SET seq = seq - 1 WHERE (name, seq) = ('imports', ?)", [import_id]
                )


def list_imports(study: Study) -> list[ImportRecord]:
    """Return the non-empty imports, newest first."""
    counts_sql = ", ".join(f"(SELECT count(*) FROM {rows})" for rows in _CONTENT_QUERIES.values())
    rows = study.query_rows(
        f"""SELECT id, kind, source, began, finished, datum, utc_offset,
            EXISTS (SELECT 1 FROM imports AS later WHERE later.series = imports.series AND later.id > imports.id),
            json_array({counts_sql})
        FROM imports WHERE NOT ({_IS_EMPTY_SQL}) ORDER BY id DESC"""
    )
    import_records = []
    for import_id, kind, source, started_at, finished, datum, utc_offset, is_superseded, counts_json in rows:
        content_counts = {
            name: count for name, count in zip(_CONTENT_QUERIES, json.loads(counts_json), strict=True) if count
        }
        import_records.append(
            ImportRecord(
                import_id,
                kind,
                source,
                started_at,
                bool(finished),
                datum,
                utc_offset,
                bool(is_superseded),
                content_counts,
            )
        )
    return import_records


def get_import(study: Study, import_id: int) -> ImportRecord:
    """Return the import `import_id`, or raise `InputError`. Ids are never reused, so undo cannot run twice."""
    for record in list_imports(study):
        if record.id == import_id:
            return record
    raise InputError(Message("This study has no import {number}. It may have been undone already.", number=import_id))


def delete_empty_imports(connection: sqlite3.Connection) -> None:
    """Delete the records of finished imports that have no remaining content."""
    connection.execute(f"DELETE FROM imports WHERE finished AND {_IS_EMPTY_SQL}")


def store_track(study: Study, points: bytes) -> None:
    """Store the GPX track `points` with the current import, so that its UTC offset can be corrected."""
    study.query_rows("UPDATE imports SET track = ? WHERE id = ?", points, study.import_id)


def read_track(study: Study, import_id: int) -> bytes:
    """Return the bytes that `store_track` stored for `import_id`."""
    return study.query_rows("SELECT track FROM imports WHERE id = ?", import_id)[0][0]


def _transfer_superseded_state(connection: sqlite3.Connection, record: ImportRecord) -> None:
    """Transfer the state that `record` superseded to the next import in its series, or restore it if none."""
    sql = "SELECT min(id) FROM imports WHERE id > :id AND series = (SELECT series FROM imports WHERE id = :id)"
    (successor_id,) = connection.execute(sql, {"id": record.id}).fetchone()
    (previous_setting,) = connection.execute("SELECT earlier_setting FROM imports WHERE id = ?", [record.id]).fetchone()
    if successor_id:
        connection.execute("UPDATE imports SET earlier_setting = ? WHERE id = ?", [previous_setting, successor_id])
        sql = "UPDATE OR IGNORE claims SET import = ? WHERE import = ? AND role = 'replaced'"
        connection.execute(sql, [successor_id, record.id])
    elif previous_setting:
        connection.execute(
            "INSERT OR REPLACE INTO settings VALUES (?, ?)", [_SETTING_BY_KIND[record.kind], previous_setting]
        )


def undo_import(study: Study, import_id: int) -> None:
    """Run `delete_import_rows` under the exclusive study lock, and delete the files that only `import_id` supplied."""
    with delete_files_afterwards(study, StudyOperation.UNDO):
        delete_import_rows(study, import_id)


def delete_import_rows(study: Study, import_id: int) -> None:
    """Delete the import `import_id`, preserving the data of all other imports, votes and labels."""
    with study.open_transaction("photos", "labels", "layers", "settings") as connection:
        record = get_import(study, import_id)
        cursor = connection.execute(
            """SELECT photo FROM claims WHERE import = :id UNION SELECT photo FROM judgements WHERE import = :id
            UNION SELECT "left" FROM votes WHERE import = :id UNION SELECT "right" FROM votes WHERE import = :id""",
            {"id": import_id},
        )
        affected_photo_ids = [photo_id for (photo_id,) in cursor]
        voters = connection.execute("SELECT DISTINCT voter FROM votes WHERE import = ?", [import_id]).fetchall()
        _transfer_superseded_state(connection, record)
        # A photo that fills a planned point keeps that point's position.
        connection.execute(
            """UPDATE claims SET import = NULL, role = 'moved' WHERE import = ? AND role = 'plan'
            AND (SELECT digest FROM photos WHERE photos.id = photo) NOT NULL""",
            [import_id],
        )
        connection.execute("DELETE FROM imports WHERE id = ?", [import_id])
        connection.executemany(
            """DELETE FROM voters WHERE id = ? AND NOT EXISTS (SELECT 1 FROM votes WHERE voter = voters.id)
            AND NOT EXISTS (SELECT 1 FROM offers WHERE voter = voters.id)""",
            voters,
        )
        provenance.reconcile_photo_rows(connection, affected_photo_ids)
        delete_empty_imports(connection)


def count_exclusive_photos(study: Study, import_id: int) -> int:
    """Return the number of photos that only `import_id` supplies, which undoing it would delete."""
    return study.query_rows(
        f"""SELECT count(*) FROM claims AS own WHERE import = ?1 AND {provenance.SUPPLIES_FILE_SQL} AND NOT EXISTS
        (SELECT 1 FROM claims WHERE photo = own.photo AND {provenance.SUPPLIES_FILE_SQL} AND import IS NOT ?1)""",
        import_id,
    )[0][0]
