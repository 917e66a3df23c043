"""In-place correction of an import's datum, UTC offset and positions. Its precedence is unchanged."""

import pandas as pd
import shapely

from streetsafe.storage import provenance
from streetsafe.storage.database import Study
from streetsafe.storage.imports import ImportRecord


def read_import_shapes(study: Study, import_id: int) -> pd.Series:
    """Return the WGS 84 geometries that `import_id` stored, indexed by rowid."""
    rows = study.query_frame("SELECT rowid AS row, shape FROM shapes WHERE import = ?", import_id)
    return pd.Series(shapely.from_wkb(rows["shape"].to_numpy(object)), rows["row"], dtype=object)


def store_correction(
    study: Study, record: ImportRecord, role: provenance.ProvenanceRole, locations: pd.DataFrame, shapes: pd.Series
) -> None:
    """Store the datum and UTC offset of `record`, with the recomputed `locations` and `shapes`."""
    with study.open_transaction("photos", "layers") as connection:
        sql = "UPDATE imports SET datum = ?, utc_offset = ? WHERE id = ?"
        connection.execute(sql, [record.datum, record.utc_offset, record.id])
        provenance.add_provenance(connection, record.id, role, locations)
        provenance.reconcile_photo_rows(connection, locations.index)
        rows = zip(shapely.to_wkb(shapes.to_numpy()), shapes.index.tolist(), strict=True)
        connection.executemany("UPDATE shapes SET shape = ? WHERE rowid = ?", rows)
