"""Default model selection: the detailed model, with the quick model as the fallback."""

from typing import NamedTuple

from streetsafe.i18n import Message, gettext_noop, join_messages
from streetsafe.inference.network_config import GET_MODEL_HINT
from streetsafe.learning.model import SafetyModel
from streetsafe.progress import ProgressCallback, ignore_progress
from streetsafe.settings import DETAILED_MODEL, QUICK_MODEL
from streetsafe.storage import feature_store, models
from streetsafe.storage.database import Study
from streetsafe.storage.examples import is_example_or_copy
from streetsafe.vision.network_download import NetworkUnavailableError, fetch_network, has_network

FALLBACK_MODEL_MESSAGE = gettext_noop("Streetsafe uses the quick model instead. It is less accurate.")


class ModelSelection(NamedTuple):
    model: SafetyModel
    notes: list[Message]
    """The reason for falling back to the quick model. Empty if there was no fallback."""


def select_default_model(progress: ProgressCallback = ignore_progress) -> ModelSelection:
    """Return the detailed model, downloading its network if needed, or the quick model if the download fails."""
    try:
        fetch_network(progress=progress)
    except NetworkUnavailableError as error:
        return ModelSelection(
            models.load_bundled_model(QUICK_MODEL),
            [join_messages(error.message, Message(FALLBACK_MODEL_MESSAGE), Message(GET_MODEL_HINT))],
        )
    return ModelSelection(models.load_bundled_model(DETAILED_MODEL), [])


def has_initial_model(study: Study) -> bool:
    """Return whether `study` still uses its automatically assigned model, rather than one that the user selected."""
    return len(models.get_model_history(study)) == 1


def is_model_provisional(study: Study) -> bool:
    """Return whether the model may be replaced automatically: no user scores, and no current user-selected model."""
    model = models.load_active_model(study)
    if feature_store.has_no_features(study):
        return has_initial_model(study) or models.is_superseded_model(model)
    # A copy of an example has features for both models, so it can switch to either with the first user photo.
    is_unmodified_example = is_example_or_copy(study) and has_initial_model(study) and models.is_detailed_model(model)
    return is_unmodified_example and not feature_store.has_features_from_files(study)


def assign_initial_model(study: Study, progress: ProgressCallback = ignore_progress) -> list[Message]:
    """Assign the best available model if the study's model is provisional. Return any fallback notes."""
    if not is_model_provisional(study):
        return []
    selection = select_default_model(progress)
    models.set_initial_model(study, selection.model)
    return selection.notes


def select_upload_model(study: Study) -> ModelSelection:
    """Return the model for scoring uploads. Never downloads, so that a page does not block."""
    model = (
        models.load_bundled_model(DETAILED_MODEL) if is_model_provisional(study) else models.load_active_model(study)
    )
    if models.is_detailed_model(model) and not has_network():
        missing_message = Message("The detailed model is not on this computer yet.")
        return ModelSelection(
            models.load_bundled_model(QUICK_MODEL), [join_messages(missing_message, Message(FALLBACK_MODEL_MESSAGE))]
        )
    return ModelSelection(model, [])
