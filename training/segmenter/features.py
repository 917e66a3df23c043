"""Feature distillation targets for the student: DINOv2's features reduced to their principal components."""

from collections.abc import Callable

import torch
from safetensors.torch import load_file
from torch import Tensor

from training.segmenter import files
from training.segmenter.corpus import CorpusItem

PATCH_WIDTH = 96
SCENE_WIDTH = 160
PCA_SAMPLE_SIZE = 3000


def _fit_whitening(sample: Tensor, width: int) -> Callable[[Tensor], Tensor]:
    """Return the projection on the half-whitened principal axes, scaled to give unit variance."""
    mean = sample.mean(0)
    variances, axes = torch.linalg.eigh((sample - mean).T.cov())
    axes = axes[:, -width:] / variances[-width:].clamp(min=1e-6) ** 0.25
    axes /= ((sample - mean) @ axes).std()
    return lambda values: ((values - mean) @ axes).half()


def _read_tokens(item: CorpusItem) -> tuple[Tensor, Tensor]:
    """Return the patch tokens, and the scene vector: the class token and the mean patch, each L2-normalised."""
    tokens = load_file(item.get_path("tokens"))
    patches = tokens["last"].float()
    return patches, torch.cat([vector / vector.norm() for vector in (tokens["photo"].float(), patches.mean((0, 1)))])


def write_feature_targets(items: list[CorpusItem]) -> None:
    """Write each training photo's `patches`, (width, rows, columns), and `scene`."""
    items = [item for item in items if not item.validation]
    if all(item.get_path("features").exists() for item in items):
        return
    # Fit the PCA on unlabelled streets, the distribution within which the embedding must discriminate.
    unlabelled_items = [item for item in items if not item.labelled]
    sample = [
        (p.flatten(0, 1)[::23].clone(), s)
        for p, s in map(_read_tokens, unlabelled_items[:: max(1, len(unlabelled_items) // PCA_SAMPLE_SIZE)])
    ]
    reduce_patches = _fit_whitening(torch.cat([patches for patches, _ in sample]), PATCH_WIDTH)
    reduce_scene = _fit_whitening(torch.stack([scene for _, scene in sample]), SCENE_WIDTH)
    for item in items:
        patches, scene = _read_tokens(item)
        reduced = {"patches": reduce_patches(patches).permute(2, 0, 1), "scene": reduce_scene(scene)}
        files.save_tensors(reduced, item.get_path("features"))
