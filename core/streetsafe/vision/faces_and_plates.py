"""Detects faces with YuNet and number plates with HyperLPR. Pre- and post-processing follow the upstream code.

There is no non-maximum suppression, because blurring a region twice is harmless.
"""

import math
from collections.abc import Sequence
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from PIL import Image
from scipy.special import expit, logit

from streetsafe import settings
from streetsafe.arrays import FloatArray
from streetsafe.vision import plate_graph
from streetsafe.vision.runtimes import ensure_cached_graph, open_onnx_session

PLATE_INPUT_SIZE = 640
"""Longer side of the plate network's input, in pixels. The face network uses the view's native size."""
_FACE_STRIDES = (8, 16, 32)
_PLATE_ANCHORS = {
    8: [[4, 5], [8, 10], [13, 16]],
    16: [[23, 29], [43, 55], [73, 105]],
    32: [[146, 217], [231, 300], [335, 433]],
}
"""Width and height of each anchor, keyed by stride, as in the upstream graph."""


class Detections(NamedTuple):
    boxes: FloatArray
    """(n, 4): left, top, right and bottom, in the view's pixels."""
    scores: FloatArray
    """(n,): from 0 to 1."""


@cache
def _get_face_session() -> Any:
    return open_onnx_session(settings.PRIVACY_DIRECTORY / "yunet_n_dynamic.onnx")


@cache
def _get_plate_session() -> Any:
    return open_onnx_session(
        ensure_cached_graph(f"{plate_graph.SOURCE_GRAPH_PATH.stem}-any-size.onnx", plate_graph.write_graph)
    )


def _create_batch(channels: Sequence[Image.Image], max_value: float) -> FloatArray:
    """Return `channels` as an array of shape (1, 3, h, w), with values from 0 to `max_value`."""
    return np.multiply(np.array(channels)[None], max_value / 255, dtype=np.float32)


def _convert_to_corners(centres: FloatArray, sizes: FloatArray) -> FloatArray:
    return np.hstack([centres - sizes / 2, centres + sizes / 2])


def detect_faces(view: Image.Image, min_score: float) -> Detections:
    """Return the face detections in the RGB `view` with a score of at least `min_score`."""
    width, height = (32 * math.ceil(length / 32) for length in view.size)
    bgr_batch = _create_batch(view.crop((0, 0, width, height)).split()[::-1], 255)
    names = [f"{kind}_{stride}" for stride in _FACE_STRIDES for kind in ("cls", "obj", "bbox")]
    outputs = dict(zip(names, _get_face_session().run(names, {"input": bgr_batch}), strict=True))
    boxes = []
    scores = []
    for stride in _FACE_STRIDES:
        cell_scores = (outputs[f"cls_{stride}"] * outputs[f"obj_{stride}"]).ravel()
        cells = np.flatnonzero(cell_scores >= min_score)
        rows, columns = np.divmod(cells, width // stride)
        offsets = outputs[f"bbox_{stride}"][0, cells]
        centres = np.column_stack([columns, rows]) + offsets[:, :2]
        boxes.append(_convert_to_corners(centres, np.exp(offsets[:, 2:])) * stride)
        scores.append(cell_scores[cells])
    return Detections(np.vstack(boxes), np.concatenate(scores))


def detect_plates(view: Image.Image, min_score: float) -> Detections:
    """Return the number plate detections in the RGB `view` with a score of at least `min_score`."""
    scale = PLATE_INPUT_SIZE / max(view.size)
    image = view.resize((int(view.width * scale), int(view.height * scale)), Image.Resampling.BILINEAR)
    # Equivalent to the upstream square letterbox, with empty 32-pixel blocks of padding removed.
    left, top = ((PLATE_INPUT_SIZE - length) // 2 % 32 for length in image.size)
    width, height = (PLATE_INPUT_SIZE - 64 * ((PLATE_INPUT_SIZE - length) // 64) for length in image.size)
    padded = image.crop((-left, -top, width - left, height - top))
    heads = _get_plate_session().run(None, {"input": _create_batch(padded.split(), 1)})
    boxes = []
    scores = []
    for (stride, anchor_sizes), head in zip(_PLATE_ANCHORS.items(), heads, strict=True):
        log_odds = head.reshape(len(anchor_sizes), -1, *head.shape[2:])
        anchors, rows, columns = np.nonzero(log_odds[:, 4] >= logit(min_score))
        values = expit(log_odds[anchors, :5, rows, columns])
        centres = (np.column_stack([columns, rows]) + 2 * values[:, :2] - 0.5) * stride - (left, top)
        boxes.append(_convert_to_corners(centres, (2 * values[:, 2:4]) ** 2 * np.array(anchor_sizes)[anchors]) / scale)
        scores.append(values[:, 4])
    return Detections(np.vstack(boxes), np.concatenate(scores))
