"""Provenance of photo attributes: which import supplied each file, position, heading and date.

A `photos` row is derived from its provenance records (the `claims` table). Imports never overwrite each other's
records, so they can be undone in any order: delete the import's records and call `reconcile_photo_rows`.
"""

import json
import sqlite3
from collections.abc import Iterable
from typing import Any, Literal

import pandas as pd

from streetsafe.storage.database import Study
from streetsafe.storage.sql_frames import read_frame, to_sql_rows

LOCATION_COLUMNS = ["lat", "lon", "heading", "taken"]
ProvenanceRole = Literal["file", "download", "plan", "replaced", "table", "track", "moved"]
"""The source of a provenance record.

- file: the import supplied the photo, with the location in the file's metadata.
- download: the import supplied the photo, with the provider's location.
- plan: the row is a planned point.
- replaced: a later plan superseded that point.
- table, track, moved: a table, a GPX track or the user supplied the location.
"""

PHOTO_IDS_SQL = "(SELECT value FROM json_each(:ids))"
"""Subquery for the `photo_ids` argument of `execute_for_photos`."""
SUPPLIES_FILE_SQL = "role IN ('file', 'download')"
IS_RESERVED_SQL = """(former_digest NOT NULL AND (
    EXISTS (SELECT 1 FROM judgements WHERE photo = photos.id AND +import IS NULL)
    OR EXISTS (SELECT 1 FROM votes WHERE "left" = photos.id AND +import IS NULL)
    OR EXISTS (SELECT 1 FROM votes WHERE "right" = photos.id AND +import IS NULL)))"""
"""True for a row whose removed image has manual judgements or votes, so no other image may reuse the row.

The unary plus makes SQLite use the photo index, which is much faster than the import index.
"""
_HAS_LABELS_SQL = """(EXISTS (SELECT 1 FROM judgements WHERE photo = photos.id)
    OR EXISTS (SELECT 1 FROM votes WHERE "left" = photos.id)
    OR EXISTS (SELECT 1 FROM votes WHERE "right" = photos.id))"""
_PRECEDENCE_SQL = "ORDER BY CASE role WHEN 'track' THEN 2 WHEN 'file' THEN 1 ELSE 0 END, id DESC LIMIT 1"
"""Location precedence: the latest explicit location, then the file's metadata, then a track."""


def _build_exists_sql(condition: str) -> str:
    return f"EXISTS (SELECT 1 FROM claims WHERE photo = photos.id AND {condition})"


def execute_for_photos(connection: sqlite3.Connection, photo_ids: Iterable[int], *statements: str) -> list[Any]:
    """Execute `statements` with `PHOTO_IDS_SQL` bound to `photo_ids`, and return the rows of the last statement."""
    parameters = {"ids": json.dumps([int(photo_id) for photo_id in photo_ids])}
    return [connection.execute(statement, parameters).fetchall() for statement in statements][-1]


def add_provenance(
    connection: sqlite3.Connection, import_id: int | None, role: ProvenanceRole, locations: pd.DataFrame
) -> None:
    """Upsert records from `locations`, indexed by photo id, with any of `LOCATION_COLUMNS` and `origin`."""
    rows = to_sql_rows(
        locations.assign(photo=locations.index, role=role), ["photo", "role", "origin", *LOCATION_COLUMNS]
    )
    connection.executemany(
        """INSERT INTO claims (import, photo, role, origin, lat, lon, heading, taken) VALUES (?, ?, ?, ?, ?, ?, ?, ?)
        ON CONFLICT DO UPDATE SET lat = excluded.lat, lon = excluded.lon, heading = excluded.heading,
            taken = excluded.taken""",
        [[import_id, *row] for row in rows],
    )


def add_initial_provenance(connection: sqlite3.Connection) -> None:
    """Create records with a NULL import for rows that were inserted in bulk, such as those of an example."""
    sql = f"SELECT * FROM photos WHERE NOT {_build_exists_sql('true')}"
    rows = read_frame(connection, sql).set_index("id")
    add_provenance(connection, None, "plan", rows[rows["from_plan"] == 1])
    add_provenance(connection, None, "file", rows[rows["digest"].notna()])


