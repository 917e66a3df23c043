"""Selects the segmenter and backbone networks for inference on a study's photos."""

from dataclasses import replace

from streetsafe.inference.network_config import NetworkConfig, select_model_networks
from streetsafe.learning.model import SafetyModel
from streetsafe.storage import models
from streetsafe.storage.database import Study


def select_study_networks(study: Study, model: SafetyModel | None = None) -> NetworkConfig:
    """Return the network configuration for `study` and `model`, which defaults to the active model."""
    network_config = select_model_networks(model or models.load_active_model(study), study.settings.segmenter)
    return replace(network_config, after_dark=study.settings.after_dark)
