"""Refits a study's conditions to the planner's decisions on problems: preview, apply and undo."""

from dataclasses import dataclass, replace

import pandas as pd

from streetsafe.errors import InputError
from streetsafe.i18n import Message
from streetsafe.scoring import readout_corrections
from streetsafe.scoring.diagnosis import Diagnosis, diagnose_photos
from streetsafe.scoring.study_results import StudyResults
from streetsafe.storage import readouts
from streetsafe.storage.database import Study
from streetsafe.storage.problem_records import read_problem_records


@dataclass(frozen=True)
class RefitPreview:
    revision: int
    """The revision under which `apply_refit` stores the corrections."""
    diagnosis: Diagnosis
    """With the new corrections."""
    changes: pd.DataFrame
    """The result of `readout_corrections.summarise_changes`."""

    @property
    def has_changes(self) -> bool:
        return bool(self.changes[["gained", "lost"]].any(axis=None))


def read_decision_labels(study: Study, results: StudyResults) -> dict[str, pd.Series]:
    """Return, by condition, whether each photo of a confirmed, added or dismissed problem shows it."""
    return readout_corrections.extract_decision_labels(read_problem_records(study), results.diagnosis)


def preview_refit(study: Study, results: StudyResults) -> RefitPreview:
    """Fit corrections to the study's current decisions, and return their effect. Nothing is stored."""
    labels = read_decision_labels(study, results)
    if not labels:
        raise InputError(Message("There is nothing to learn from yet. Confirm or dismiss some problems first."))
    current = results.diagnosis
    refitted_readouts = replace(current.readouts, corrections=readout_corrections.fit_corrections(results, labels))
    refitted = diagnose_photos(results.model, results.feature_set, current.inspections, refitted_readouts)
    revision = readouts.read_correction_revision(study, results.model) + 1
    return RefitPreview(revision, refitted, readout_corrections.summarise_changes(current, refitted, labels))


def apply_refit(study: Study, results: StudyResults, preview: RefitPreview) -> None:
    """Store the corrections of `preview`. Repeating the call has no further effect."""
    readouts.store_corrections(study, results.model, preview.revision, preview.diagnosis.readouts.corrections)


def undo_refit(study: Study, results: StudyResults, revision: int) -> None:
    """Return to the corrections that preceded `revision`. Repeating the call has no further effect."""
    readouts.store_corrections(study, results.model, revision, {})
