"""The detailed network in torch: the trainable embedding head, and batched GPU inference with its backbone."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import torch
import torch.nn.functional as F
from safetensors.torch import load_file
from torch import Tensor, nn

from streetsafe.vision.checkpoints import Checkpoint
from streetsafe.vision.dinov2_constants import LAYER_NORM_EPSILON, PATCH_GRID_SIZE
from streetsafe.vision.pretrained import DEVICE, PixelNormaliser, load_pretrained
from streetsafe.vision.runtimes import Pixels


class EmbeddingHead(nn.Module):
    """Maps DINOv2 tokens, (n, 1 + patches, width), to patch embeddings whose mean is the photo's embedding.

    Each group of hidden features has its own attention over patches, so a small object can have a large weight. The
    class token adds a constant to every patch, which preserves the shape of the heat maps.
    """

    def __init__(self, width: int, hidden_size: int, group_count: int, output_size: int) -> None:
        super().__init__()
        self.hidden = nn.Linear(width, hidden_size)
        self.attention = nn.Linear(width, group_count)
        self.output = nn.Linear(hidden_size, output_size)
        self.direct = nn.Linear(width, output_size)
        self.whole = nn.Linear(width, output_size)

    def compute_hidden_features(self, patches: Tensor) -> Tensor:
        """Return the hidden features, (n, patches, hidden), under weights that average 1 over the patches."""
        weights = patches.shape[1] * self.attention(patches).softmax(1)
        grouped = F.gelu(self.hidden(patches)).reshape(*weights.shape, -1)
        return (grouped * weights[..., None]).flatten(2)

    def combine_features(self, features: Tensor, patches: Tensor, class_token: Tensor) -> Tensor:
        """Sum the three linear branches. Linearity lets distillation apply it to patch means, which is far cheaper."""
        return self.output(features) + self.direct(patches) + self.whole(class_token)

    def forward(self, tokens: Tensor) -> Tensor:
        class_token = tokens[:, :1]
        patches = tokens[:, 1:]
        return self.combine_features(self.compute_hidden_features(patches), patches, class_token)


def load_head(path: Path) -> EmbeddingHead:
    weights = load_file(path)
    group_count, width = weights["attention.weight"].shape
    output_size, hidden_size = weights["output.weight"].shape
    head = EmbeddingHead(width, hidden_size, group_count, output_size)
    head.load_state_dict(weights)
    return head


def create_batch_runner(checkpoint: Checkpoint, head_path: Path) -> Callable[[Pixels], Sequence[Any]]:
    """Return a function from (n, side, side, 3) bytes to the outputs of `dinov2_onnx.write_graph`."""
    backbone = load_pretrained("AutoModel", checkpoint)
    backbone.layernorm = nn.LayerNorm(checkpoint.config["hidden_size"], LAYER_NORM_EPSILON, elementwise_affine=False)
    normalise = PixelNormaliser(checkpoint)
    head = load_head(head_path)
    for module in (normalise, backbone, head):
        module.to(DEVICE).requires_grad_(False)

    def run_batch(pixels: Pixels) -> Sequence[Any]:
        with torch.autocast(DEVICE.type, torch.float16, enabled=DEVICE.type == "cuda"):
            tokens = backbone(pixel_values=normalise(torch.from_numpy(pixels).to(DEVICE))).last_hidden_state
        patch_embeddings = head(tokens.float()).unflatten(1, (PATCH_GRID_SIZE, PATCH_GRID_SIZE))
        return [patch_embeddings.cpu().numpy(), tokens[:, 1:].float().cpu().numpy()]

    return run_batch
