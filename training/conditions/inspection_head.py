"""Trains the inspection head: per-output attention over the patch tokens, plus a linear term on the embeddings."""

import json
import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import torch
import torch.nn.functional as F
from safetensors.numpy import save_file
from scipy.special import expit
from torch import Tensor, nn

from streetsafe.arrays import FloatArray, IntArray
from streetsafe.learning.condition_reward import SCENE_NAMES
from training.conditions.calibration import OutputCalibration, fit_output_calibration, predict_out_of_fold
from training.conditions.labels import ConditionLabels

FOLD_COUNT = 3
EPOCHS = 8
BATCH_SIZE = 32
LEARNING_RATE = 2e-3
WARMUP_FRACTION = 0.1
WEIGHT_DECAY = 0.3
DROPOUT = 0.2
TOKENS_PER_STEP = 256
"""The number of a photo's tokens that are sampled at random in each step."""
REQUIRED_CONDITIONS = {
    "hoarding", "construction", "rubble", "vacant", "shutters", "scooters", "railings", "crossing", "lamps",
    "no_footway", "blocked_footway", "broken_paving",
}  # fmt: skip
"""The head has these outputs even if cross-validation finds no threshold, so that a study's labels can refit them."""
log = logging.getLogger(__name__)


@dataclass(frozen=True)
class RegionFeatures:
    """The features of each photo's `vision.inspection.REGIONS`. The tokens can be memory-mapped."""

    tokens: Sequence[FloatArray]
    """Each has shape (regions × patches, width). A training photo can have only the whole view's patches."""
    embeddings: FloatArray
    """Shape (photos, regions, d). A photo without crops repeats the whole view's embedding."""


class InspectionNetwork(nn.Module):
    """The trainable form of `vision.inspection.InspectionHead`. It starts as the constant `prior_logits`."""

    def __init__(self, token_width: int, embedding_size: int, prior_logits: Tensor) -> None:
        super().__init__()
        self.attention = nn.Linear(token_width, len(prior_logits))
        self.value = nn.Linear(token_width, len(prior_logits))
        self.embedding = nn.Linear(2 * embedding_size, len(prior_logits))
        self.prior_logits = prior_logits
        for parameter in self.parameters():
            nn.init.zeros_(parameter)

    def forward(self, tokens: Tensor, embeddings: Tensor) -> Tensor:
        """Map `tokens`, (n, tokens, width), and `embeddings`, (n, regions, d), to logits, (n, outputs)."""
        tokens = tokens * F.dropout(torch.ones_like(tokens[:, :1]), DROPOUT, self.training)
        token_term = (self.attention(tokens).softmax(1) * self.value(tokens)).sum(1)
        pooled_embeddings = torch.cat([embeddings[:, 0], embeddings[:, 1:].mean(1)], 1)
        return token_term + self.embedding(F.dropout(pooled_embeddings, DROPOUT, self.training)) + self.prior_logits


def _sample_tokens(tokens: FloatArray, rng: np.random.Generator) -> FloatArray:
    return tokens[np.sort(rng.choice(len(tokens), min(len(tokens), TOKENS_PER_STEP), replace=False))]


def _compute_logits(network: InspectionNetwork, tokens: list[FloatArray], embeddings: FloatArray) -> Tensor:
    return network(torch.from_numpy(np.stack(tokens)).float(), torch.from_numpy(embeddings).float())


def train_network(features: RegionFeatures, targets: FloatArray, rows: IntArray) -> InspectionNetwork:
    """Fit a network to the `rows` of `features` and of `targets`, (photos, outputs), whose NaN cells are ignored."""
    torch.manual_seed(0)
    rng = np.random.default_rng(0)
    target_tensor = torch.tensor(targets, dtype=torch.float32)
    token_width = features.tokens[0].shape[1]
    network = InspectionNetwork(token_width, features.embeddings.shape[2], target_tensor[rows].nanmean(0).logit(0.002))
    batch_count = max(1, len(rows) // BATCH_SIZE)
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=WEIGHT_DECAY, fused=True)
    scheduler = torch.optim.lr_scheduler.OneCycleLR(
        optimiser,
        LEARNING_RATE,
        EPOCHS * batch_count,
        pct_start=WARMUP_FRACTION,
        anneal_strategy="linear",
        cycle_momentum=False,
    )
    for epoch in range(EPOCHS):
        for batch_rows in np.array_split(rng.permutation(rows), batch_count):
            tokens = [_sample_tokens(features.tokens[row], rng) for row in batch_rows]
            logits = _compute_logits(network, tokens, features.embeddings[batch_rows])
            is_labelled = ~target_tensor[batch_rows].isnan()
            loss = F.binary_cross_entropy_with_logits(logits[is_labelled], target_tensor[batch_rows][is_labelled])
            optimiser.zero_grad()
            torch.autograd.backward(loss)
            optimiser.step()
            scheduler.step()
        log.info("epoch %d of %d on %d photos", epoch + 1, EPOCHS, len(rows))
    return network.eval()


@torch.no_grad()
def predict_logits(network: InspectionNetwork, features: RegionFeatures, rows: IntArray) -> FloatArray:
    """Return the uncalibrated logits, (rows, outputs)."""
    logits = [_compute_logits(network, [features.tokens[row]], features.embeddings[[row]]) for row in rows]
    return torch.cat(logits).double().numpy()


def fit_inspection_head(
    features: RegionFeatures, labels: ConditionLabels
) -> tuple[InspectionNetwork, OutputCalibration]:
    """Return the network fitted to all of `labels`, and its calibration from held-out folds."""
    targets = labels.targets.to_numpy()

    def predict_fold(train_rows: IntArray, test_rows: IntArray) -> FloatArray:
        return predict_logits(train_network(features, targets, train_rows), features, test_rows)

    calibration = fit_output_calibration(predict_out_of_fold(predict_fold, labels, FOLD_COUNT), labels)
    enabled_conditions = {*calibration.enabled_conditions, *REQUIRED_CONDITIONS}
    calibration = replace(
        calibration, enabled_conditions=[name for name in labels.targets if name in enabled_conditions]
    )
    return train_network(features, targets, np.arange(len(targets))), calibration


def predict_probabilities(
    network: InspectionNetwork, calibration: OutputCalibration, features: RegionFeatures
) -> FloatArray:
    """Return the calibrated probabilities, (photos, outputs)."""
    logits = predict_logits(network, features, np.arange(len(features.tokens)))
    return expit(logits * calibration.slopes + calibration.intercepts)


def save_inspection_head(
    network: InspectionNetwork, calibration: OutputCalibration, output_names: list[str], path: Path
) -> None:
    """Write the enabled conditions and the scene outputs to `path`, with the calibration folded into the weights."""
    tensors = {name: tensor.numpy().astype(float) for name, tensor in network.state_dict().items()}
    tensors["embedding.bias"] += network.prior_logits.numpy()
    for layer in ("value", "embedding"):
        tensors[f"{layer}.weight"] *= calibration.slopes[:, None]
        tensors[f"{layer}.bias"] *= calibration.slopes
    tensors["embedding.bias"] += calibration.intercepts
    tensors["thresholds"] = calibration.thresholds
    saved_names = [*calibration.enabled_conditions, *SCENE_NAMES]
    rows = [output_names.index(name) for name in saved_names]
    saved_tensors = {name: tensor[rows].astype(np.float32) for name, tensor in tensors.items()}
    save_file(saved_tensors, path, {"outputs": json.dumps(saved_names)})
