"""Distillation training of the head, which predicts the teacher's embedding of a view from DINOv2's tokens."""

import logging
from collections.abc import Sequence

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from streetsafe.arrays import FloatArray
from streetsafe.vision.embedding_head import EmbeddingHead

OUTPUT_SIZE = 256
HIDDEN_SIZE = 1024
GROUP_COUNT = 16
EPOCHS = 8
BATCH_SIZE = 64
LEARNING_RATE = 2e-3
WEIGHT_DECAY = 0.1
DROPOUT = 0.1
PATCHES_PER_STEP = 96
"""The number of a view's patches that are sampled at random in each step."""
CONDITIONS_WEIGHT = 1.0
SAFETY_WEIGHT = 0.1
"""Both weights are variances in the target, relative to 1 for the teacher's whole embedding."""
log = logging.getLogger(__name__)


def compute_target_basis(teacher_embeddings: FloatArray, conditions: FloatArray, safety: FloatArray) -> FloatArray:
    """Return the projection, (768, `OUTPUT_SIZE`), from centred `teacher_embeddings`, (n, 768), to the head's target.

    It keeps the principal components of three concatenated blocks: the half-whitened embedding, its similarity to each
    of `conditions`, (768, k), and its similarity to `safety`, (768,).
    """
    covariance = np.cov(teacher_embeddings, rowvar=False)

    def scale_to_variance(directions: FloatArray, variance: float) -> FloatArray:
        return directions * np.sqrt(variance / np.trace(directions.T @ covariance @ directions))

    variances, eigenvectors = np.linalg.eigh(covariance)
    whitening = scale_to_variance(eigenvectors * variances.clip(1e-7) ** -0.25, 1)
    condition_block = scale_to_variance(conditions / (teacher_embeddings @ conditions).std(0), CONDITIONS_WEIGHT)
    combined_basis = np.hstack([whitening, condition_block, scale_to_variance(safety[:, None], SAFETY_WEIGHT)])
    _, components = np.linalg.eigh(combined_basis.T @ covariance @ combined_basis)
    return scale_to_variance(combined_basis @ components[:, ::-1][:, :OUTPUT_SIZE], OUTPUT_SIZE)


def _compute_pooled_output(head: EmbeddingHead, tokens: Tensor, dropout: float = 0) -> Tensor:
    """Return the mean of `head(tokens)` over the patches."""
    class_token = tokens[:, 0]
    patches = tokens[:, 1:]
    features = head.compute_hidden_features(patches).mean(1)
    return head.combine_features(F.dropout(features, dropout), patches.mean(1), F.dropout(class_token, dropout))


def train_head(tokens: Sequence[FloatArray], targets: FloatArray) -> EmbeddingHead:
    """Fit a head to per-view `tokens`, each (1 + patches, width), and `targets`, (n, `OUTPUT_SIZE`)."""
    torch.manual_seed(0)
    rng = np.random.default_rng(0)
    (token_count, width) = tokens[0].shape
    head = EmbeddingHead(width, HIDDEN_SIZE, GROUP_COUNT, OUTPUT_SIZE)
    target_tensor = torch.from_numpy(targets).float()
    for layer in (head.attention, head.direct, head.whole):
        torch.nn.init.zeros_(layer.weight)
    steps_per_epoch = len(tokens) // BATCH_SIZE
    optimiser = torch.optim.AdamW(head.parameters(), weight_decay=WEIGHT_DECAY, fused=True)
    scheduler = torch.optim.lr_scheduler.OneCycleLR(
        optimiser,
        LEARNING_RATE,
        EPOCHS * steps_per_epoch,
        pct_start=0.1,
        anneal_strategy="linear",
        cycle_momentum=False,
    )
    for epoch in range(EPOCHS):
        total_loss = 0.0
        for batch in (
            rng.permutation(len(tokens))[: steps_per_epoch * BATCH_SIZE].reshape(steps_per_epoch, BATCH_SIZE).tolist()
        ):
            token_indices = np.append(
                0, np.sort(rng.choice(np.arange(1, token_count), PATCHES_PER_STEP, replace=False))
            )
            inputs = torch.from_numpy(np.stack([tokens[view][token_indices] for view in batch])).bfloat16()
            with torch.autocast("cpu", torch.bfloat16):
                loss = F.mse_loss(_compute_pooled_output(head, inputs, DROPOUT), target_tensor[batch])
            optimiser.zero_grad()
            torch.autograd.backward(loss)
            optimiser.step()
            scheduler.step()
            total_loss += loss.item()
        log.info("epoch %d: %.3f of the target's variance is left", epoch + 1, total_loss / steps_per_epoch)
    return head


@torch.no_grad()
def compute_embeddings(head: EmbeddingHead, tokens: Sequence[FloatArray]) -> FloatArray:
    """Return the embeddings, (n, `OUTPUT_SIZE`), rounded to float16 as in a study's storage."""
    rows = [_compute_pooled_output(head, torch.from_numpy(view.astype(np.float32))[None]) for view in tokens]
    return torch.cat(rows).half().double().numpy()
