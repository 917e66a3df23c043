"""The detailed model's embedding network: a downloaded DINOv2-small with a head distilled from SigLIP 2."""

import hashlib
from pathlib import Path

import numpy as np
from PIL import Image
from safetensors import safe_open
from safetensors.numpy import load_file

from streetsafe import settings
from streetsafe.arrays import FloatArray
from streetsafe.errors import InputError
from streetsafe.i18n import Message
from streetsafe.vision import devices, runtimes
from streetsafe.vision.checkpoints import Checkpoint, find_checkpoint
from streetsafe.vision.dinov2_constants import INPUT_SIZE

BACKBONE_REPOSITORY = "facebook/dinov2-small"
BUNDLED_HEAD_PATH = settings.BUNDLE_DIRECTORY / "models" / "conditions" / "head.safetensors"
GRAPH_VERSION = 2
"""Increment when `dinov2_onnx` changes, to invalidate cached graphs."""
type Region = tuple[float, float, float, float]
"""Left, top, right and bottom, as fractions of a view's width and height."""
WHOLE_VIEW: Region = (0, 0, 1, 1)


def compute_network_id(head_path: Path = BUNDLED_HEAD_PATH) -> str:
    """Return the embedding id. It needs no download, because the file `head_path` contains its backbone's hash."""
    return f"detailed-{hashlib.sha256(head_path.read_bytes()).hexdigest()[:12]}"


def read_backbone_id(head_path: Path = BUNDLED_HEAD_PATH) -> str:
    """Return the `Checkpoint.id` of the only backbone that is compatible with `head_path`."""
    with safe_open(head_path, "numpy") as file:
        return file.metadata()["backbone"]


def resize_to_input(view: Image.Image, region: Region = WHOLE_VIEW) -> runtimes.Pixels:
    left, top, right, bottom = region
    box = (left * view.width, top * view.height, right * view.width, bottom * view.height)
    return np.asarray(view.resize((INPUT_SIZE, INPUT_SIZE), Image.Resampling.BICUBIC, box))


def _create_onnx_runner(checkpoint: Checkpoint, head_path: Path) -> runtimes.InferenceRunner:
    def export_graph(path: Path) -> None:
        from streetsafe.vision.dinov2_onnx import write_graph

        write_graph(checkpoint, load_file(head_path), path)

    return runtimes.create_graph_runner(
        runtimes.ensure_cached_graph(f"{compute_network_id(head_path)}-{GRAPH_VERSION}.onnx", export_graph)
    )


def _create_torch_runner(checkpoint: Checkpoint, head_path: Path) -> runtimes.InferenceRunner:
    from streetsafe.vision.embedding_head import create_batch_runner

    return runtimes.DynamicBatcher(create_batch_runner(checkpoint, head_path))


class DetailedNetwork:
    """Loads the `BACKBONE_REPOSITORY` checkpoint in `directory`. Thread-safe. On a CPU it never imports torch."""

    def __init__(self, directory: Path, head_path: Path = BUNDLED_HEAD_PATH) -> None:
        checkpoint = find_checkpoint(str(directory)) if directory.is_dir() else None
        if checkpoint is None or checkpoint.id != read_backbone_id(head_path):
            raise InputError(
                Message(
                    "{folder} does not hold {name}, or it is damaged. Download it again.",
                    folder=directory,
                    name=BACKBONE_REPOSITORY,
                )
            )
        self.id = compute_network_id(head_path)
        self._runner = devices.select_runner(
            _create_onnx_runner(checkpoint, head_path),
            lambda: _create_torch_runner(checkpoint, head_path),
            (INPUT_SIZE, INPUT_SIZE),
        )

    def extract_patch_embeddings(self, view: Image.Image) -> FloatArray:
        """Return (rows, columns, d) for the whole of an RGB view. The mean over the patches is its embedding."""
        return self._runner(resize_to_input(view))[0]

    def extract_region_features(self, view: Image.Image, region: Region) -> tuple[FloatArray, FloatArray]:
        """Return the embedding, (d,), and the backbone's patch tokens, (patches, width), of `region` of `view`."""
        patch_embeddings, tokens = self._runner(resize_to_input(view, region))
        return patch_embeddings.mean((0, 1)), tokens
