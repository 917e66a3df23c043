"""Runs the frozen DINOv2 once over the corpus and caches its tokens on disk."""

import logging

import torch
import torch.nn.functional as F
from PIL import Image
from transformers import AutoModel

from training.segmenter import files, views
from training.segmenter.corpus import CorpusItem
from training.segmenter.hardware import DEVICE, create_autocast_context

BACKBONE = "facebook/dinov2-small"
INPUT_SIZE = (224, 294)
PATCH_GRID = (INPUT_SIZE[0] // 14, INPUT_SIZE[1] // 14)


@torch.no_grad()
def write_tokens(items: list[CorpusItem]) -> None:
    """Write each item's `middle` and `last` patch tokens, (rows, columns, width), and its `photo` token."""
    pending_items = [item for item in items if not item.get_path("tokens").exists()]
    if not pending_items:
        return
    backbone = AutoModel.from_pretrained(BACKBONE).to(DEVICE).eval()
    with create_autocast_context():
        for index, item in enumerate(pending_items):
            photo = views.crop_to_tensor(
                Image.open(item.get_path("jpg")), (INPUT_SIZE[0], item.tile_count * INPUT_SIZE[1])
            )
            output = backbone(views.normalise_images(photo[None]).to(DEVICE), output_hidden_states=True)
            middle = output.hidden_states[2 * len(output.hidden_states) // 3][0]
            last = output.last_hidden_state[0]
            layers = {"middle": F.layer_norm(middle, middle.shape[-1:]), "last": last}
            grids = {name: layer[1:].unflatten(0, (PATCH_GRID[0], -1)).half() for name, layer in layers.items()}
            files.save_tensors({**grids, "photo": last[0].half()}, item.get_path("tokens"))
            if index % 500 == 0:
                logging.info("tokens: %d of %d", index, len(pending_items))
