"""Inspects a study's photos. Results are stored in batches, so an interrupted run resumes."""

from collections.abc import Iterator
from itertools import batched

import pandas as pd

from streetsafe.errors import InputError, PhotoError
from streetsafe.i18n import Message, gettext_noop
from streetsafe.inference.local import InferenceInput, InferenceRunner, inspect_photo, run_locally
from streetsafe.inference.pipeline import fetch_networks
from streetsafe.learning.model import SafetyModel
from streetsafe.parallel import WRITE_BATCH_SIZE
from streetsafe.photo_features import Inspection
from streetsafe.progress import ProgressCallback, ProgressUpdate, ignore_progress
from streetsafe.scoring.diagnosis import supports_inspection
from streetsafe.scoring.inspection_sampling import select_inspection_sample
from streetsafe.scoring.stretch_scores import StretchScores
from streetsafe.scoring.study_results import StudyResults
from streetsafe.storage import models, photos
from streetsafe.storage.database import Study
from streetsafe.storage.inspections import store_inspections
from streetsafe.storage.locking import StudyOperation, with_study_lock
from streetsafe.vision.inspection_table import stack_inspections
from streetsafe.vision.network_download import has_network
from streetsafe.workflows.inference.analysis import require_photo_copies
from streetsafe.workflows.inference.network_selection import select_study_networks
from streetsafe.workflows.results.stretch_scores import compute_stretch_scores
from streetsafe.workflows.results.study_scores import compute_study_results

INSPECTION_STAGE = gettext_noop("Inspecting photos")


def require_inspection_support(model: SafetyModel) -> None:
    """Raise `InputError` unless photos can be inspected with `model`."""
    if not supports_inspection(model):
        raise InputError(
            Message(
                "Photos can be inspected only with the current detailed model, and the model in use is {name}. Choose "
                "the detailed model, on the Study page or with `--model detailed`.",
                name=model.card.name,
            )
        )


def can_inspect(model: SafetyModel) -> bool:
    """Return whether photos can be inspected with `model` now, without a download."""
    return supports_inspection(model) and has_network()


def list_pending_photos(results: StudyResults, stretches: StretchScores, *, all_photos: bool = False) -> pd.Index:
    """Return the ids of the photos that await inspection, in order: the sample and, with `all_photos`, the rest."""
    if not supports_inspection(results.model):
        return pd.Index([], dtype=int)
    is_inspected = results.diagnosis.is_inspected
    photo_ids = select_inspection_sample(stretches, is_inspected)
    if all_photos:
        uninspected_ids = results.scored_photos["score"][~is_inspected].sort_values().index
        photo_ids = photo_ids.append(uninspected_ids).unique()
    return photo_ids[results.photos.loc[photo_ids, "file"].notna()]


def needs_inspection(study: Study) -> bool:
    """Return whether `inspect_study` would inspect any photo of `study`."""
    if not can_inspect(models.load_active_model(study)):
        return False
    results = compute_study_results(study)
    return len(list_pending_photos(results, compute_stretch_scores(study, results))) > 0


def _inspect_photos(
    study: Study, results: StudyResults, photo_ids: pd.Index, progress: ProgressCallback, runner: InferenceRunner
) -> int:
    """Inspect and store `photo_ids`, in order, and return how many could be read."""
    require_photo_copies(study, results.photos.loc[photo_ids])
    network_config = select_study_networks(study, results.model)
    fetch_networks(network_config, progress)
    inputs = (
        InferenceInput(photos.get_photo_path(study, file), quality_record=results.quality_records[photo_id])
        for photo_id, file in results.photos.loc[photo_ids, "file"].to_dict().items()
    )

    def iter_outputs() -> Iterator[tuple[int, Inspection | PhotoError]]:
        progress(ProgressUpdate(INSPECTION_STAGE, 0, len(photo_ids)))
        for completed_count, output in enumerate(runner(inspect_photo, network_config, inputs), 1):
            yield photo_ids[completed_count - 1], output
            progress(ProgressUpdate(INSPECTION_STAGE, completed_count, len(photo_ids)))

    stored_count = 0
    for batch in batched(iter_outputs(), WRITE_BATCH_SIZE, strict=False):
        inspections = {photo_id: output for photo_id, output in batch if not isinstance(output, PhotoError)}
        store_inspections(study, stack_inspections(inspections))
        stored_count += len(inspections)
    return stored_count


@with_study_lock(StudyOperation.INSPECTION)
def inspect_study(
    study: Study,
    progress: ProgressCallback = ignore_progress,
    runner: InferenceRunner = run_locally,
    *,
    all_photos: bool = False,
) -> int:
    """Inspect a few photos of each stretch, or all with `all_photos`, and return the number of new inspections.

    If the model or its network rules inspection out, `all_photos` raises `InputError`, and the default returns 0.
    """
    model = models.load_active_model(study)
    if all_photos:
        require_inspection_support(model)
    elif not can_inspect(model):
        return 0
    attempted_ids = pd.Index([], dtype=int)
    stored_count = 0
    while True:  # An import can add photos during a pass.
        results = compute_study_results(study)
        pending_ids = list_pending_photos(results, compute_stretch_scores(study, results), all_photos=all_photos)
        pending_ids = pending_ids.difference(attempted_ids, sort=False)
        if pending_ids.empty:
            return stored_count
        stored_count += _inspect_photos(study, results, pending_ids, progress, runner)
        attempted_ids = attempted_ids.append(pending_ids)
