"""Storage of a study's models, the active model and its history, and loading of bundled models."""

import hashlib
import shutil
from collections import ChainMap
from contextlib import suppress
from functools import cache
from operator import attrgetter
from pathlib import Path

from safetensors.numpy import load_file

from streetsafe import settings
from streetsafe.arrays import FloatArray
from streetsafe.errors import InputError
from streetsafe.files import write_atomically
from streetsafe.learning.model import CARD_FILE, SafetyModel, load_model, save_model, serialise_model
from streetsafe.learning.prior_reward import load_prior_reward
from streetsafe.learning.reward import RewardFunction
from streetsafe.storage.database import Study


@cache
def load_bundled_model(name: str) -> SafetyModel:
    return load_model(settings.BUNDLE_DIRECTORY / "models" / name)


def is_detailed_model(model: SafetyModel) -> bool:
    """Return whether `model`, bundled or trained locally, uses the detailed backbone."""
    return model.card.recipe.backbone == settings.DETAILED_MODEL


def matches_time_of_day(study: Study, model: SafetyModel) -> bool:
    """Return whether `model` was trained on the time of day of `study`. If not, it gives the study no scores."""
    return model.card.after_dark == study.settings.after_dark


def is_bundled_model(model: SafetyModel) -> bool:
    """Return whether this or an earlier release bundled `model`. A user's model may have the same name."""
    get_training_source = attrgetter("study", "raters", "recipe.variables")
    bundled_names = (*settings.BUNDLED_MODELS, "refined-dinov2")
    return model.card.name in bundled_names and get_training_source(model.card) == get_training_source(
        load_bundled_model("paper").card
    )


def is_superseded_model(model: SafetyModel) -> bool:
    """Return whether `model` was bundled with an earlier release and has been replaced in this one."""
    return is_bundled_model(model) and all(
        model.card != load_bundled_model(name).card for name in settings.BUNDLED_MODELS
    )


def compute_model_key(model: SafetyModel) -> str:
    """Return the storage key of `model`: a hash of its model card."""
    return hashlib.sha256(serialise_model(model)[CARD_FILE]).hexdigest()[:12]


def get_model_directory(study: Study, key: str) -> Path:
    """Return the directory of the model `key` in `study`."""
    return study.directory / "models" / key


def _find_stored_model(study: Study, model_key: str) -> str | None:
    """Return the key of an intact stored model whose computed key is `model_key`, or None.

    A model keeps the key under which it was stored, which differs from `model_key` if its file format is older.
    """
    for stored_key in list_model_keys(study):
        with suppress(InputError):
            if compute_model_key(load_study_model(study, stored_key)) == model_key:
                return stored_key
    return None


def store_model(study: Study, model: SafetyModel) -> str:
    """Save `model` in `study` without activating it, and return its key."""
    model_key = compute_model_key(model)
    if stored_key := _find_stored_model(study, model_key):
        return stored_key
    target = get_model_directory(study, model_key)
    target.parent.mkdir(exist_ok=True)
    shutil.rmtree(target, ignore_errors=True)
    with study.open_transaction("models"), write_atomically(target) as temporary_path:
        save_model(model, temporary_path)
    return model_key


def list_model_keys(study: Study) -> list[str]:
    """Return the keys of the study's models, the newest first."""
    return [path.name for path in sorted((study.directory / "models").glob("[!.]*/"), key=lambda p: -p.stat().st_mtime)]


def load_study_model(study: Study, key: str) -> SafetyModel:
    """Return the study's model with this key."""
    return load_model(get_model_directory(study, key))


def get_model_history(study: Study) -> list[str]:
    """Return the keys of the activated models, oldest first. The last is active."""
    return study.settings.adopted


def load_active_model(study: Study) -> SafetyModel:
    """Return the active model, which computes the study's scores."""
    return load_study_model(study, get_model_history(study)[-1])


def activate_model(study: Study, model: SafetyModel) -> None:
    """Make `model` the active model. A bundled model is copied too, so an upgrade never changes scores."""
    key = store_model(study, model)
    with study.edit_settings() as edited_settings:
        if edited_settings.adopted[-1:] != [key]:
            edited_settings.adopted.append(key)


def set_initial_model(study: Study, model: SafetyModel) -> None:
    """Activate `model` and reset the model history to it alone."""
    key = store_model(study, model)
    with study.edit_settings() as edited_settings:
        edited_settings.adopted = [key]


def revert_active_model(study: Study, from_key: str) -> None:
    """Reactivate the previous model, if there is one and `from_key` is still the active model."""
    with study.edit_settings() as edited_settings:
        if len(edited_settings.adopted) > 1 and edited_settings.adopted[-1] == from_key:
            edited_settings.adopted.pop()


def load_bundled_prior_reward(network: str) -> RewardFunction | None:
    """Return the bundled prior reward distilled without labels for the `network` embedding, or None."""
    rewards = (load_prior_reward(path, network) for path in settings.PRIOR_REWARDS_DIRECTORY.glob("*.safetensors"))
    return next(filter(None, rewards), None)


def load_reference_embeddings(network: str) -> FloatArray | None:
    """Return embeddings, (n, d), of streets from many cameras, or None if `network` is not bundled."""
    directories = (settings.SEGMENTER_DIRECTORY, settings.CONDITIONS_DIRECTORY)
    samples = ChainMap(*(load_file(directory / "streets.safetensors") for directory in directories))
    return samples.get(network)
