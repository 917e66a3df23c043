"""Semantic segmentation with SegFormer. On a CPU, only the first ONNX export needs torch and transformers."""

import math
import re
from collections.abc import Mapping

import numpy as np
from PIL import Image

from streetsafe import settings
from streetsafe.arrays import FloatArray
from streetsafe.errors import InputError
from streetsafe.i18n import Message
from streetsafe.photo_features import SEGMENTATION_CLASSES, SegmentationMask
from streetsafe.vision import devices, runtimes
from streetsafe.vision.checkpoints import find_checkpoint

ADE20K_CLASS_ALIASES = {
    "tree": "vegetation", "palm": "vegetation", "plant": "vegetation", "flower": "vegetation", "grass": "terrain",
    "field": "terrain", "pavement": "sidewalk", "railing": "fence", "house": "building", "skyscraper": "building",
    "tower": "building", "streetlight": "pole", "van": "car", "minibike": "motorcycle", "signboard": "traffic_sign",
}  # fmt: skip
"""Maps ADE20K class names to names in `SEGMENTATION_CLASSES`."""
REQUIRED_CLASSES = ("vegetation", "sky", "wall", "fence", "sidewalk", "pole", "car")


def build_class_lookup(labels: Mapping[str, str]) -> SegmentationMask:
    """Return the index in `SEGMENTATION_CLASSES` for each class id in `labels` (a checkpoint's `id2label`), matched by
    name.
    """
    lookup = np.full(max(map(int, labels), default=0) + 1, SEGMENTATION_CLASSES.index("other"), np.uint8)
    for class_id, label in labels.items():
        name = re.split("[,;]", label.lower())[0].strip().replace(" ", "_")
        name = ADE20K_CLASS_ALIASES.get(name, name)
        if name in SEGMENTATION_CLASSES:
            lookup[int(class_id)] = SEGMENTATION_CLASSES.index(name)
    missing_classes = [name for name in REQUIRED_CLASSES if SEGMENTATION_CLASSES.index(name) not in lookup]
    if missing_classes:
        raise InputError(
            Message(
                "This SegFormer does not recognise these classes: {missing}. Choose one that was trained on "
                "Cityscapes or ADE20K.",
                missing=", ".join(missing_classes),
            )
        )
    return lookup


def compute_input_size(size: tuple[int, int], aspect_ratio: float) -> tuple[int, int]:
    """Return a height and width with about as many pixels as `size`, for `aspect_ratio` (width / height).

    A view near the aspect ratio of `size` gets exactly `size`. Views wider than 2:1 keep the height of a 2:1 view,
    which preserves object scale.
    """
    if 0.69 < aspect_ratio * size[0] / size[1] < 1.15:
        return size
    height = math.sqrt(math.prod(size) / min(aspect_ratio, 2))
    return 32 * max(1, round(height / 32)), 32 * max(1, round(height * aspect_ratio / 32))


class Segmenter:
    """A SegFormer from the directory or hub repository `name`, by default the bundled one. Thread-safe."""

    def __init__(self, name: str | None = None) -> None:
        checkpoint = find_checkpoint(name or str(settings.SEGMENTER_DIRECTORY))
        if checkpoint.config["model_type"] != "segformer":
            raise InputError(
                Message(
                    "{name} is a {model_type} model, which cannot be used as the segmenter. Choose a SegFormer model.",
                    name=name,
                    model_type=checkpoint.config["model_type"],
                )
            )
        self.id = checkpoint.id
        self.size = checkpoint.size
        self.directory = checkpoint.directory
        self._class_lookup = build_class_lookup(checkpoint.config.get("id2label", {}))
        self._runner = devices.select_runner(
            runtimes.create_onnx_runner(checkpoint), lambda: runtimes.create_torch_runner(checkpoint), checkpoint.size
        )

    def segment_view(self, view: Image.Image) -> tuple[SegmentationMask, FloatArray]:
        """Return the mask of `view` at the decoder's resolution, and the last stage's features, (rows, columns, d)."""
        height, width = compute_input_size(self.size, view.width / view.height)
        pixels = np.asarray(view.resize((width, height), Image.Resampling.BILINEAR))
        classes, patches = self._runner(pixels)
        return self._class_lookup[classes], patches
