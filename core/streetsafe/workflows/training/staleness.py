"""Detects stale model comparisons and evaluations from hashes of their inputs."""

import hashlib

import numpy as np
import pandas as pd

from streetsafe.evaluation.result_tables import EvaluationInputHashes, EvaluationResult
from streetsafe.i18n import join_sentences, tr
from streetsafe.storage import feature_store, models
from streetsafe.storage.database import Study
from streetsafe.workflows.training.expert_tables import read_expert_table
from streetsafe.workflows.training.labels import compute_study_labels


def _hash_values(values: pd.Series | pd.DataFrame) -> str:
    return hashlib.sha256(values.to_csv(header=False, lineterminator="\n").encode()).hexdigest()[:12]


def compute_input_fingerprint(study: Study, safe_probabilities: pd.Series | None = None) -> EvaluationInputHashes:
    """Return the active model key and the hashes of the labels and the expert table.

    `safe_probabilities` is the result of `compute_study_labels`, if the caller already has it.
    """
    safe_probabilities = compute_study_labels(study) if safe_probabilities is None else safe_probabilities
    # A bundled study stores labels to three decimals and omits those equal to 0.5, so normalise in the same way.
    thousandths = np.rint(
        1000 * safe_probabilities[safe_probabilities.index.isin(feature_store.read_processed_locations(study).index)]
    ).astype(int)
    return EvaluationInputHashes(
        model="".join(models.get_model_history(study)[-1:]),
        labels=_hash_values(thousandths[thousandths != 500]),
        expert=_hash_values(read_expert_table(study)),
    )


def _format_input_changes(
    stored_fingerprint: EvaluationInputHashes, current_fingerprint: EvaluationInputHashes
) -> list[str]:
    messages = [tr("The model in use has changed.")] if stored_fingerprint.model != current_fingerprint.model else []
    return messages + (
        [tr("The labels have changed.")] if stored_fingerprint.labels != current_fingerprint.labels else []
    )


def format_stale_comparison_warning(
    stored_fingerprint: EvaluationInputHashes, current_fingerprint: EvaluationInputHashes
) -> str:
    """Return a message that explains why a training run's comparison is stale, or "" if it is current."""
    changes = _format_input_changes(stored_fingerprint, current_fingerprint)
    if not changes:
        return ""
    return join_sentences(tr("This comparison is out of date."), *changes, tr("Train a model again to update it."))


def format_stale_evaluation_warning(findings: EvaluationResult, current_fingerprint: EvaluationInputHashes) -> str:
    """Return a message that explains why `findings` is stale, or "" if it is current."""
    stored_fingerprint = findings.basis
    changes = (
        _format_input_changes(stored_fingerprint, current_fingerprint)
        if stored_fingerprint
        else [tr("It was made by an earlier version of Streetsafe.")]
    )
    if stored_fingerprint and stored_fingerprint.expert != current_fingerprint.expert:
        changes.append(tr("The expert table has changed."))
    if not changes:
        return ""
    return join_sentences(tr("This evaluation is out of date."), *changes, tr("Run the evaluation again to update it."))
