"""Storage of a study's readouts: corrections with their history, and taught conditions with their labels."""

import hashlib
from collections.abc import Collection, Mapping

import pandas as pd
from safetensors.numpy import load, save

from streetsafe.learning.model import SafetyModel
from streetsafe.learning.study_readouts import LinearReadout, LogitCorrection, StudyReadouts
from streetsafe.scoring.diagnosis import supports_inspection
from streetsafe.storage.database import Study
from streetsafe.vision.inspection import load_inspection_head

_LATEST_REVISION_SQL = "(SELECT coalesce(max(revision), 0) FROM readout_corrections WHERE basis = ?1)"


def _compute_basis(model: SafetyModel) -> str:
    """Return an id of the classifiers whose logits a correction adjusts. Retraining the reward preserves it."""
    conditions = model.reward.conditions
    digest = hashlib.sha256(conditions.detector.weights.tobytes() if conditions else b"").hexdigest()[:12]
    return f"{digest}-{load_inspection_head().id}" if supports_inspection(model) else digest


def read_correction_revision(study: Study, model: SafetyModel) -> int:
    """Return the number of corrections of `model` that have been applied and not undone."""
    return study.query_rows(f"SELECT {_LATEST_REVISION_SQL}", _compute_basis(model))[0][0]


def store_corrections(
    study: Study, model: SafetyModel, revision: int, corrections: Mapping[str, LogitCorrection]
) -> None:
    """Store `corrections` as `revision`, replacing it if it exists."""
    basis = _compute_basis(model)
    rows = [(basis, revision, name, save(vars(correction))) for name, correction in corrections.items()]
    with study.open_transaction("photos") as connection:
        connection.execute("DELETE FROM readout_corrections WHERE basis = ? AND revision >= ?", (basis, revision))
        connection.executemany("INSERT INTO readout_corrections VALUES (?, ?, ?, ?)", rows)


def read_readouts(study: Study, model: SafetyModel) -> StudyReadouts:
    """Return the latest corrections of `model`, and the active taught conditions that were fitted on its embedding."""
    correction_rows = study.query_rows(
        "SELECT condition, coefficients FROM readout_corrections "
        f"WHERE basis = ?1 AND revision = {_LATEST_REVISION_SQL}",
        _compute_basis(model),
    )
    taught_rows = study.query_rows(
        "SELECT name, coefficients FROM taught_conditions WHERE network = ? ORDER BY rowid", model.card.embedding
    )
    labels = {name: read_taught_labels(study, name)["is_present"] for name, _ in taught_rows}
    corrections = {name: LogitCorrection(**load(content)) for name, content in correction_rows}
    taught = {name: LinearReadout(**load(content)) for name, content in taught_rows}
    return StudyReadouts(corrections, taught, labels)


def list_taught_conditions(study: Study) -> list[str]:
    """Return the names of all taught conditions, active or not, oldest first."""
    return [name for (name,) in study.query_rows("SELECT name FROM taught_conditions ORDER BY rowid")]


def add_taught_condition(study: Study, name: str) -> None:
    with study.open_transaction() as connection:
        connection.execute("INSERT OR IGNORE INTO taught_conditions (name) VALUES (?)", (name,))


def delete_taught_condition(study: Study, name: str) -> None:
    """Delete the taught condition `name`, with its labels and corrections."""
    with study.open_transaction("photos") as connection:
        connection.execute("DELETE FROM taught_conditions WHERE name = ?", (name,))
        connection.execute("DELETE FROM readout_corrections WHERE condition = ?", (name,))


def store_taught_readout(study: Study, name: str, network: str, readout: LinearReadout | None) -> None:
    """Activate the taught condition `name` with `readout` on the `network` embedding, or deactivate it with None."""
    values = (network, save(vars(readout))) if readout else (None, None)
    with study.open_transaction("photos") as connection:
        connection.execute("UPDATE taught_conditions SET network = ?, coefficients = ? WHERE name = ?", (*values, name))


def read_taught_labels(study: Study, name: str) -> pd.DataFrame:
    """Return the boolean `is_present` and `was_detected` by photo id, in the order in which they were first given."""
    sql = "SELECT photo, is_present, was_detected FROM taught_labels WHERE condition = ? ORDER BY id"
    return study.query_frame(sql, name).astype({"photo": int}).set_index("photo").astype(bool)


def store_taught_labels(
    study: Study, name: str, labels: Mapping[int, bool | None], detected_ids: Collection[int] = ()
) -> None:
    """Store `labels` by photo id, where None deletes one. A changed label keeps its first `was_detected`."""
    deleted_rows = [(name, photo_id) for photo_id, label in labels.items() if label is None]
    rows = [
        (label, photo_id in detected_ids, name, photo_id) for photo_id, label in labels.items() if label is not None
    ]
    with study.open_transaction() as connection:
        connection.executemany("DELETE FROM taught_labels WHERE condition = ? AND photo = ?", deleted_rows)
        # The join skips a condition or a photo that another window has deleted.
        connection.executemany(
            "INSERT INTO taught_labels (condition, photo, is_present, was_detected) "
            "SELECT taught_conditions.name, photo, ?, ? FROM taught_conditions, measurements "
            "WHERE taught_conditions.name = ? AND photo = ? ON CONFLICT DO UPDATE SET is_present = excluded.is_present",
            rows,
        )
