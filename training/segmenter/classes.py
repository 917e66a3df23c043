"""The 19 Cityscapes classes, and segmentation losses that support labels that merge several classes."""

import torch
from torch import Tensor

CLASSES = [
    "road", "sidewalk", "building", "wall", "fence", "pole", "traffic light",
    "traffic sign", "vegetation", "terrain", "sky", "person", "rider", "car",
    "truck", "bus", "train", "motorcycle", "bicycle",
]  # fmt: skip
IGNORE_LABEL = 255
# A source that merges classes labels a pixel with a set of candidate classes.
UNION_LABELS = {
    100: [8, 9], 101: [2, 3], 102: [3, 4], 103: [13, 14, 15], 104: [0, 1],
    105: [11, 12], 106: [17, 18], 107: [6, 7], 108: [5, 6, 7],
    109: [13, 14, 15, 16, 17, 18], 110: [1, 9], 111: [3, 4, 5, 6, 7],
    112: [2, 8], 113: [11, 12, 17, 18],
}  # fmt: skip
# The street variables depend most on thin and rare classes. Upweighting a common class inflates its share.
CLASS_WEIGHTS = [1, 1, 1, 1.7, 1.7, 2.5, 2.5, 2, 1, 1, 1, 2, 2.5, 1, 1.5, 1.5, 1.5, 2.5, 2]
PSEUDO_LABEL_OFFSET = 32
"""Added to a class id that the teacher predicted, which excludes the pixel from the overlap loss."""


def _build_allowed_classes() -> Tensor:
    table = torch.ones(256, len(CLASSES))
    class_count = len(CLASSES)
    # If pseudo-labels allow the pole class, even partially, the student predicts poles wherever it is uncertain.
    table[:class_count] = table[PSEUDO_LABEL_OFFSET : PSEUDO_LABEL_OFFSET + class_count] = torch.eye(class_count)
    for label, members in UNION_LABELS.items():
        table[label] = 0
        table[label, members] = 1
    return table


ALLOWED_CLASSES = _build_allowed_classes()
"""Row i is the indicator vector of the classes that label i allows. An unknown label allows all classes."""


def compute_pixel_probabilities(logits: Tensor) -> Tensor:
    """Convert `logits`, (n, classes, h, w), to probabilities, (n × h × w, classes)."""
    return logits.permute(0, 2, 3, 1).flatten(0, 2).float().softmax(-1)


def compute_pixel_loss(probabilities: Tensor, labels: Tensor) -> Tensor:
    """Return the class-weighted mean of -log P(any allowed class). `probabilities` is (pixels, classes)."""
    allowed_classes = ALLOWED_CLASSES.to(probabilities.device)
    weights = allowed_classes @ allowed_classes.new_tensor(CLASS_WEIGHTS) / allowed_classes.sum(1)
    return -((probabilities * allowed_classes[labels]).sum(-1).add(1e-7).log() * weights[labels]).mean()


def compute_overlap_loss(probabilities: Tensor, labels: Tensor) -> Tensor:
    """Return 1 minus the mean soft IoU over ground-truth pixels. All classes present have equal weight."""
    has_ground_truth = labels < len(CLASSES)
    probabilities = probabilities[has_ground_truth]
    labels = labels[has_ground_truth]
    pixel_counts = torch.bincount(labels, minlength=len(CLASSES))
    intersection = probabilities.new_zeros(len(CLASSES)).index_add(
        0, labels, probabilities.gather(1, labels[:, None])[:, 0]
    )
    is_present = pixel_counts > 20
    return (
        1 - intersection[is_present] / (probabilities.sum(0) + pixel_counts - intersection)[is_present]
    ).sum() / is_present.sum().clamp(min=1)
