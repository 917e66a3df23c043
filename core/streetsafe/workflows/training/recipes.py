"""Resolves a requested model kind to the `TrainingConfig` (hyperparameters) of a training run."""

from dataclasses import replace
from typing import Literal

from streetsafe.errors import InputError
from streetsafe.i18n import Message
from streetsafe.learning.training_config import TrainingConfig
from streetsafe.settings import DETAILED_MODEL
from streetsafe.storage import models
from streetsafe.storage.database import Study

ModelKind = Literal["detailed", "refined", "paper"]


def get_default_model_kind(study: Study) -> ModelKind:
    """Return "detailed" if the study's active model is a detailed model, otherwise "refined"."""
    try:
        return "detailed" if models.is_detailed_model(models.load_active_model(study)) else "refined"
    except InputError:  # Training must work with a corrupt active model, so that it can replace it.
        return "refined"


def resolve_recipe(study: Study, recipe: TrainingConfig, kind: ModelKind | None = None) -> TrainingConfig:
    """Return `recipe` adjusted for `kind`.

    If `kind` and `recipe.backbone` are None, the study's default kind applies.
    """
    if kind == "paper":
        return replace(recipe, kind="paper", backbone=None)
    if recipe.backbone:
        if kind == "detailed":
            raise InputError(Message("The detailed model has its own network. To use another, choose the quick model."))
        return recipe
    return replace(recipe, backbone=DETAILED_MODEL) if (kind or get_default_model_kind(study)) == "detailed" else recipe
