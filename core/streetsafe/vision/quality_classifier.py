"""Photo quality classifiers: two small MLPs on the bundled segmenter's outputs.

They detect night, non-street, tilted and rotated photos, and an occluding dashboard or bonnet.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from safetensors import safe_open
from scipy.special import expit, softmax

from streetsafe import settings
from streetsafe.arrays import FloatArray
from streetsafe.vision import quality_features
from streetsafe.vision.quality_features import BAND_HEIGHT_FRACTION, SegmentedView

WEIGHTS_PATH = settings.SEGMENTER_DIRECTORY / "checks.safetensors"
QUALITY_FLAGS = ("night", "no_street", "tilted", "vehicle")
"""The first outputs of the view network. The other four are logits for 0 to 3 quarter turns."""


@dataclass(frozen=True)
class QualityProbabilities:
    """Probabilities for one photo."""

    night: float
    no_street: float
    tilted: float
    vehicle: float
    rotations: FloatArray
    """Probabilities that the photo is rotated anticlockwise by 0, 90, 180 and 270 degrees."""


class QualityClassifier:
    """The view network and the band network, loaded from `weights_path`. Thread-safe."""

    def __init__(self, weights_path: Path = WEIGHTS_PATH) -> None:
        with safe_open(weights_path, "numpy") as weights_file:
            self.segmenter_id = weights_file.metadata()["segmenter"]
            names = weights_file.keys()
            self._weights = {name: weights_file.get_tensor(name).astype(np.float32) for name in names}

    def _compute_log_odds(self, network_name: str, features: FloatArray) -> FloatArray:
        mean, scale, first_weight, first_bias, last_weight, last_bias = (
            self._weights[f"{network_name}.{key}"]
            for key in ("mean", "scale", "first", "first_bias", "last", "last_bias")
        )
        return np.maximum((features - mean) / scale @ first_weight + first_bias, 0) @ last_weight + last_bias

    def predict_probabilities(self, views: Sequence[SegmentedView]) -> QualityProbabilities:
        """Return the probabilities for a photo. The views of a panorama count equally."""
        log_odds = self._compute_log_odds(
            "view", np.array([quality_features.extract_view_features(view) for view in views])
        ).mean(0)
        flags = dict(zip(QUALITY_FLAGS, expit(log_odds).tolist(), strict=False))
        return QualityProbabilities(**flags, rotations=softmax(log_odds[len(QUALITY_FLAGS) :]))

    def estimate_occluded_fraction(self, view: SegmentedView) -> float:
        """Return the most likely fraction of the height, from the bottom, that a dashboard or bonnet occludes."""
        log_odds = self._compute_log_odds("bands", quality_features.extract_band_features(view))[:, 0]
        return BAND_HEIGHT_FRACTION * int(np.argmax(np.cumsum([0, *log_odds])))
