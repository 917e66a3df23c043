"""Cached inference on views with the teachers, DINOv2 and the segmenter."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from streetsafe.arrays import FloatArray
from streetsafe.learning.datasets import FeatureSet
from streetsafe.photo_features import FEATURE_NAMES
from streetsafe.vision.checkpoints import Checkpoint
from streetsafe.vision.detailed_network import BUNDLED_HEAD_PATH, resize_to_input
from streetsafe.vision.dinov2_onnx import build_backbone_graph
from streetsafe.vision.embedding_head import load_head
from streetsafe.vision.inspection import DECODE_SIDE_PIXELS, REGIONS
from streetsafe.vision.runtimes import create_graph_runner
from streetsafe.vision.segmenter import Segmenter
from streetsafe.vision.variables import derive_variables
from streetsafe.vision.view_features import extract_features
from training.conditions.cache import compute_cached
from training.conditions.inspection_head import RegionFeatures
from training.conditions.student import compute_embeddings
from training.conditions.teacher import SiglipTeacher
from training.conditions.views import PhotoCrop, apply_camera_augmentation


class CachedFeatureExtractor:
    def __init__(self, photo_directory: Path, work_directory: Path, backbone: Checkpoint, segmenter: Segmenter) -> None:
        self._photo_directory = photo_directory
        self._work_directory = work_directory
        self._segmenter = segmenter
        # The head trains on the production 8-bit graph, so it learns to compensate for quantisation error.
        graph, tokens = build_backbone_graph(backbone)
        graph.save_graph([tokens], work_directory / "backbone.onnx")
        self._backbone = create_graph_runner(work_directory / "backbone.onnx")

    def compute_teacher_embeddings(self, teacher: SiglipTeacher, views: Sequence[PhotoCrop]) -> FloatArray:
        """Return the teacher's embeddings, (n, 768)."""
        cache_directory = self._work_directory / Path(teacher.name).name
        rows = compute_cached(
            cache_directory, views, lambda view: teacher.encode_image(view.read_image(self._photo_directory))
        )
        return np.array(rows, float)

    def compute_tokens(self, views: Sequence[PhotoCrop], *, augment: bool = False) -> dict[PhotoCrop, FloatArray]:
        """Return DINOv2's tokens for each view, (1 + patches, width), memory-mapped from the cache."""

        def compute_view_tokens(view: PhotoCrop) -> FloatArray:
            image = view.read_image(self._photo_directory)
            image = apply_camera_augmentation(image, view.key) if augment else image
            return self._backbone(resize_to_input(image))[0].astype(np.float16)

        cache_directory = self._work_directory / ("tokens-other-camera" if augment else "tokens")
        return dict(zip(views, compute_cached(cache_directory, views, compute_view_tokens), strict=True))

    def compute_region_features(self, names: list[str]) -> RegionFeatures:
        """Return the inspection head's inputs for the photos `names`."""

        def compute_region_tokens(view: PhotoCrop) -> FloatArray:
            image = view.read_image(self._photo_directory, DECODE_SIDE_PIXELS)
            return np.stack([self._backbone(resize_to_input(image, region))[0] for region in REGIONS], dtype=np.float16)

        tokens = compute_cached(self._work_directory / "regions", list(map(PhotoCrop, names)), compute_region_tokens)
        head = load_head(BUNDLED_HEAD_PATH)
        embeddings = np.stack([compute_embeddings(head, list(regions)) for regions in tokens])
        # Index 0 is the class token, which enters only through the embedding.
        return RegionFeatures([np.concatenate(regions[:, 1:]) for regions in tokens], embeddings)

    def compute_feature_set(self, names: list[str]) -> FeatureSet:
        """Return the variables and the segmenter's embedding of the uncropped photos `names`."""

        def compute_view_features(view: PhotoCrop) -> FloatArray:
            image = view.read_image(self._photo_directory)
            mask, patches = self._segmenter.segment_view(image)
            return np.concatenate([extract_features(image, mask), patches.mean((0, 1)).astype(np.float16)])

        rows = np.stack(
            compute_cached(
                self._work_directory / self._segmenter.id, list(map(PhotoCrop, names)), compute_view_features
            )
        )
        feature_values, embeddings = np.hsplit(rows, [len(FEATURE_NAMES)])
        return FeatureSet(
            derive_variables(pd.DataFrame(feature_values, names, FEATURE_NAMES)), pd.DataFrame(embeddings, names)
        )
