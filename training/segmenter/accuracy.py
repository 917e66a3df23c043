"""Intersection over union on the validation photos."""

from collections.abc import Callable

import numpy as np
import pandas as pd
import torch
from PIL import Image
from torch import Tensor

from training.segmenter.classes import CLASSES
from training.segmenter.corpus import CorpusItem
from training.segmenter.views import ImageSize

MIN_PIXELS = 2000
"""The IoU of a class with fewer ground-truth pixels in a source is NaN."""


def compute_iou(items: list[CorpusItem], predict: Callable[[CorpusItem, ImageSize], Tensor]) -> pd.DataFrame:
    """Return IoU in percent, with one row per class and one column per source. Union labels are skipped."""
    class_count = len(CLASSES)
    confusion_matrices: dict[str, Tensor] = {}
    for item in items:
        true_mask = torch.from_numpy(np.array(Image.open(item.get_path("truth.png")))).long()
        pair_indices = (true_mask * class_count + predict(item, (true_mask.shape[0], true_mask.shape[1])))[
            true_mask < class_count
        ]
        confusion_matrices[item.source] = torch.bincount(pair_indices, minlength=class_count * class_count).view(
            class_count, class_count
        ) + confusion_matrices.get(item.source, 0)
    table = pd.DataFrame(index=CLASSES)
    for source, confusion in confusion_matrices.items():
        ratio = confusion.diag() / (confusion.sum(0) + confusion.sum(1) - confusion.diag())
        table[source] = 100 * ratio.where(confusion.sum(1) > MIN_PIXELS, torch.nan).numpy()
    table.loc["mean"] = table.mean()
    return table
