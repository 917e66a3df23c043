"""Activates or reverts a study's model. The switch is atomic for all photos."""

import pandas as pd

from streetsafe.errors import InputError
from streetsafe.i18n import Message
from streetsafe.learning.model import SafetyModel
from streetsafe.progress import ProgressCallback, ignore_progress
from streetsafe.storage import examples, feature_store, models, photos
from streetsafe.storage.database import Study
from streetsafe.storage.locking import StudyOperation, with_study_lock
from streetsafe.workflows.inference.analysis import compute_missing_embeddings, run_inference
from streetsafe.workflows.inference.network_selection import select_study_networks


def _find_missing_embeddings(study: Study, model: SafetyModel) -> pd.Index:
    """Return the ids of photos that have features but no embedding from the backbone of `model`, if it has one."""
    if model.card.recipe.backbone is None:
        return pd.Index([])
    return feature_store.read_processed_locations(study).index.difference(
        feature_store.list_embedded_photo_ids(study, model.card.embedding)
    )


def needs_inference(study: Study, model: SafetyModel) -> bool:
    """Return whether activating `model` first requires inference, which can be slow."""
    return not _find_missing_embeddings(study, model).empty


def _count_missing_files(study: Study, model: SafetyModel) -> int:
    return int(photos.read_photo_table(study).loc[_find_missing_embeddings(study, model), "file"].isna().sum())


def prepare_model_features(study: Study, model: SafetyModel, progress: ProgressCallback = ignore_progress) -> None:
    """Store the embeddings that `model` requires. A score changes only if a quality check corrects the photo."""
    backbone = model.card.recipe.backbone
    if backbone is None or not needs_inference(study, model):
        return
    if models.is_detailed_model(model) and _count_missing_files(study, model):
        for source in examples.list_example_directories():
            examples.load_example_embeddings(source, study, model.card.embedding)
        missing_file_count = _count_missing_files(study, model)
        if missing_file_count:
            raise InputError(
                Message(
                    "The detailed model needs the photo files, and the study has only measurements for some of its "
                    "photos ({count:,}). Import those photos first.",
                    count=missing_file_count,
                )
            )
    if models.is_detailed_model(model):
        run_inference(study, select_study_networks(study, model), progress, check_all=True)
    else:
        compute_missing_embeddings(study, backbone, _find_missing_embeddings(study, model), progress)


def require_compatible_model(study: Study, model: SafetyModel) -> None:
    """Raise `InputError` for a daytime `model` in a night study, or a night `model` in a daytime study."""
    if not models.matches_time_of_day(study, model):
        raise InputError(
            Message("This model has learned from night photos, so it can be used only in a night study.")
            if model.card.after_dark
            else Message("This is a night study, so it cannot use a model that has learned from daytime photos.")
        )


@with_study_lock(StudyOperation.ANALYSIS)
def activate_model(study: Study, model: SafetyModel, progress: ProgressCallback = ignore_progress) -> None:
    """Make `model` the active model. The old scores remain in effect until inference for `model` completes."""
    require_compatible_model(study, model)
    prepare_model_features(study, model, progress)
    models.activate_model(study, model)


def load_previous_model(study: Study) -> SafetyModel | None:
    """Return the previously active model, or None if there is none."""
    history = models.get_model_history(study)
    return models.load_study_model(study, history[-2]) if len(history) > 1 else None


@with_study_lock(StudyOperation.ANALYSIS)
def revert_model(study: Study, from_key: str, progress: ProgressCallback = ignore_progress) -> None:
    """Reactivate the previous model. No-op unless `from_key` is the active model's key, which guards double clicks."""
    previous = load_previous_model(study)
    if previous and models.get_model_history(study)[-1] == from_key:
        prepare_model_features(study, previous, progress)
        models.revert_active_model(study, from_key)
