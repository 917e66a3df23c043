"""Storage of imagery provider results (downloads and misses), so that no paid request is repeated."""

import pandas as pd

from streetsafe.storage import photos, provenance
from streetsafe.storage.database import Study


def read_misses(study: Study, provider: str) -> pd.DataFrame:
    """Return `lat` and `lon` of the points for which the provider had no usable photo."""
    return study.query_frame("SELECT lat, lon FROM misses WHERE provider = ?", provider).astype(float)


def store_downloaded_photo(study: Study, photo_id: int, pending_photo: photos.PendingPhoto) -> bool:
    """Store `pending_photo` and its position in the planned row `photo_id`. Return False if it is a duplicate."""
    with study.open_transaction("photos") as connection:
        if connection.execute("SELECT 1 FROM photos WHERE digest = ?", [pending_photo.digest]).fetchone():
            return False
        connection.execute(
            """UPDATE photos SET digest = :digest, file = :file, former_digest = NULL,
            author = :author, licence = :licence, status = :status, problem = :problem
            WHERE id = :id""",
            pending_photo.to_row() | {"id": int(photo_id)},
        )
        provenance.add_provenance(
            connection, study.import_id, "download", pd.DataFrame([vars(pending_photo.capture)], [photo_id])
        )
        provenance.reconcile_photo_rows(connection, [photo_id])
    return True


def record_miss(study: Study, provider: str, lat: float, lon: float) -> None:
    with study.open_transaction() as connection:
        connection.execute("INSERT OR IGNORE INTO misses VALUES (?, ?, ?)", [provider, lat, lon])


def clear_misses(study: Study, provider: str) -> None:
    """Delete the misses of `provider`, so that those locations are requested again."""
    with study.open_transaction() as connection:
        connection.execute("DELETE FROM misses WHERE provider = ?", [provider])
