"""The steps of the migration to format 3 that SQL cannot express. They run after `to_3.sql`, in its transaction."""

import sqlite3
from collections.abc import Callable

from streetsafe.spatial import lines
from streetsafe.spatial.projections import create_points
from streetsafe.storage import stretch_sync
from streetsafe.storage.migrations.catalogue_to_rules import convert_catalogue_to_rules
from streetsafe.storage.sql_frames import read_frame


def _are_stored_stretches_outdated(connection: sqlite3.Connection) -> bool:
    """Return whether release 0.6.0 would have cut the stretches again on its next read. Distances are its metres."""
    stored = stretch_sync.read_stored_stretches(connection).query("not retired")
    if stretch_sync.get_roads_fingerprint(stored) != stretch_sync.compute_roads_fingerprint(connection):
        return True
    sql = "SELECT lat, lon, status FROM photos WHERE lat NOT NULL AND digest NOT NULL"
    photos = read_frame(connection, sql).astype({"lat": float, "lon": float})
    points = lines.project_to_mercator(create_points(photos))
    stretch_lines = lines.project_to_mercator(stored["shape"].to_numpy())
    is_unassigned = lines.find_nearest(points[photos["status"] != "set_aside"], stretch_lines, 51) < 0
    is_orphaned = lines.find_nearest(stretch_lines[stored["roads"].isna()], points, 100) < 0
    return bool(is_unassigned.any() or is_orphaned.any())


def _derive_missing_stretches(connection: sqlite3.Connection) -> None:
    """Derive the stretches if they are absent or outdated. Format 2 stored them only when a study was read."""
    if _are_stored_stretches_outdated(connection):
        connection.execute("UPDATE stretch_state SET is_stale = 1")
        stretch_sync.sync_stretches(connection)


STEPS: tuple[Callable[[sqlite3.Connection], None], ...] = (
    convert_catalogue_to_rules,
    _derive_missing_stretches,
)
