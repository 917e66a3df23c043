"""Batch sampling with random crops and mixing augmentation. Each step has one batch per aspect ratio."""

from typing import NamedTuple

import numpy as np
import torch
import torch.nn.functional as F
from PIL import Image
from safetensors.torch import load_file
from torch import Tensor

from streetsafe.vision.segmenter import compute_input_size
from training.segmenter import views
from training.segmenter.classes import CLASSES, IGNORE_LABEL, PSEUDO_LABEL_OFFSET
from training.segmenter.corpus import CorpusItem

INFERENCE_SIZE = (288, 416)
"""The input (height, width) of the final training phase and of production inference."""
ASPECT_RATIOS = (4 / 3, 2, 3.3)
"""A network trained only on crops of wide photos segments the uncropped photos poorly."""
MIX_PROBABILITY = {True: 0.5, False: 0.25}
"""The probability of pasting in a region of a labelled photo, keyed by whether the view has ground truth."""
SHADOW_PROBABILITY = 0.4
"""The probability of adding cast shadows to a labelled view."""
DEGRADATION_PROBABILITY = 0.35
"""The probability of degrading an unlabelled view, which makes the embedding invariant to image quality."""
BACKGROUND_CLASSES = ("road", "sidewalk", "building", "vegetation", "terrain", "sky")
OBJECT_CLASS_IDS = [number for number, name in enumerate(CLASSES) if name not in BACKGROUND_CLASSES]


class SegmentationBatch(NamedTuple):
    """One view, or several stacked along the first axis."""

    photos: Tensor
    labels: Tensor
    """At 1/4 resolution."""
    patches: Tensor
    """At 1/16 resolution."""
    scene: Tensor


class AugmentationConfig(NamedTuple):
    """Crop and augmentation parameters."""

    size: views.ImageSize
    zoom: float
    strength: float
    """A multiplier of `MIX_PROBABILITY` and `SHADOW_PROBABILITY`."""


def _sample_view(
    item: CorpusItem, config: AugmentationConfig, rng: np.random.Generator
) -> tuple[SegmentationBatch, Tensor]:
    """Return a random view of `item`, and its labels at full resolution."""
    size, zoom, strength = config
    box = views.sample_crop_box(item.aspect, size, zoom, rng)
    features = load_file(item.get_path("features"))
    target = Image.open(item.get_path("target.png"))
    labels = views.crop_to_tensor(target, (size[0] // 4, size[1] // 4), box)
    full_resolution_labels = views.crop_to_tensor(target, size, box)
    image: Image.Image = Image.open(item.get_path("jpg"))
    if not item.labelled and rng.random() < DEGRADATION_PROBABILITY:
        image = views.degrade_image(image, rng)
    photo = views.crop_to_tensor(image, size, box)
    patches = views.crop_features(features["patches"].float(), (size[0] // 16, size[1] // 16), box)
    if not item.labelled:
        labels += PSEUDO_LABEL_OFFSET * (labels < len(CLASSES))
    elif rng.random() < strength * SHADOW_PROBABILITY:
        photo = views.add_shadows(photo)
    if rng.random() < 0.5:
        photo, labels, patches, full_resolution_labels = (
            tensor.flip(-1) for tensor in (photo, labels, patches, full_resolution_labels)
        )
    return SegmentationBatch(photo, labels, patches, features["scene"].float()), full_resolution_labels


def mix_views(
    view: SegmentationBatch, other: SegmentationBatch, pixel_mask: Tensor, label_mask: Tensor
) -> SegmentationBatch:
    """Return `view` with one region replaced from `other`. `pixel_mask` and `label_mask` select that region."""
    mix_fraction = F.avg_pool2d(pixel_mask[None].float(), 16)
    return SegmentationBatch(
        other.photos.where(pixel_mask, view.photos),
        other.labels.where(label_mask, view.labels),
        view.patches.lerp(other.patches, mix_fraction),
        view.scene.lerp(other.scene, mix_fraction.mean()),
    )


def _sample_mixed_view(
    item: CorpusItem, mix_source: CorpusItem, config: AugmentationConfig, rng: np.random.Generator
) -> SegmentationBatch:
    """Return a view of `item`, at random with objects or one image side pasted in from `mix_source`.

    The labelled photos are few enough to overfit, and only they have true boundaries for thin and rare objects.
    """
    view, _ = _sample_view(item, config, rng)
    if rng.random() > config.strength * MIX_PROBABILITY[item.labelled]:
        return view
    other, full_resolution_labels = _sample_view(mix_source, config, rng)
    if item.labelled and rng.random() < 0.5:
        column_mask = (torch.linspace(0, 1, config.size[1] // 4) < rng.uniform(0.3, 0.7)) ^ (rng.random() < 0.5)
        return mix_views(view, other, column_mask.repeat_interleave(4).expand(config.size), column_mask)
    is_selected_class = torch.zeros(IGNORE_LABEL + 1, dtype=torch.bool)
    is_selected_class[OBJECT_CLASS_IDS] = torch.from_numpy(rng.random(len(OBJECT_CLASS_IDS)) < 0.7)
    return mix_views(view, other, is_selected_class[full_resolution_labels], is_selected_class[other.labels])


def sample_batches(
    items: list[CorpusItem], size: views.ImageSize, view_count: int, strength: float, rng: np.random.Generator
) -> list[SegmentationBatch]:
    """Return about `view_count` views in one batch per aspect ratio, each view with about the area of `size`."""
    weights = np.array([item.weight * (not item.validation) for item in items])
    mix_source_weights = weights * [item.labelled for item in items]
    aspect_indices = np.abs(np.subtract.outer([item.aspect for item in items], ASPECT_RATIOS)).argmin(1)
    # Zoom in on smaller views, so that objects have the same scale as at `INFERENCE_SIZE`.
    zoom = 1.45 * (INFERENCE_SIZE[0] / size[0]) ** 0.7
    batches = []
    for aspect_index in np.unique(aspect_indices[weights > 0]):
        bucket_weights = weights * (aspect_indices == aspect_index)
        item_indices = rng.choice(
            len(items),
            max(1, round(view_count * bucket_weights.sum() / weights.sum())),
            p=bucket_weights / bucket_weights.sum(),
        )
        pairs = zip(
            item_indices,
            rng.choice(len(items), len(item_indices), p=mix_source_weights / mix_source_weights.sum()),
            strict=True,
        )
        config = AugmentationConfig(compute_input_size(size, ASPECT_RATIOS[aspect_index]), zoom, strength)
        samples = [_sample_mixed_view(items[i], items[j], config, rng) for i, j in pairs]
        batches.append(SegmentationBatch(*(torch.stack(tensors) for tensors in zip(*samples, strict=True))))
    return batches
