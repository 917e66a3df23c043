"""Storage of photos: the `photos` table, image files, the blurred image cache, planned points and rejection."""

import hashlib
import json
import sqlite3
from collections import Counter
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import pandas as pd
import pyarrow as pa

from streetsafe.files import write_atomically
from streetsafe.geolocation import CaptureMetadata
from streetsafe.photo_status import PhotoStatus, select_usable_photos
from streetsafe.rejection_reasons import RejectionReason
from streetsafe.storage import provenance
from streetsafe.storage.database import Study
from streetsafe.storage.locking import StudyOperation
from streetsafe.storage.photo_cleanup import delete_files_afterwards
from streetsafe.storage.provenance import IS_RESERVED_SQL, PHOTO_IDS_SQL
from streetsafe.storage.sql_frames import to_sql_rows
from streetsafe.tabular.name_matching import match_names, normalise_name

LOCATION_COLUMNS = provenance.LOCATION_COLUMNS
_COLUMN_TYPES = {
    "id": pa.int64(),
    **dict.fromkeys(["name", "digest", "file"], pa.large_string()),
    **dict.fromkeys(["lat", "lon", "heading"], pa.float64()),
    **dict.fromkeys(["taken", "author", "licence", "status", "problem"], pa.large_string()),
    "from_plan": pa.int8(),
}
_DELETE_REPLACED_POINT_SQL = "DELETE FROM photos WHERE name = ? AND status = 'replaced'"
PLACEHOLDER_STATUSES = (PhotoStatus.PLANNED, PhotoStatus.NAMED)


@dataclass(frozen=True)
class PendingPhoto:
    """A photo whose file is in the study directory, and whose row is not yet inserted."""

    name: str
    digest: str
    file: str
    capture: CaptureMetadata
    problem: RejectionReason | None
    author: str | None = None
    licence: str | None = None
    origin: str | None = None
    """The source path of the file."""

    def to_row(self) -> dict[str, object]:
        """Return the values of the photo's row, by column."""
        status = PhotoStatus.REJECTED if self.problem else PhotoStatus.ACCEPTED
        return vars(self) | vars(self.capture) | {"status": status}


def compute_digest(content: bytes) -> str:
    """Return the content hash that identifies a photo independently of its name."""
    return hashlib.sha256(content).hexdigest()[:32]


def read_photo_table(study: Study) -> pd.DataFrame:
    """Return every column of the photos, indexed by id."""
    # Arrow transposes rows into columns several times faster than pandas.
    sql = f"SELECT {', '.join(_COLUMN_TYPES)} FROM photos WHERE status != 'replaced' ORDER BY id"
    rows = pa.array(study.query_rows(sql), pa.struct(_COLUMN_TYPES.items()))
    frame = pa.Table.from_struct_array(rows).to_pandas()
    return frame.astype({"from_plan": bool}).set_index("id")


def get_photo_path(study: Study, file_name: str) -> Path:
    """Return the path of the study's copy of the photo `file_name`."""
    return study.directory / "photos" / file_name[:2] / Path(file_name).name


def get_blurred_path(study: Study, file_name: str, variant: str) -> Path:
    """Return the cache path of the blurred `variant` of a photo. Backups exclude this cache."""
    return study.directory / "blurred" / file_name[:2] / f"{Path(file_name).stem}-{variant}.jpg"


def _write_image_file(target: Path, content: bytes) -> None:
    # Never create the study directory itself: it may just have been moved to the trash.
    for directory in (target.parents[1], target.parent):
        directory.mkdir(exist_ok=True)
    with write_atomically(target) as temporary_path:
        temporary_path.write_bytes(content)


def store_blurred_image(study: Study, file_name: str, variant: str, content: bytes) -> None:
    """Cache the blurred `variant` of a photo. Write errors, as in a read-only directory, are ignored."""
    with suppress(OSError):
        _write_image_file(get_blurred_path(study, file_name, variant), content)


def store_photo_file(study: Study, content: bytes, digest: str, suffix: str) -> str:
    """Copy `content` into the study, independent of the original file, and return the copy's file name."""
    target = get_photo_path(study, digest + suffix)
    _write_image_file(target, content)
    return target.name


def find_stored_digests(study: Study, table: pd.DataFrame) -> set[str]:
    """Return the digests of the photos in `table` whose files exist on disk."""
    rows_with_files = table.dropna(subset="file")
    return {
        digest
        for digest, file_name in zip(rows_with_files["digest"], rows_with_files["file"], strict=True)
        if get_photo_path(study, file_name).exists()
    }


def _make_unique_photo_name(connection: sqlite3.Connection, name: str) -> str:
    """Return `name`, with a numeric suffix if it is in use: two cameras can both write IMG_0001.jpg."""
    stem, dot, suffix = name.rpartition(".") if "." in name else (name, "", "")
    candidate = name
    number = 1
    name_exists_sql = f"SELECT 1 FROM photos WHERE name = ? AND (digest NOT NULL OR {IS_RESERVED_SQL})"
    while connection.execute(name_exists_sql, [candidate]).fetchone():
        number += 1
        candidate = f"{stem} ({number}){dot}{suffix}"
    return candidate


