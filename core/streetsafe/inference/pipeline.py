"""Inference pipeline: loads and caches the networks, and extracts the features of one photo."""

from dataclasses import dataclass, replace
from functools import lru_cache, partial
from pathlib import Path
from threading import Lock
from typing import Protocol

import numpy as np
from PIL import Image

from streetsafe.arrays import FloatArray
from streetsafe.errors import PhotoError
from streetsafe.i18n import Message, gettext_noop, join_messages
from streetsafe.imagery.decoding import DecodedPhoto, read_photo
from streetsafe.inference.network_config import GET_MODEL_HINT, NetworkConfig
from streetsafe.inference.quality_checks import QualityChecker
from streetsafe.photo_features import Inspection, PhotoFeatures, QualityRecord, SegmentationMask
from streetsafe.progress import ProgressCallback, ProgressUpdate, ignore_progress
from streetsafe.settings import DETAILED_MODEL
from streetsafe.vision.checkpoints import find_checkpoint
from streetsafe.vision.detailed_network import DetailedNetwork, compute_network_id
from streetsafe.vision.inspection import DECODE_SIDE_PIXELS, inspect_views, load_inspection_head
from streetsafe.vision.network_download import NetworkUnavailableError, fetch_network, get_network_directory
from streetsafe.vision.quality_classifier import QualityClassifier
from streetsafe.vision.segmenter import Segmenter
from streetsafe.vision.view_features import extract_features


class PatchEmbedder(Protocol):
    """A backbone network that supplies embeddings in addition to the segmenter's."""

    id: str

    def extract_patch_embeddings(self, view: Image.Image) -> FloatArray:
        """Return the patch embeddings of `view`, shape (rows, columns, d). Their mean is the view's embedding."""


_load_lock = Lock()


@dataclass(frozen=True)
class AnalysedPhoto:
    """A decoded photo with its inference outputs."""

    photo: DecodedPhoto
    features: PhotoFeatures
    patches: dict[str, FloatArray]
    """Patch embeddings of shape (rows, columns, d), by network id. Their mean is the photo's embedding."""


@dataclass(frozen=True)
class InferencePipeline:
    segmenter: Segmenter
    quality_checker: QualityChecker
    backbone: PatchEmbedder | None = None
    after_dark: bool = False

    def decode_photo(self, source: Path | bytes, quality_record: QualityRecord | None = None) -> DecodedPhoto:
        """Decode `source` at the segmenter's input size, applying the corrections in `quality_record`."""
        return read_photo(source, min(self.segmenter.size), quality_record)

    def extract_features(
        self, source: Path | bytes, *, force_accept: bool = False, inspect: bool = False
    ) -> AnalysedPhoto:
        """Check and correct `source`, and extract its features, including its inspection if `inspect`.

        Raise `PhotoError` on rejection, unless `force_accept`.
        """
        output = self._check_and_analyse(source, force_accept=force_accept)
        if not inspect:
            return output
        inspection = self.inspect_photo(source, output.features.quality_record)
        return replace(output, features=replace(output.features, inspection=inspection))

    def inspect_photo(self, source: Path | bytes, quality_record: QualityRecord | None) -> Inspection:
        """Return the inspection of `source`, applying the stored corrections in `quality_record`."""
        assert isinstance(self.backbone, DetailedNetwork)
        views = read_photo(source, DECODE_SIDE_PIXELS, quality_record).views
        return inspect_views(self.backbone, load_inspection_head(), views)

    def _check_and_analyse(self, source: Path | bytes, *, force_accept: bool) -> AnalysedPhoto:
        photo = self.decode_photo(source)
        if photo.rejection_reason and not force_accept:
            raise PhotoError(photo.rejection_reason)
        check_result = self.quality_checker.check_photo(
            photo, partial(self.decode_photo, source), after_dark=self.after_dark
        )
        if check_result.rejection_reason and not force_accept:
            raise PhotoError(check_result.rejection_reason)
        if self.quality_checker.segmenter is not self.segmenter:
            return self._analyse_views(check_result.photo)
        return self._analyse_views(
            check_result.photo, [(view_output.mask, view_output.patches) for view_output in check_result.view_outputs]
        )

    def extract_features_unchecked(self, source: Path | bytes, quality_record: QualityRecord | None) -> AnalysedPhoto:
        """Extract features without quality checks, applying the stored corrections in `quality_record`."""
        return self._analyse_views(self.decode_photo(source, quality_record))

    def compute_embedding(self, source: Path | bytes, quality_record: QualityRecord | None) -> FloatArray:
        """Return the backbone embedding of `source`, applying the stored corrections in `quality_record`."""
        assert self.backbone is not None
        views = self.decode_photo(source, quality_record).views
        return np.hstack([self.backbone.extract_patch_embeddings(view) for view in views]).mean((0, 1))

    def _analyse_views(
        self, photo: DecodedPhoto, segmenter_outputs: list[tuple[SegmentationMask, FloatArray]] | None = None
    ) -> AnalysedPhoto:
        """Extract the features of `photo`, averaged over a panorama's views. Reuse `segmenter_outputs` if given."""
        masks, segmenter_patches = zip(
            *(segmenter_outputs or map(self.segmenter.segment_view, photo.views)), strict=True
        )
        patches = {self.segmenter.id: np.hstack(segmenter_patches)}
        if self.backbone:
            patches[self.backbone.id] = np.hstack(
                [self.backbone.extract_patch_embeddings(view) for view in photo.views]
            )
        compute_values = partial(extract_features, cropped_fraction=photo.quality_record.vehicle)
        # Cast to the storage dtypes, so that a photo gets the same score inside and outside a study.
        feature_values = np.mean(list(map(compute_values, photo.views, masks, strict=True)), axis=0).astype(np.float32)
        embeddings: dict[str, FloatArray] = {
            name: grid.mean((0, 1)).astype(np.float16) for name, grid in patches.items()
        }
        photo_features = PhotoFeatures(
            self.segmenter.id, feature_values, np.hstack(masks), embeddings, photo.quality_record
        )
        return AnalysedPhoto(photo, photo_features, patches)


