"""The features that inference extracts from one photo, and the segmentation classes."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from streetsafe.arrays import FloatArray

SegmentationMask = NDArray[np.uint8]
"""The class of each pixel, shape (h, w), as an index into `SEGMENTATION_CLASSES`."""
SEGMENTATION_CLASSES = (
    "road", "sidewalk", "building", "wall", "fence", "pole", "traffic_light", "traffic_sign", "vegetation",
    "terrain", "sky", "person", "rider", "car", "truck", "bus", "train", "motorcycle", "bicycle", "other",
)  # fmt: skip
"""The Cityscapes classes, and "other" for any additional class of a segmenter."""
FEATURE_NAMES = (*SEGMENTATION_CLASSES, "entropy", "saturation", "cars", "people")
"""The stored features of a photo: each class share and four statistics. Variables derive from these."""


def compute_class_shares(mask: SegmentationMask) -> FloatArray:
    """Return the pixel fraction of each of `SEGMENTATION_CLASSES`. Higher values in `mask` match no class."""
    return np.bincount(mask.ravel(), minlength=len(SEGMENTATION_CLASSES))[: len(SEGMENTATION_CLASSES)] / mask.size


@dataclass(frozen=True)
class QualityRecord:
    """The quality check results of an accepted photo, sufficient to reapply its corrections."""

    padding: bool = False
    """Whether black or white margins were cropped."""
    panorama: bool = False
    turn: int = 0
    """Anticlockwise rotation in degrees that made the photo upright."""
    vehicle: float = 0
    """The fraction of the height cropped from the bottom, to remove a dashboard or bonnet."""
    brightened: bool = False
    after_dark: bool = False
    """Whether the photo is processed as a night photo, and therefore not brightened."""
    tilted: bool = False
    """Whether the camera pointed upward. This cannot be corrected, so the score carries a warning."""
    checked: bool = True
    """False for a photo processed in study format 1, which had none of these checks."""


@dataclass(frozen=True)
class Inspection:
    """The outputs of the inspection network for one photo. They never affect its score."""

    logits: FloatArray
    """Shape (outputs,), in the order of `InspectionHead.output_names`."""
    peaks: FloatArray
    """Shape (outputs, 2): where each output's attention is highest, as x and y fractions of the concatenated views."""
    embeddings: FloatArray
    """Shape (4, d): the whole view, then the left, middle and right crops."""
    attention_maps: FloatArray | None = None
    """Shape (outputs, rows, columns). They are not stored in a study."""


@dataclass(frozen=True)
class PhotoFeatures:
    """The stored inference outputs of one photo."""

    segmenter: str
    feature_vector: FloatArray
    """In the order of `FEATURE_NAMES`."""
    mask: SegmentationMask
    embeddings: dict[str, FloatArray]
    """Pooled scene embeddings, keyed by network id."""
    quality_record: QualityRecord = QualityRecord()
    inspection: Inspection | None = None

    def drop_images(self) -> PhotoFeatures:
        """Return a copy without the mask and the attention maps, which take most of the memory."""
        inspection = self.inspection and replace(self.inspection, attention_maps=None)
        return replace(self, mask=np.empty((0, 0), np.uint8), inspection=inspection)
