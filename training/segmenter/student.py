"""Student training loop on the teacher's labels, with a time budget and progressive resizing."""

import logging
import time
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
import torch.nn.functional as F
from safetensors.torch import load_file
from torch import Tensor, nn

from training.segmenter import files, views
from training.segmenter.batches import INFERENCE_SIZE, SegmentationBatch, sample_batches
from training.segmenter.classes import compute_overlap_loss, compute_pixel_loss, compute_pixel_probabilities
from training.segmenter.corpus import CorpusItem
from training.segmenter.hardware import DEVICE, create_autocast_context
from training.segmenter.network import SegformerStudent, load_student
from training.segmenter.optimiser import MuonOptimiser

PHASES: list[tuple[float, views.ImageSize, int, float]] = [
    (0.3, (128, 160), 32, 0.25),
    (0.73, (192, 256), 22, 1),
    (0.88, INFERENCE_SIZE, 12, 0.6),
    (1.0, INFERENCE_SIZE, 12, 0.25),
]
"""Per phase: the schedule fraction at which it ends, view size, photos per step and augmentation strength."""
PEAK_LEARNING_RATE = 2.2e-3
LOSS_WEIGHTS = {"pixel": 1, "overlap": 0.7, "patches": 0.6, "scene": 0.5}
CHECKPOINT_INTERVAL_SECONDS = 120
MAX_STEP_SECONDS = 10
"""Step durations are capped at this value, because a longer step means that the process was suspended."""


class StudentCheckpoint(NamedTuple):
    student: SegformerStudent
    elapsed_seconds: float
    view_count: int


def compute_losses(student: SegformerStudent, batches: list[SegmentationBatch]) -> Tensor:
    """Return one loss for each entry of `LOSS_WEIGHTS`."""
    probabilities = []
    patch_losses = []
    scene_losses = []
    for batch in batches:
        with create_autocast_context():
            output = student(views.normalise_images(views.jitter_colours(batch.photos.to(DEVICE))))
        probabilities.append(compute_pixel_probabilities(output.logits))
        patch_targets = batch.patches.to(DEVICE)
        for predicted, target in zip(output.patches, (patch_targets, F.avg_pool2d(patch_targets, 2)), strict=True):
            patch_losses.append((predicted.float() - target).square().mean((1, 2, 3)))
        scene_losses.append((output.scene.float() - batch.scene.to(DEVICE)).square().mean(1))
    pixel_loss_inputs = torch.cat(probabilities), torch.cat([batch.labels.flatten() for batch in batches]).to(DEVICE)
    return torch.stack(
        [
            compute_pixel_loss(*pixel_loss_inputs),
            compute_overlap_loss(*pixel_loss_inputs),
            torch.cat(patch_losses).mean(),
            torch.cat(scene_losses).mean(),
        ]
    )


def train_student(
    items: list[CorpusItem], budget_seconds: float, checkpoint_path: Path, initial_model_directory: Path | None
) -> Iterator[StudentCheckpoint]:
    """Train for `budget_seconds` in total over all runs. Yield the student at each checkpoint and at the end.

    With `initial_model_directory`, an exported student, the schedule skips the first phase.
    """
    student = load_student(initial_model_directory) if initial_model_directory else SegformerStudent()
    elapsed_seconds = 0.0
    view_count = 0
    if checkpoint_path.exists():
        tensors = load_file(checkpoint_path)
        elapsed_seconds = float(tensors.pop("seconds"))
        view_count = int(tensors.pop("seen"))
        student.load_state_dict(tensors)
    student.to(DEVICE, memory_format=torch.channels_last)  # type: ignore[call-overload]
    optimiser = MuonOptimiser(student)
    rng = np.random.default_rng(view_count)
    skipped_fraction = PHASES[0][0] if initial_model_directory else 0
    step_count = 0
    last_checkpoint_seconds = elapsed_seconds
    recent_losses = []
    while elapsed_seconds < budget_seconds:
        step_start = time.monotonic()
        progress = skipped_fraction + (1 - skipped_fraction) * elapsed_seconds / budget_seconds
        _, size, batch_size, augmentation_strength = next(phase for phase in PHASES if progress < phase[0])
        batches = sample_batches(items, size, batch_size, augmentation_strength, rng)
        # Freeze batch norm after the first phase: a batch of one aspect ratio has few sources and biased statistics.
        student.train().batch_norm.train(progress < PHASES[0][0])
        loss = compute_losses(student, batches)
        student.zero_grad()
        torch.autograd.backward(loss @ loss.new_tensor(list(LOSS_WEIGHTS.values())))
        nn.utils.clip_grad_norm_(student.parameters(), 1, error_if_nonfinite=True)
        step_count = step_count + 1
        view_count = view_count + sum(len(batch.photos) for batch in batches)
        # The optimiser's moments are not saved, so a resumed run warms up again.
        optimiser.step(PEAK_LEARNING_RATE * min(1, step_count / 60) * np.clip((1 - progress) / 0.7, 0.01, 1))
        recent_losses.append(loss.detach())
        elapsed_seconds += min(time.monotonic() - step_start, MAX_STEP_SECONDS)
        if elapsed_seconds - last_checkpoint_seconds > CHECKPOINT_INTERVAL_SECONDS or elapsed_seconds >= budget_seconds:
            files.save_tensors(
                {**student.state_dict(), "seconds": torch.tensor(elapsed_seconds), "seen": torch.tensor(view_count)},
                checkpoint_path,
            )
            means = zip(LOSS_WEIGHTS, torch.stack(recent_losses).mean(0).tolist(), strict=True)
            logging.info(
                "student: %.2f h, %d views, %s", elapsed_seconds / 3600, view_count, {k: round(v, 3) for k, v in means}
            )
            last_checkpoint_seconds = elapsed_seconds
            recent_losses = []
            if elapsed_seconds < budget_seconds:
                yield StudentCheckpoint(student.eval(), elapsed_seconds, view_count)
    yield StudentCheckpoint(student.eval(), elapsed_seconds, view_count)
