"""Teacher: a small head on frozen DINOv2 tokens, trained on the labelled photos to pseudo-label all photos."""

import logging
from pathlib import Path

import numpy as np
import torch
import torch.nn.functional as F
from PIL import Image
from safetensors.torch import load_file
from torch import Tensor, nn

from streetsafe.files import write_atomically
from training.segmenter import files, views
from training.segmenter.classes import (
    ALLOWED_CLASSES,
    CLASSES,
    IGNORE_LABEL,
    compute_pixel_loss,
    compute_pixel_probabilities,
)
from training.segmenter.corpus import INDOORS, CorpusItem
from training.segmenter.hardware import DEVICE, create_autocast_context
from training.segmenter.tokens import PATCH_GRID

OUTPUT_SIZE = (4 * PATCH_GRID[0], 4 * PATCH_GRID[1])
BATCH_SIZE = 12
MIN_CONFIDENCE = 0.45
"""Below this probability the teacher leaves a pixel unlabelled."""


def _build_conv_block(in_channels: int, out_channels: int, stride: int = 1) -> nn.Module:
    return nn.Sequential(
        nn.Conv2d(in_channels, out_channels, 3, stride, 1, bias=False), nn.BatchNorm2d(out_channels), nn.ReLU()
    )


class SegmentationTeacher(nn.Module):
    """Combines tokens from two DINOv2 layers with shallow convolutional features that sharpen boundaries."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.mix = nn.Sequential(nn.Dropout(0.1), nn.Linear(2 * width, 384), nn.GELU(), nn.Linear(384, 4 * 48))
        self.pixels = nn.Sequential(_build_conv_block(3, 16, 2), _build_conv_block(16, 16))
        self.head = nn.Sequential(_build_conv_block(64, 32), _build_conv_block(32, 32), nn.Conv2d(32, len(CLASSES), 1))

    def forward(self, photos: Tensor, tokens: Tensor) -> Tensor:
        coarse = F.pixel_shuffle(self.mix(tokens.permute(0, 2, 3, 1)).permute(0, 3, 1, 2), 2)
        coarse = F.interpolate(coarse, scale_factor=2, mode="bilinear")
        logits: Tensor = self.head(torch.cat([coarse, self.pixels(photos).to(coarse.dtype)], 1))
        return logits


def _load_inputs(item: CorpusItem) -> tuple[Tensor, Tensor]:
    """Return the photo, (3, h, w), and its tokens, (2 × width, h/8, w/8)."""
    tokens = load_file(item.get_path("tokens"))
    photo = views.crop_to_tensor(
        Image.open(item.get_path("jpg")), (2 * OUTPUT_SIZE[0], 2 * item.tile_count * OUTPUT_SIZE[1])
    )
    return photo, torch.cat([tokens["middle"], tokens["last"]], -1).float().permute(2, 0, 1)


def _sample_training_tile(item: CorpusItem) -> list[Tensor]:
    """Return the image, tokens and ground-truth labels of a random tile of `item`."""
    true_mask = views.crop_to_tensor(
        Image.open(item.get_path("truth.png")), (OUTPUT_SIZE[0], item.tile_count * OUTPUT_SIZE[1])
    )
    tile = int(torch.randint(item.tile_count, ()))
    return [tensor.chunk(item.tile_count, -1)[tile] for tensor in (*_load_inputs(item), true_mask)]


def train_teacher(items: list[CorpusItem], step_count: int, weights_path: Path) -> SegmentationTeacher:
    """Train the teacher for `step_count` steps, or load it from `weights_path` if that file exists."""
    teacher = SegmentationTeacher(len(load_file(items[0].get_path("tokens"))["photo"])).to(DEVICE)
    if weights_path.exists():
        teacher.load_state_dict(load_file(weights_path))
        return teacher.eval()
    labelled_items = [item for item in items if item.labelled and not item.validation]
    # Downweight Cityscapes, which would dominate: the teacher must generalise to other cities.
    sampling_weights = torch.tensor(
        [item.weight * (0.5 if item.source == "cityscapes" else 1) for item in labelled_items]
    )
    optimiser = torch.optim.AdamW(teacher.parameters(), weight_decay=0.05)
    scheduler = torch.optim.lr_scheduler.OneCycleLR(optimiser, 4e-3, step_count, pct_start=0.05)
    for step in range(step_count):
        batch = [
            _sample_training_tile(labelled_items[i])
            for i in torch.multinomial(sampling_weights, BATCH_SIZE, replacement=True)
        ]
        photos, tokens, true_mask = (torch.stack(tensor).to(DEVICE) for tensor in zip(*batch, strict=True))
        with create_autocast_context():
            logits = teacher(views.normalise_images(views.jitter_colours(photos)), tokens)
        loss = compute_pixel_loss(compute_pixel_probabilities(logits), true_mask.flatten())
        optimiser.zero_grad()
        torch.autograd.backward(loss)
        optimiser.step()
        scheduler.step()
        if step % 200 == 0:
            logging.info("teacher: step %d of %d, loss %.3f", step, step_count, loss.item())
    files.save_tensors(teacher.state_dict(), weights_path)
    return teacher.eval()


@torch.no_grad()
def predict_probabilities(teacher: SegmentationTeacher, item: CorpusItem, size: views.ImageSize) -> Tensor:
    """Return class probabilities, (classes, h, w)."""
    photos, tokens = (tensor[None].to(DEVICE) for tensor in _load_inputs(item))
    with create_autocast_context():
        logits = teacher(views.normalise_images(photos), tokens)
    return F.interpolate(logits.float(), size, mode="bilinear")[0].softmax(0).cpu()


def write_pseudo_labels(teacher: SegmentationTeacher, items: list[CorpusItem]) -> None:
    """Write the student's per-pixel targets.

    Ground truth restricts the teacher to the classes that its label allows.
    """
    for item in items:
        if item.validation or item.get_path("target.png").exists():
            continue
        if item.labelled:
            true_mask = torch.from_numpy(np.array(Image.open(item.get_path("truth.png")))).long()
            probabilities = predict_probabilities(teacher, item, (true_mask.shape[0], true_mask.shape[1])) + 1e-6
            probabilities = F.normalize(probabilities * ALLOWED_CLASSES[true_mask].permute(2, 0, 1), p=1, dim=0)
        else:
            probabilities = predict_probabilities(
                teacher, item, (2 * OUTPUT_SIZE[0], 2 * item.tile_count * OUTPUT_SIZE[1])
            )
        confidence, classes = probabilities.max(0)
        is_confident = (confidence > MIN_CONFIDENCE) & (item.source != INDOORS)
        with write_atomically(item.get_path("target.png")) as temporary_path:
            Image.fromarray(classes.where(is_confident, IGNORE_LABEL).byte().numpy()).save(temporary_path, "PNG")
