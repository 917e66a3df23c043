import subprocess
import sys

import numpy as np
import pytest
import torch
from PIL import Image
from safetensors.torch import save_file
from transformers import BitImageProcessor, Dinov2Config, Dinov2Model

from streetsafe.errors import InputError
from streetsafe.vision import devices
from streetsafe.vision.checkpoints import find_checkpoint
from streetsafe.vision.detailed_network import DetailedNetwork, compute_network_id, resize_to_input
from streetsafe.vision.dinov2_constants import PATCH_GRID_SIZE
from streetsafe.vision.embedding_head import EmbeddingHead, create_batch_runner

WIDTH, OUTPUTS = 32, 8
VIEW = Image.fromarray(np.random.default_rng(0).integers(256, size=(30, 40, 3), dtype=np.uint8))


def write_head(path, backbone, seed=0):
    torch.manual_seed(seed)
    save_file(EmbeddingHead(WIDTH, 16, 4, OUTPUTS).state_dict(), path, {"backbone": find_checkpoint(str(backbone)).id})
    return path


@pytest.fixture(scope="module")
def backbone(tmp_path_factory):
    """A tiny DINOv2 with random weights."""
    directory = tmp_path_factory.mktemp("dinov2")
    torch.manual_seed(0)
    config = Dinov2Config(hidden_size=WIDTH, num_hidden_layers=2, num_attention_heads=2, image_size=518)
    model = Dinov2Model(config)
    for weight in model.parameters():
        weight.data += 0.1 * torch.randn_like(weight)
    model.save_pretrained(directory)
    BitImageProcessor().save_pretrained(directory)
    return directory


@pytest.fixture
def head(backbone, tmp_path, monkeypatch):
    monkeypatch.setenv("STREETSAFE_HOME", str(tmp_path))
    monkeypatch.setattr(devices, "has_gpu", lambda: False)
    return write_head(tmp_path / "head.safetensors", backbone)


def test_any_aspect_ratio_gives_square_patch_grid(backbone, head):
    assert DetailedNetwork(backbone, head).extract_patch_embeddings(VIEW).shape == (
        PATCH_GRID_SIZE,
        PATCH_GRID_SIZE,
        OUTPUTS,
    )


def test_onnx_matches_torch_within_tolerance(backbone, head, monkeypatch):
    onnx_patches = DetailedNetwork(backbone, head).extract_patch_embeddings(VIEW)
    monkeypatch.setattr(devices, "has_gpu", lambda: True)
    monkeypatch.setenv(devices.DEVICE_ENV_VAR, "cuda")
    torch_patches = DetailedNetwork(backbone, head).extract_patch_embeddings(VIEW)
    assert (onnx_patches - torch_patches).std() < 0.03 * torch_patches.std()


def test_batched_output_matches_unbatched(backbone, head):
    run_batch = create_batch_runner(find_checkpoint(str(backbone)), head)
    views = np.stack([resize_to_input(VIEW.rotate(angle)) for angle in (0, 90, 180)])
    unbatched_outputs = [run_batch(view[None])[0][0] for view in views]
    np.testing.assert_allclose(run_batch(views)[0], unbatched_outputs, atol=1e-3)


def test_network_id_depends_on_head(backbone, head, tmp_path):
    assert compute_network_id(write_head(tmp_path / "other.safetensors", backbone, seed=1)) != compute_network_id(head)


def test_truncated_checkpoint_is_rejected(backbone, head, tmp_path):
    for file in backbone.iterdir():
        (tmp_path / file.name).write_bytes(file.read_bytes()[:5000])
    with pytest.raises(InputError, match="damaged"):
        DetailedNetwork(tmp_path, head)


@pytest.mark.slow
def test_first_run_does_not_import_torch(backbone, head):
    script = f"""
import sys
from pathlib import Path
from streetsafe.vision import detailed_network, devices
devices.has_gpu = lambda: False
detailed_network.DetailedNetwork(Path({str(backbone)!r}), Path({str(head)!r}))
sys.exit("torch" in sys.modules)
"""
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == 0
