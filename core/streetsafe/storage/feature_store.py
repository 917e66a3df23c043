"""Storage of inference outputs: features, masks, embeddings and quality records. Scores are derived, not stored."""

import io
from collections.abc import Mapping, Sequence
from functools import lru_cache

import numpy as np
import pandas as pd
from PIL import Image
from pydantic import TypeAdapter

from streetsafe.arrays import FloatArray
from streetsafe.photo_features import FEATURE_NAMES, PhotoFeatures, QualityRecord, SegmentationMask
from streetsafe.storage.database import Study
from streetsafe.storage.inspections import store_inspections
from streetsafe.vision.inspection_table import stack_inspections

_USABLE_FEATURES_SQL = "measurements JOIN photos ON id = photo WHERE status != 'set_aside'"
_QUALITY_RECORD_ADAPTER = TypeAdapter(QualityRecord)


def serialise_quality_record(quality_record: QualityRecord) -> str:
    """Return `quality_record` as JSON, omitting default values."""
    return _QUALITY_RECORD_ADAPTER.dump_json(quality_record, exclude_defaults=True).decode()


@lru_cache(maxsize=1024)
def parse_quality_record(text: str) -> QualityRecord:
    """Parse the JSON that `serialise_quality_record` wrote."""
    return _QUALITY_RECORD_ADAPTER.validate_json(text)


def encode_mask_png(mask: SegmentationMask) -> bytes:
    """Return the segmentation `mask` as PNG bytes."""
    buffer = io.BytesIO()
    Image.fromarray(mask).save(buffer, "PNG")
    return buffer.getvalue()


def store_feature_arrays(
    study: Study,
    features: Mapping[int, tuple[str, FloatArray]],
    mask_pngs: Mapping[int, bytes],
    embeddings: Sequence[tuple[str, int, FloatArray]],
    quality_records: Mapping[int, QualityRecord] | None = None,
) -> None:
    """Store inference outputs in one transaction.

    `features` (segmenter, feature vector), `mask_pngs` and `quality_records` are keyed by photo id. `embeddings` holds
    (network, photo id, vector) rows.
    """
    with study.open_transaction("photos") as connection:
        # Delete the previous segmenter's embedding along with the features that are being replaced.
        connection.executemany(
            "DELETE FROM embeddings WHERE (network, photo) = "
            "(SELECT segmenter, photo FROM measurements WHERE photo = ?)",
            [(photo_id,) for photo_id in features],
        )
        connection.executemany(
            "INSERT OR REPLACE INTO measurements (photo, segmenter, measures) VALUES (?, ?, ?)",
            [
                (photo_id, segmenter, values.astype("<f4").tobytes())
                for photo_id, (segmenter, values) in features.items()
            ],
        )
        connection.executemany(
            "UPDATE measurements SET inspection = ? WHERE photo = ?",
            [
                (serialise_quality_record(quality_record), photo_id)
                for photo_id, quality_record in (quality_records or {}).items()
            ],
        )
        connection.executemany("INSERT OR REPLACE INTO sketches VALUES (?, ?)", mask_pngs.items())
        connection.executemany(
            "INSERT OR REPLACE INTO embeddings VALUES (?, ?, ?)",
            [(network, photo_id, vector.astype("<f2").tobytes()) for network, photo_id, vector in embeddings],
        )


def store_features(study: Study, features_by_id: Mapping[int, PhotoFeatures]) -> None:
    store_feature_arrays(
        study,
        {photo_id: (features.segmenter, features.feature_vector) for photo_id, features in features_by_id.items()},
        {photo_id: encode_mask_png(features.mask) for photo_id, features in features_by_id.items()},
        [
            (network, photo_id, vector)
            for photo_id, features in features_by_id.items()
            for network, vector in features.embeddings.items()
        ],
        {photo_id: features.quality_record for photo_id, features in features_by_id.items()},
    )
    inspections = {photo_id: features.inspection for photo_id, features in features_by_id.items()}
    store_inspections(study, stack_inspections(inspections))


def _decode_vectors(rows: list[tuple[int, bytes]], dtype: str) -> pd.DataFrame:
    values = np.frombuffer(b"".join(row[1] for row in rows), dtype).reshape(len(rows), -1 if rows else 0)
    return pd.DataFrame(values, index=pd.Index([row[0] for row in rows], dtype=int), copy=False)


def read_features(study: Study) -> pd.DataFrame:
    """Return `FEATURE_NAMES` and `segmenter` for each non-rejected photo that has features, indexed by id."""
    rows = study.query_rows(f"SELECT photo, measures, segmenter FROM {_USABLE_FEATURES_SQL} ORDER BY photo")
    frame = _decode_vectors(rows, "<f4").reindex(columns=range(len(FEATURE_NAMES))).set_axis(FEATURE_NAMES, axis=1)
    return frame.assign(segmenter=[row[2] for row in rows])


def read_quality_records(study: Study) -> dict[int, QualityRecord]:
    """Return the quality record of each non-rejected photo that has features, keyed by id."""
    return {
        photo_id: parse_quality_record(text)
        for photo_id, text in study.query_rows(f"SELECT photo, inspection FROM {_USABLE_FEATURES_SQL}")
    }


def read_quality_record(study: Study, photo_id: int) -> QualityRecord | None:
    """Return the quality record of `photo_id`, or None if the photo has no features."""
    rows = study.query_rows("SELECT inspection FROM measurements WHERE photo = ?", int(photo_id))
    return parse_quality_record(rows[0][0]) if rows else None


def read_processed_locations(study: Study) -> pd.DataFrame:
    """Return `lat` and `lon` of the non-rejected photos that have features, indexed by id."""
    sql = f"SELECT id, lat, lon FROM {_USABLE_FEATURES_SQL}"
    return study.query_frame(sql).set_index("id").astype(float)


def read_embeddings(study: Study, network: str) -> pd.DataFrame:
    """Return one network's embeddings, indexed by photo id."""
    sql = "SELECT photo, vector FROM embeddings WHERE network = ? ORDER BY photo"
    return _decode_vectors(study.query_rows(sql, network), "<f2")


def list_embedded_photo_ids(study: Study, network: str) -> list[int]:
    """Return the ids of the photos that have this network's embedding."""
    return [photo_id for (photo_id,) in study.query_rows("SELECT photo FROM embeddings WHERE network = ?", network)]


def read_mask(study: Study, photo_id: int) -> SegmentationMask | None:
    """Return the segmentation mask of `photo_id`, or None if none is stored."""
    rows = study.query_rows("SELECT png FROM sketches WHERE photo = ?", int(photo_id))
    return np.asarray(Image.open(io.BytesIO(rows[0][0]))) if rows else None


def has_no_features(study: Study) -> bool:
    """Return whether no photo of `study` has features."""
    return not study.query_rows("SELECT 1 FROM measurements LIMIT 1")


def has_features_from_files(study: Study) -> bool:
    """Return whether any photo has both features and a file. Some examples have only features."""
    return bool(study.query_rows("SELECT 1 FROM measurements JOIN photos ON id = photo WHERE file NOT NULL LIMIT 1"))