def _release_files(connection: sqlite3.Connection, photo_ids: Iterable[int]) -> None:
    """Clear the rows whose file no remaining import supplies. `photo_cleanup` deletes the files."""
    sql = (
        f"SELECT id FROM photos WHERE id IN {PHOTO_IDS_SQL} "
        f"AND digest NOT NULL AND NOT {_build_exists_sql(SUPPLIES_FILE_SQL)}"
    )
    released_ids = [photo_id for (photo_id,) in execute_for_photos(connection, photo_ids, sql)]
    execute_for_photos(
        connection,
        released_ids,
        *(
            f"DELETE FROM {table} WHERE photo IN {PHOTO_IDS_SQL}"
            for table in ("measurements", "sketches", "embeddings", "taught_labels")
        ),
        f'DELETE FROM offers WHERE "left" IN {PHOTO_IDS_SQL} OR "right" IN {PHOTO_IDS_SQL}',
        f"""UPDATE photos SET former_digest = digest, digest = NULL, file = NULL, author = NULL, licence = NULL,
            status = 'named', problem = NULL WHERE id IN {PHOTO_IDS_SQL}""",
        f"DELETE FROM claims WHERE photo IN {PHOTO_IDS_SQL} AND role IN ('track', 'moved')",
        f"""DELETE FROM claims WHERE role = 'plan'
            AND photo IN (SELECT id FROM photos WHERE id IN {PHOTO_IDS_SQL} AND {IS_RESERVED_SQL})""",
    )


def reconcile_photo_rows(connection: sqlite3.Connection, photo_ids: Iterable[int]) -> None:
    """Recompute the rows `photo_ids` from their provenance.

    A row without a photo is retained only while a plan, table, vote or label references it.
    """
    photo_ids = list(photo_ids)
    _release_files(connection, photo_ids)
    is_planned_sql = _build_exists_sql("role = 'plan'")
    # A re-imported track supersedes its earlier import, even for photos to which it assigns no position.
    is_superseded_sql = """role = 'track' AND EXISTS (SELECT 1 FROM claims AS later
        WHERE later.photo = claims.photo AND later.origin = claims.origin AND later.id > claims.id)"""
    from_clause = "FROM claims WHERE photo = photos.id"
    execute_for_photos(
        connection,
        photo_ids,
        f"""DELETE FROM photos WHERE id IN {PHOTO_IDS_SQL} AND digest IS NULL
            AND NOT {_build_exists_sql("role IN ('plan', 'table')")} AND NOT {_HAS_LABELS_SQL}""",
        f"""UPDATE photos SET from_plan = {is_planned_sql},
            status = CASE WHEN digest NOT NULL THEN status WHEN NOT {is_planned_sql} THEN 'named'
                WHEN {_build_exists_sql("role = 'replaced'")} AND NOT {_HAS_LABELS_SQL}
                THEN 'replaced' ELSE 'planned' END,
            (lat, lon) = (SELECT lat, lon {from_clause} AND lat NOT NULL
                AND NOT ({is_superseded_sql}) {_PRECEDENCE_SQL}),
            heading = (SELECT heading {from_clause} AND (heading NOT NULL OR role = 'download') {_PRECEDENCE_SQL}),
            taken = (SELECT taken {from_clause} AND taken NOT NULL {_PRECEDENCE_SQL})
        WHERE id IN {PHOTO_IDS_SQL}""",
    )


def read_import_locations(study: Study, import_id: int | None, role: ProvenanceRole) -> pd.DataFrame:
    """Return the `LOCATION_COLUMNS` that `import_id` recorded with `role`, indexed by photo id."""
    sql = "SELECT photo, lat, lon, heading, taken FROM claims WHERE import = ? AND role = ? ORDER BY id"
    return study.query_frame(sql, import_id, role).set_index("photo").astype({"lat": float, "lon": float})


def list_track_photo_ids(study: Study, origin: str) -> list[int]:
    """Return the ids of the photos to which the track `origin` has been applied."""
    return [
        photo_id
        for (photo_id,) in study.query_rows("SELECT photo FROM claims WHERE role = 'track' AND origin = ?", origin)
    ]


def read_photo_origins(study: Study) -> pd.DataFrame:
    """Return the `name`, source path (`origin`) and `import` id of each imported photo."""
    return study.query_frame(
        """SELECT name, origin, import FROM claims JOIN photos ON photos.id = photo
        WHERE role = 'file' AND origin NOT NULL ORDER BY claims.id"""
    ).astype({"name": "str", "origin": "str", "import": "Int64"})
