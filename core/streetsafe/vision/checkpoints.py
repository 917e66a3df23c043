"""Resolves a Hugging Face checkpoint from a directory or the hub, and reads its preprocessing configuration."""

import hashlib
import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from streetsafe.errors import InputError
from streetsafe.i18n import Message
from streetsafe.progress import ProgressCallback, ignore_progress
from streetsafe.vision.network_download import CONFIG_FILES, find_weights_file


@dataclass(frozen=True)
class Checkpoint:
    directory: Path
    id: str
    """The model type and a hash of the weights, which identifies the network that produced a result."""
    config: dict[str, Any]
    size: tuple[int, int]
    """Height and width of the input."""
    mean: list[float]
    std: list[float]


def _resolve_directory(name: str, progress: ProgressCallback) -> Path:
    if Path(name).is_dir():
        return Path(name)
    from streetsafe.vision.hub_checkpoints import fetch_checkpoint

    return fetch_checkpoint(name, progress)


def find_checkpoint(name: str, progress: ProgressCallback = ignore_progress) -> Checkpoint:
    """Return the checkpoint in the directory `name`, or else download the hub repository `name`."""
    directory = _resolve_directory(name, progress)
    weights_path = find_weights_file(directory)
    try:
        config, processor = (json.loads((directory / file).read_bytes()) for file in CONFIG_FILES)
        size = processor.get("crop_size") or processor["size"]
        side = size if isinstance(size, int) else size.get("shortest_edge")
        shape = (side, side) if side else (size["height"], size["width"])
        model_type = config["model_type"]
        mean = processor["image_mean"]
        std = processor["image_std"]
    except OSError, ValueError, KeyError:
        weights_path = None
    if weights_path is None:
        raise InputError(
            Message(
                "{name} is not a complete image model. It must contain config.json, preprocessor_config.json and "
                "model.safetensors.",
                name=name,
            )
        )
    with weights_path.open("rb") as file:
        digest = hashlib.file_digest(file, "sha256").hexdigest()
    return Checkpoint(directory, f"{model_type}-{digest[:12]}", config, shape, mean, std)
