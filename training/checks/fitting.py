"""Training of the two quality detector networks: one for whole views and one for horizontal bands."""

from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import pandas as pd
import torch
import torch.nn.functional as F
from safetensors.numpy import save
from torch import Tensor, nn

from streetsafe.arrays import FloatArray
from streetsafe.vision import quality_features
from streetsafe.vision.quality_classifier import QUALITY_FLAGS, WEIGHTS_PATH
from streetsafe.vision.quality_features import BAND_COUNT, BAND_HEIGHT_FRACTION
from streetsafe.vision.segmenter import Segmenter
from training.checks.examples import DetectorExample, load_training_examples

BATCH_SIZE = 128
LossFunction = Callable[[Tensor, Tensor], Tensor]


def _compute_view_loss(log_odds: Tensor, labels: Tensor) -> Tensor:
    """Return the mean flag and rotation loss per example. NaN entries of `labels` are masked out."""
    flags, turns = labels[:, :-1], labels[:, -1]
    flag_losses = F.binary_cross_entropy_with_logits(
        log_odds[:, : len(QUALITY_FLAGS)], flags.nan_to_num(), reduction="none"
    )
    rotation_loss = F.cross_entropy(log_odds[:, len(QUALITY_FLAGS) :], turns.nan_to_num(-100).long(), reduction="sum")
    return (flag_losses[~flags.isnan()].sum() + rotation_loss) / len(labels)


def _fit_mlp(
    features: FloatArray, labels: FloatArray, layer_sizes: tuple[int, int], loss_function: LossFunction, epochs: int
) -> dict[str, FloatArray]:
    """Return the weights of an MLP with one hidden layer. `layer_sizes` is (hidden size, output size)."""
    torch.manual_seed(0)
    mean, scale = features.mean(0), features.std(0) + 0.01
    inputs, targets = torch.from_numpy((features - mean) / scale), torch.from_numpy(labels.astype(np.float32))
    hidden_layer, output_layer = nn.Linear(len(mean), layer_sizes[0]), nn.Linear(*layer_sizes)
    network = nn.Sequential(nn.Dropout(0.3), hidden_layer, nn.ReLU(), nn.Dropout(0.2), output_layer)
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=0.2)
    scheduler = torch.optim.lr_scheduler.OneCycleLR(optimiser, 2e-3, epochs * (len(inputs) // BATCH_SIZE + 1))
    for _ in range(epochs):
        for batch in torch.split(torch.randperm(len(inputs)), BATCH_SIZE):
            optimiser.zero_grad()
            torch.autograd.backward(loss_function(network(inputs[batch]), targets[batch]))
            optimiser.step()
            scheduler.step()
    layers = {
        "first": hidden_layer.weight.T,
        "first_bias": hidden_layer.bias,
        "last": output_layer.weight.T,
        "last_bias": output_layer.bias,
    }
    return {"mean": mean, "scale": scale} | {name: value.detach().numpy() for name, value in layers.items()}


def _fit_view_network(examples: Sequence[DetectorExample]) -> dict[str, FloatArray]:
    labels = pd.DataFrame([vars(example.labels) for example in examples], dtype=float)
    labels["vehicle"] = np.sign(labels["vehicle"])
    features = np.array([quality_features.extract_view_features(example.inputs) for example in examples])
    return _fit_mlp(
        features, labels[[*QUALITY_FLAGS, "turn"]].to_numpy(), (128, len(QUALITY_FLAGS) + 4), _compute_view_loss, 24
    )


def _fit_band_network(examples: Sequence[DetectorExample]) -> dict[str, FloatArray]:
    vehicle_examples = [example for example in examples if example.labels.vehicle > 0]
    selected_examples = (
        vehicle_examples
        + [example for example in examples if example.labels.vehicle == 0][: len(vehicle_examples) // 3]
    )
    features = np.vstack([quality_features.extract_band_features(example.inputs) for example in selected_examples])
    labels = np.concatenate(
        [
            np.clip(example.labels.vehicle / BAND_HEIGHT_FRACTION - np.arange(BAND_COUNT), 0, 1)
            for example in selected_examples
        ]
    )
    return _fit_mlp(features, labels[:, None], (64, 1), F.binary_cross_entropy_with_logits, 10)


def fit_detectors(examples: Sequence[DetectorExample], segmenter_id: str, output_path: Path) -> None:
    """Fit both networks and write them to `output_path`, with `segmenter_id` in the file's metadata."""
    networks = {"view": _fit_view_network(examples), "bands": _fit_band_network(examples)}
    tensors = {
        f"{network}.{name}": np.ascontiguousarray(array, np.float16)
        for network, weights in networks.items()
        for name, array in weights.items()
    }
    output_path.write_bytes(save(tensors, {"segmenter": segmenter_id}))


def train_detectors(photo_directory: Path, work_directory: Path) -> None:
    """Train the detectors on `photo_directory`, and overwrite the bundled ones."""
    fit_detectors(load_training_examples(photo_directory, work_directory / "checks"), Segmenter().id, WEIGHTS_PATH)
