"""Reading and renaming of stretches. `stretch_sync` derives them, and scores are computed, not stored."""

import pandas as pd

from streetsafe.storage import stretch_sync
from streetsafe.storage.database import Study


def read_stretch_table(study: Study) -> pd.DataFrame:
    """Return all stretches, including retired ones, indexed by id. `shape` is in WGS 84.

    While an import runs, or after it was killed, the stretches are derived in memory and not stored.
    """
    with study.open_connection() as connection:
        connection.execute("BEGIN")  # All queries read one snapshot.
        stored = stretch_sync.read_stored_stretches(connection)
        is_stale = stretch_sync.are_stretches_stale(connection)
        return stretch_sync.derive_stretches(connection, stored) if is_stale else stored


def rename_stretch(study: Study, stretch_id: int, name: str) -> None:
    """Set the user-defined name of a stretch. An empty `name` clears it."""
    with study.open_transaction("layers") as connection:
        connection.execute("UPDATE stretches SET own_name = ? WHERE id = ?", [name.strip() or None, int(stretch_id)])
