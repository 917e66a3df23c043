"""Storage of inspections. One is deleted together with its photo's features, because it depends on the same checks."""

import numpy as np
import pandas as pd

from streetsafe.storage.database import Study
from streetsafe.vision.inspection import REGIONS, load_inspection_head
from streetsafe.vision.inspection_table import NO_INSPECTIONS, InspectionTable


def store_inspections(study: Study, inspections: InspectionTable) -> None:
    """Store `inspections`, which the bundled head computed, in one transaction."""
    if inspections.index.empty:
        return
    network = load_inspection_head().id
    arrays = (inspections.logits.astype("<f4"), inspections.peaks.astype("<f2"), inspections.embeddings.astype("<f2"))
    rows = [
        (photo_id, network, *(array[row_index].tobytes() for array in arrays))
        for row_index, photo_id in enumerate(inspections.index.tolist())
    ]
    with study.open_transaction("photos") as connection:
        connection.executemany("INSERT OR REPLACE INTO inspections VALUES (?, ?, ?, ?, ?)", rows)


def read_inspections(study: Study) -> InspectionTable:
    """Return the inspections that the bundled head computed, indexed by photo id."""
    sql = "SELECT photo, logits, peaks, embeddings FROM inspections WHERE network = ? ORDER BY photo"
    rows = study.query_rows(sql, load_inspection_head().id)
    if not rows:
        return NO_INSPECTIONS
    photo_ids, logits, peaks, embeddings = zip(*rows, strict=True)
    return InspectionTable(
        pd.Index(photo_ids),
        np.frombuffer(b"".join(logits), "<f4").reshape(len(rows), -1),
        np.frombuffer(b"".join(peaks), "<f2").reshape(len(rows), -1, 2),
        np.frombuffer(b"".join(embeddings), "<f2").reshape(len(rows), len(REGIONS), -1),
    )