def _upsert_photo_row(connection: sqlite3.Connection, pending_photo: PendingPhoto) -> tuple[int, bool]:
    """Upsert the row of `pending_photo`. Return its id and whether its name received a numeric suffix.

    A placeholder row with the same name or digest is reused, and keeps its position.
    """
    sql = "SELECT name FROM photos WHERE digest = ?1 OR former_digest = ?1 ORDER BY digest IS NULL"
    digest_match = connection.execute(sql, [pending_photo.digest]).fetchone()
    name = digest_match[0] if digest_match else _make_unique_photo_name(connection, pending_photo.name)
    cursor = connection.execute(
        """INSERT INTO photos (name, digest, file, author, licence, status, problem)
        VALUES (:name, :digest, :file, :author, :licence, :status, :problem)
        ON CONFLICT (name) DO UPDATE SET digest = :digest, file = :file, former_digest = NULL,
            author = coalesce(:author, author), licence = coalesce(:licence, licence),
            status = iif(status = 'put_back', status, :status), problem = iif(status = 'put_back', NULL, :problem)
        RETURNING id""",
        pending_photo.to_row() | {"name": name},
    )
    return cursor.fetchone()[0], not digest_match and name != pending_photo.name


def add_photos(study: Study, pending_photos: Iterable[PendingPhoto]) -> int:
    """Insert `pending_photos` in one transaction, and return how many names received a numeric suffix."""
    renamed_count = 0
    with study.open_transaction("photos") as connection:
        locations = {}
        for pending_photo in pending_photos:
            photo_id, was_renamed = _upsert_photo_row(connection, pending_photo)
            locations[photo_id] = pending_photo.to_row()
            renamed_count += was_renamed
        provenance.add_provenance(
            connection, study.import_id, "file", pd.DataFrame.from_dict(locations, orient="index")
        )
        provenance.reconcile_photo_rows(connection, locations)
    return renamed_count


def record_duplicate_photos(study: Study, origins: Mapping[str, str]) -> None:
    """Add provenance for re-imported photos to the current import. `origins` maps digest to source path."""
    with study.open_transaction("photos") as connection:
        photo_ids = [
            connection.execute("SELECT id FROM photos WHERE digest = ?", [digest]).fetchone()[0] for digest in origins
        ]
        connection.executemany(
            f"""INSERT OR IGNORE INTO claims (import, origin, photo, role, lat, lon, heading, taken)
            SELECT ?, ?, photo, 'file', lat, lon, heading, taken FROM claims
            WHERE photo = ? AND {provenance.SUPPLIES_FILE_SQL} LIMIT 1""",
            [(study.import_id, origin, photo_id) for origin, photo_id in zip(origins.values(), photo_ids, strict=True)],
        )


def get_or_create_photo_ids(connection: sqlite3.Connection, names: Iterable[str]) -> dict[str, int]:
    """Return the photo id for each of `names`. An unknown name gets a placeholder row."""
    names = list(dict.fromkeys(names))
    ids_by_name = dict(connection.execute("SELECT name, id FROM photos WHERE status != 'replaced'"))
    matches = match_names(names, ids_by_name)
    new_names: dict[str, str] = {}
    for name in names:
        if name not in matches:
            new_names.setdefault(normalise_name(name), name)
    connection.executemany(_DELETE_REPLACED_POINT_SQL, [(name,) for name in new_names.values()])
    created_rows = connection.execute(
        "INSERT INTO photos (name, status) SELECT value, 'named' FROM json_each(?) ORDER BY key RETURNING name, id",
        [json.dumps(list(new_names.values()))],
    )
    created_ids = {normalise_name(name): photo_id for name, photo_id in created_rows}
    return {
        name: ids_by_name[matches[name]] if name in matches else created_ids[normalise_name(name)] for name in names
    }


def _apply_locations(
    connection: sqlite3.Connection, study: Study, locations: pd.DataFrame, role: provenance.ProvenanceRole
) -> None:
    provenance.add_provenance(connection, study.import_id, role, locations)
    provenance.reconcile_photo_rows(connection, locations.index)


def set_locations(study: Study, locations: pd.DataFrame, role: provenance.ProvenanceRole = "moved") -> None:
    """Set `LOCATION_COLUMNS` from `locations`, indexed by photo id. A missing value keeps the current one."""
    with study.open_transaction("photos") as connection:
        _apply_locations(connection, study, locations, role)


def set_locations_by_name(study: Study, locations: pd.DataFrame) -> pd.Index:
    """Store a table's `locations`, indexed by photo name, and return the photo id of each row."""
    with study.open_transaction("photos") as connection:
        photo_ids = locations.index.map(get_or_create_photo_ids(connection, locations.index))
        _apply_locations(connection, study, locations.set_axis(photo_ids), "table")
    return photo_ids


