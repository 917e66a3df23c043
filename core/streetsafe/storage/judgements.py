"""Storage of safe/unsafe labels, entered by a planner or imported from a label table."""

import pandas as pd

from streetsafe.storage import photos
from streetsafe.storage.database import Study


def read_judgements(study: Study) -> pd.Series:
    """Return the probability of "safe", indexed by photo id. The latest judgement of a photo takes precedence."""
    return pd.Series(dict(study.query_rows("SELECT photo, safe FROM judgements ORDER BY photo, id")), dtype=float)


def store_judgements(study: Study, safe_probabilities: pd.Series) -> list[int]:
    """Store `safe_probabilities`, indexed by photo name, superseding earlier judgements. Return the photo ids."""
    with study.open_transaction("labels", "photos") as connection:
        ids_by_name = photos.get_or_create_photo_ids(connection, safe_probabilities.index)
        rows = [(study.import_id, ids_by_name[name], value) for name, value in safe_probabilities.items()]
        connection.executemany("INSERT INTO judgements (import, photo, safe) VALUES (?, ?, ?)", rows)
    return list(ids_by_name.values())


def set_judgement(study: Study, photo_id: int, is_safe: bool | None) -> None:
    """Set the manual judgement of `photo_id`, or delete it if `is_safe` is None."""
    with study.open_transaction("labels") as connection:
        connection.execute("DELETE FROM judgements WHERE photo = ? AND import IS NULL", [int(photo_id)])
        if is_safe is not None:
            connection.execute("INSERT INTO judgements (photo, safe) VALUES (?, ?)", [int(photo_id), float(is_safe)])
