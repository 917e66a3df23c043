"""Upgrades a study from an earlier release's model to the current one."""

from dataclasses import replace

from streetsafe.i18n import gettext_noop
from streetsafe.inference.local import InferenceRunner, run_locally
from streetsafe.learning.model import SafetyModel
from streetsafe.progress import ProgressCallback, ignore_progress
from streetsafe.scoring.study_results import StudyResults
from streetsafe.settings import QUICK_MODEL
from streetsafe.storage import examples, feature_store, models, photos
from streetsafe.storage.database import Study
from streetsafe.storage.locking import StudyOperation, with_study_lock
from streetsafe.workflows.inference.analysis import InferenceSummary, analyse_study, run_inference
from streetsafe.workflows.inference.model_selection import ModelSelection, has_initial_model, select_default_model
from streetsafe.workflows.inference.network_selection import select_study_networks
from streetsafe.workflows.training.activation import activate_model, require_compatible_model

OUTDATED_STUDY_MESSAGE = gettext_noop(
    "This study uses an older model. Its scores have not changed. Measure the photos again to update the model."
)
USING_FALLBACK_MODEL_MESSAGE = gettext_noop(
    "This study uses the quick model, because the detailed model could not be downloaded when its photos were measured."
)


def is_study_outdated(study: Study, results: StudyResults) -> bool:
    """Return whether `upgrade_study` would switch `study` to a newer model."""
    if study.settings.segmenter or results.scored_photos.empty:
        return False
    return models.is_superseded_model(results.model)


def is_using_fallback_model(study: Study, results: StudyResults) -> bool:
    """Return whether `study` uses the quick model only because the detailed model was unavailable."""
    return (
        has_initial_model(study)
        and len(results.scored_photos) > 0
        and results.model.card == models.load_bundled_model(QUICK_MODEL).card
    )


def migrate_to_model(
    study: Study,
    model: SafetyModel,
    progress: ProgressCallback = ignore_progress,
    runner: InferenceRunner = run_locally,
) -> InferenceSummary:
    """Run inference on all photos for `model`, activate it, and return the inference summary."""
    require_compatible_model(study, model)
    summary = run_inference(study, select_study_networks(study, model), progress, runner, check_all=True)
    activate_model(study, model, progress)
    return summary


def _select_successor_model(study: Study, progress: ProgressCallback) -> ModelSelection:
    """Return the replacement for a superseded bundled model, or the active model if it is not superseded."""
    model = models.load_active_model(study)
    if not models.is_superseded_model(model):
        return ModelSelection(model, [])
    if model.reward.kind == "paper":
        return ModelSelection(models.load_bundled_model("paper"), [])
    files = photos.read_photo_table(study).loc[feature_store.read_processed_locations(study).index, "file"]
    if files.isna().any() and not examples.is_example_or_copy(study):
        return ModelSelection(models.load_bundled_model(QUICK_MODEL), [])
    return select_default_model(progress)


@with_study_lock(StudyOperation.ANALYSIS)
def upgrade_study(
    study: Study, progress: ProgressCallback = ignore_progress, runner: InferenceRunner = run_locally
) -> InferenceSummary:
    """Replace a superseded bundled model, check the unchecked photos, and return the inference summary."""
    if study.settings.segmenter:
        return analyse_study(study, progress, runner=runner)
    model, notes = _select_successor_model(study, progress)
    return replace(migrate_to_model(study, model, progress, runner), notes=notes)