def delete_photos(study: Study, photo_ids: Iterable[int]) -> None:
    """Delete the photos `photo_ids` and their files from all imports. Votes and labels remain, keyed by name."""
    photo_ids = list(photo_ids)
    with delete_files_afterwards(study, StudyOperation.PHOTO_DELETION), study.open_transaction("photos") as connection:
        provenance.execute_for_photos(connection, photo_ids, f"DELETE FROM claims WHERE photo IN {PHOTO_IDS_SQL}")
        provenance.reconcile_photo_rows(connection, photo_ids)


def get_next_point_number(study: Study) -> int:
    """Return one more than the highest number in names of the form point-007."""
    sql = "SELECT coalesce(max(CAST(substr(name, 7) AS INTEGER)), 0) + 1 FROM photos WHERE name LIKE 'point-%'"
    return study.query_rows(sql)[0][0]


def replace_plan(study: Study, points: pd.DataFrame) -> None:
    """Replace the planned points that have no photo yet by rows of `name`, `lat`, `lon` and `heading`."""
    with study.open_transaction("photos") as connection:
        unfilled_ids = [
            photo_id for (photo_id,) in connection.execute("SELECT id FROM photos WHERE status = 'planned'")
        ]
        _apply_locations(connection, study, pd.DataFrame(index=unfilled_ids), "replaced")
        connection.executemany(_DELETE_REPLACED_POINT_SQL, to_sql_rows(points, ["name"]))
        sql = "INSERT INTO photos (name, status) VALUES (?, 'planned') RETURNING id"
        photo_ids = [connection.execute(sql, [name]).fetchone()[0] for name in points["name"]]
        _apply_locations(connection, study, points.set_axis(photo_ids), "plan")


def reject_photos(study: Study, reasons_by_id: Mapping[int, RejectionReason]) -> None:
    """Mark each photo in `reasons_by_id` as rejected, with its rejection reason."""
    with study.open_transaction("photos") as connection:
        rows = [(rejection_reason, int(photo_id)) for photo_id, rejection_reason in reasons_by_id.items()]
        connection.executemany("UPDATE photos SET status = 'set_aside', problem = ? WHERE id = ?", rows)


def count_rejection_reasons(study: Study) -> Counter[str]:
    """Return the number of rejected photos per rejection reason."""
    return Counter(
        dict(study.query_rows("SELECT problem, count(*) FROM photos WHERE problem NOT NULL GROUP BY problem"))
    )


def reinstate_photos(study: Study, photo_ids: Iterable[int]) -> None:
    """Clear the rejection reason of `photo_ids`, and exempt them from later quality checks."""
    with study.open_transaction("photos") as connection:
        rows = [(int(photo_id),) for photo_id in photo_ids]
        connection.executemany("UPDATE photos SET status = 'put_back', problem = NULL WHERE id = ?", rows)


def list_photo_names(study: Study) -> list[str]:
    """Return all photo names, including placeholder rows that only a table references."""
    return [name for (name,) in study.query_rows("SELECT name FROM photos WHERE status != 'replaced'")]


def has_photo_files(study: Study) -> bool:
    """Return whether the study has any photo file. Some examples have only features."""
    return (study.directory / "photos").is_dir() and bool(
        study.query_rows("SELECT 1 FROM photos WHERE file NOT NULL LIMIT 1")
    )


def count_photos_by_status(study: Study) -> dict[str, tuple[int, int]]:
    """Return, by status, the number of rows and the number of those that have a position."""
    rows = study.query_rows("SELECT status, count(*), count(lat) FROM photos GROUP BY status")
    return {status: (row_count, located_count) for status, row_count, located_count in rows}


def has_positions(study: Study) -> bool:
    """Return whether any photo or planned point has a position."""
    return bool(study.query_rows("SELECT 1 FROM photos WHERE lat NOT NULL AND status != 'replaced' LIMIT 1"))


def count_empty_points(study: Study) -> int:
    """Return how many planned points have no photo yet."""
    return study.query_rows("SELECT count(*) FROM photos WHERE status = 'planned'")[0][0]


def select_empty_points(table: pd.DataFrame) -> pd.DataFrame:
    """Return the planned points in `table` that have no photo yet."""
    return table[table["status"] == PhotoStatus.PLANNED]


def select_filled_points(table: pd.DataFrame) -> pd.DataFrame:
    """Return the planned points in `table` that have a photo."""
    return table[table["from_plan"] & (table["status"] != PhotoStatus.PLANNED)]


def select_unlocated_photos(table: pd.DataFrame) -> pd.DataFrame:
    """Return the rows of `table` that have a file and no position, and are not rejected."""
    return select_usable_photos(table[table["lat"].isna()])