def _build_pipeline(segmenter: Segmenter) -> InferencePipeline:
    detectors = QualityClassifier()
    bundled_segmenter = segmenter if segmenter.id == detectors.segmenter_id else Segmenter()
    return InferencePipeline(segmenter, QualityChecker(bundled_segmenter, detectors))


@lru_cache(maxsize=4)
def _load_cached_pipeline(network_config: NetworkConfig) -> InferencePipeline:
    if network_config.after_dark:
        return replace(_load_cached_pipeline(replace(network_config, after_dark=False)), after_dark=True)
    if network_config.backbone is None:
        return _build_pipeline(Segmenter(network_config.segmenter))
    base_pipeline = _load_cached_pipeline(NetworkConfig(network_config.segmenter))
    if network_config.backbone == DETAILED_MODEL:
        return replace(
            base_pipeline, backbone=DetailedNetwork(network_config.backbone_directory or get_network_directory())
        )
    from streetsafe.vision.backbone import EmbeddingBackbone

    return replace(
        base_pipeline, backbone=EmbeddingBackbone(str(network_config.backbone_directory or network_config.backbone))
    )


def fetch_networks(network_config: NetworkConfig, progress: ProgressCallback = ignore_progress) -> None:
    """Download the detailed network if `network_config` selects it and it is not cached locally."""
    if network_config.backbone != DETAILED_MODEL:
        return
    try:
        fetch_network(progress=progress)
    except NetworkUnavailableError as error:
        advice = Message("You can also choose the quick model, on the Study page or with `--model refined`.")
        raise NetworkUnavailableError(join_messages(error.message, Message(GET_MODEL_HINT), advice)) from None


def get_backbone_directory(backbone: str) -> Path:
    """Return the local directory of the downloaded files of `backbone`."""
    return get_network_directory() if backbone == DETAILED_MODEL else find_checkpoint(backbone).directory


def get_embedding_id(backbone: str, progress: ProgressCallback = ignore_progress) -> str:
    """Return the id under which the embeddings of `backbone` are stored. A hub model is downloaded to compute it."""
    return compute_network_id() if backbone == DETAILED_MODEL else find_checkpoint(backbone, progress).id


def load_pipeline(network_config: NetworkConfig | None = None) -> InferencePipeline:
    """Return the cached pipeline for `network_config`, by default the bundled segmenter alone. Thread-safe."""
    with _load_lock:
        return _load_cached_pipeline(network_config or NetworkConfig())


def clear_pipeline_cache() -> None:
    """Clear the pipeline cache. Call this after network files change."""
    _load_cached_pipeline.cache_clear()


def prepare_detailed_network(source: str | None = None, progress: ProgressCallback = ignore_progress) -> None:
    """Fetch the detailed network from `source` (a mirror or directory; default: the hub), and load it to warm up."""
    fetch_network(source, progress)
    progress(ProgressUpdate(gettext_noop("Preparing the detailed model"), 0, 0))
    load_pipeline(NetworkConfig(backbone=DETAILED_MODEL))
