"""The segmenter and backbone networks that an inference pipeline loads."""

from dataclasses import dataclass
from pathlib import Path

from streetsafe.i18n import gettext_noop
from streetsafe.learning.model import SafetyModel


@dataclass(frozen=True)
class NetworkConfig:
    segmenter: str | None = None
    """Hub name or directory. None selects the bundled segmenter."""
    backbone: str | None = None
    """Embedding network, if the model uses one: `settings.DETAILED_MODEL`, a hub name or a directory."""
    after_dark: bool = False
    """If true, accept night photos and reject daytime photos. If false, the reverse."""
    backbone_directory: Path | None = None
    """Directory of the backbone files that were uploaded to a cluster worker."""


def select_model_networks(model: SafetyModel, segmenter_override: str | None) -> NetworkConfig:
    """Return the network configuration for `model`. `segmenter_override` is the user's segmenter, or None."""
    return NetworkConfig(segmenter_override, model.card.recipe.backbone, model.card.after_dark)


GET_MODEL_HINT = gettext_noop(
    "You can get the detailed model from a mirror or a folder, on the Study page or with `streetsafe get-model`."
)
