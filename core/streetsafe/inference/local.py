"""Batch inference on the local machine, and the task and runner types shared with the cluster."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple, Protocol

from streetsafe.arrays import FloatArray
from streetsafe.errors import PhotoError
from streetsafe.inference.network_config import NetworkConfig
from streetsafe.inference.pipeline import AnalysedPhoto, load_pipeline
from streetsafe.parallel import map_parallel
from streetsafe.photo_features import Inspection, PhotoFeatures, QualityRecord
from streetsafe.vision.devices import count_gpu_feeder_threads


class InferenceInput(NamedTuple):
    source: Path | bytes
    force_accept: bool = False
    """Whether the user overrode the quality checks for this photo."""
    quality_record: QualityRecord | None = None
    """Stored result of the quality checks, if inference has run on the photo before."""


type InferenceTask[R] = Callable[[NetworkConfig, InferenceInput], R]
"""`extract_photo_features`, `compute_photo_embedding` or `inspect_photo`."""


class InferenceRunner(Protocol):
    def __call__[R](
        self, task: InferenceTask[R], network_config: NetworkConfig, photos: Iterable[InferenceInput]
    ) -> Iterator[R | PhotoError]:
        """Run `task` on each of `photos` with `network_config`, and yield the results in input order."""


def extract_photo_features(network_config: NetworkConfig, photo: InferenceInput) -> PhotoFeatures:
    """Return the features of `photo`. Raise `PhotoError` if it is rejected."""
    return load_pipeline(network_config).extract_features(photo.source, force_accept=photo.force_accept).features


def compute_photo_embedding(network_config: NetworkConfig, photo: InferenceInput) -> FloatArray:
    """Return the backbone embedding of an already checked `photo`, or raise `PhotoError`."""
    return load_pipeline(network_config).compute_embedding(photo.source, photo.quality_record)


def inspect_photo(network_config: NetworkConfig, photo: InferenceInput) -> Inspection:
    """Return the inspection of an already checked `photo`, without its attention maps, or raise `PhotoError`."""
    inspection = load_pipeline(network_config).inspect_photo(photo.source, photo.quality_record)
    return replace(inspection, attention_maps=None)


def run_locally[R](
    task: InferenceTask[R], network_config: NetworkConfig, photos: Iterable[InferenceInput]
) -> Iterator[R | PhotoError]:
    """Run `task` on all local cores, and yield each photo's result or `PhotoError` in input order."""
    return map_parallel(partial(task, network_config), photos, extra_thread_count=count_gpu_feeder_threads())


def analyse_uploads(
    uploads: Sequence[bytes], network_config: NetworkConfig, *, inspect: bool = False
) -> list[AnalysedPhoto | PhotoError]:
    """Run inference on a small list of `uploads`. The results retain their pixels for rendering."""
    return list(map_parallel(partial(load_pipeline(network_config).extract_features, inspect=inspect), uploads))
