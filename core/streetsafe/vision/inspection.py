"""The inspection network: a supervised attention head on the DINOv2 tokens of a view and of three crops."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np
from PIL import Image
from safetensors import safe_open
from safetensors.numpy import load_file
from scipy import ndimage
from scipy.special import expit, softmax

from streetsafe import settings
from streetsafe.arrays import FloatArray
from streetsafe.photo_features import Inspection
from streetsafe.vision.detailed_network import WHOLE_VIEW, DetailedNetwork, Region
from streetsafe.vision.dinov2_constants import INPUT_SIZE, PATCH_GRID_SIZE

INSPECTION_HEAD_PATH = settings.CONDITIONS_DIRECTORY / "inspection.safetensors"
REGIONS: tuple[Region, ...] = (WHOLE_VIEW, (0, 0.3, 0.5, 0.9), (0.25, 0.3, 0.75, 0.9), (0.5, 0.3, 1, 0.9))
"""The whole view, and the left, middle and right halves of the band that shows the frontage and the footway."""
DECODE_SIDE_PIXELS = 2 * INPUT_SIZE
"""The minimum short side at which a photo is decoded, so that the crops are not upscaled."""
ATTENTION_MAP_SHAPE = (30, 32)
"""Rows and columns of one view's map. The edges of all `REGIONS` fall on cell boundaries."""
SIDEWAYS_OUTPUT = "sideways"
STREET_TYPE_PREFIX = "type_"
_ALL_VIEWS_OUTPUTS = ("no_footway", SIDEWAYS_OUTPUT)
"""These hold for a panorama only if they hold for each of its views."""


@dataclass(frozen=True)
class InspectionHead:
    id: str
    """Identifies the weights. Stored inspections with another id are ignored."""
    output_names: list[str]
    """The conditions, `SIDEWAYS_OUTPUT`, and each street type with `STREET_TYPE_PREFIX`."""
    tensors: dict[str, FloatArray]

    @property
    def thresholds(self) -> FloatArray:
        """The minimum probability at which each output counts as detected."""
        return self.tensors["thresholds"]

    def _apply_layer(self, name: str, inputs: FloatArray) -> FloatArray:
        # Unlike matmul, einsum does not start BLAS threads, which would compete with the one photo per core.
        return np.einsum("...i,oi->...o", inputs, self.tensors[f"{name}.weight"]) + self.tensors[f"{name}.bias"]

    def compute_outputs(self, embeddings: FloatArray, tokens: FloatArray) -> tuple[FloatArray, FloatArray]:
        """Return the logits, (outputs,), and the attention weights, (tokens, outputs), of one view.

        `embeddings`, (regions, d), and `tokens`, (tokens, width), are in the order of `REGIONS`.
        """
        attention = softmax(self._apply_layer("attention", tokens), axis=0)
        token_term = (attention * self._apply_layer("value", tokens)).sum(0)
        embedding_term = self._apply_layer("embedding", np.concatenate([embeddings[0], embeddings[1:].mean(0)]))
        return token_term + embedding_term, attention


@cache
def load_inspection_head() -> InspectionHead:
    """Return the bundled head. It needs no download, so stored inspections can be read without the backbone."""
    with safe_open(INSPECTION_HEAD_PATH, "numpy") as file:
        output_names = json.loads(file.metadata()["outputs"])
    digest = hashlib.sha256(INSPECTION_HEAD_PATH.read_bytes()).hexdigest()
    tensors: dict[str, FloatArray] = {
        name: tensor.astype(np.float32) for name, tensor in load_file(INSPECTION_HEAD_PATH).items()
    }
    return InspectionHead(f"inspection-{digest[:12]}", output_names, tensors)


def build_attention_maps(attention: FloatArray) -> FloatArray:
    """Project `attention`, (tokens, outputs), onto the view. Return the mean over regions, (outputs, h, w)."""
    row_count, column_count = ATTENTION_MAP_SHAPE
    grids = attention.T.reshape(-1, len(REGIONS), PATCH_GRID_SIZE, PATCH_GRID_SIZE)
    sums = np.zeros((len(grids), row_count, column_count), np.float32)
    region_counts = np.zeros(ATTENTION_MAP_SHAPE, np.float32)
    for region_index, (left, top, right, bottom) in enumerate(REGIONS):
        rows = np.arange(round(top * row_count), round(bottom * row_count))
        columns = np.arange(round(left * column_count), round(right * column_count))
        patch_rows, patch_columns = (
            ((cells - cells[0] + 0.5) * PATCH_GRID_SIZE / len(cells)).astype(int) for cells in (rows, columns)
        )
        sums[:, rows[:, None], columns] += grids[:, region_index, patch_rows[:, None], patch_columns]
        region_counts[rows[:, None], columns] += 1
    return ndimage.gaussian_filter(sums / region_counts, 1, axes=(1, 2))


def find_peaks(attention_maps: FloatArray) -> FloatArray:
    """Return the x and y fractions, (outputs, 2), of the maximum of each of `attention_maps`."""
    output_count, row_count, column_count = attention_maps.shape
    rows, columns = np.divmod(attention_maps.reshape(output_count, -1).argmax(1), column_count)
    return np.column_stack([(columns + 0.5) / column_count, (rows + 0.5) / row_count])


def pool_view_logits(logits: FloatArray, output_names: list[str]) -> FloatArray:
    """Reduce `logits`, (views, outputs), to (outputs,). A panorama has a condition if any of its views has."""
    is_street_type = np.char.startswith(output_names, STREET_TYPE_PREFIX)
    needs_all_views = np.isin(output_names, _ALL_VIEWS_OUTPUTS)
    return np.select([is_street_type, needs_all_views], [logits.mean(0), logits.min(0)], logits.max(0))


def inspect_views(network: DetailedNetwork, head: InspectionHead, views: Sequence[Image.Image]) -> Inspection:
    """Return the inspection of a photo from its `views`: one, or several for a panorama."""
    view_logits, view_embeddings, view_maps = [], [], []
    for view in views:
        embeddings, tokens = zip(*(network.extract_region_features(view, region) for region in REGIONS), strict=True)
        logits, attention = head.compute_outputs(np.stack(embeddings), np.concatenate(tokens))
        view_logits.append(logits)
        view_embeddings.append(embeddings)
        # Attention sums to 1 even in a view without the condition, so each map is weighted by its probability.
        view_maps.append(build_attention_maps(attention) * expit(logits)[:, None, None])
    attention_maps = np.concatenate(view_maps, axis=2)
    # Cast to the storage dtypes, so that a photo gets the same diagnosis inside and outside a study.
    return Inspection(
        pool_view_logits(np.stack(view_logits), head.output_names).astype(np.float32),
        find_peaks(attention_maps).astype(np.float16),
        np.mean(view_embeddings, axis=0).astype(np.float16),
        attention_maps,
    )
