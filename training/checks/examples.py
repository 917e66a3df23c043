"""Generation of labelled, augmented and segmented training examples for the quality detectors."""

import pickle
import zlib
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import product
from pathlib import Path

import numpy as np
from numpy.random import Generator
from PIL import Image

from streetsafe.imagery.decoding import encode_thumbnail, read_photo
from streetsafe.parallel import map_parallel
from streetsafe.photo_features import SEGMENTATION_CLASSES, compute_class_shares
from streetsafe.vision.quality_features import THUMBNAIL_SIZE, SegmentedView, create_thumbnail
from streetsafe.vision.segmenter import Segmenter
from training.checks import augmentations, corpus

SYNTHETIC_PAGE_COUNT = 80
OVERSAMPLING_COUNT = 5
"""Extra augmented copies of each photo in a rare class: real nights, underpasses, alleys and dashboards."""


@dataclass(frozen=True)
class QualityLabels:
    """The ground truth of an example. NaN means unknown."""

    night: float = np.nan
    no_street: float = np.nan
    turn: float = np.nan
    """The rotation applied to the photo, in anticlockwise quarter turns."""
    tilted: float = np.nan
    vehicle: float = np.nan
    """The fraction of the image height that the vehicle covers."""


@dataclass(frozen=True)
class DetectorExample:
    source_path: Path
    kind: str
    labels: QualityLabels
    inputs: SegmentedView


def _derive_labels(path: Path) -> QualityLabels:
    default_labels = QualityLabels(night=0, no_street=0, turn=0, tilted=0, vehicle=0)
    directory_name = path.parent.name
    if directory_name == "mapillary":
        kind, vehicle = corpus.read_mapillary_labels().reindex([path.name]).iloc[0]
        if kind in ("night", "unclear"):
            return QualityLabels(night=1) if kind == "night" else QualityLabels()
        return replace(default_labels, tilted=np.nan, vehicle=vehicle)
    if directory_name in ("pexels-night", "night"):
        return QualityLabels(night=1)
    if directory_name in ("indoors", "objects", "pexels-day"):
        return QualityLabels(night=0, no_street=1, turn=0)
    if path.parents[1].name == "ade":
        return replace(default_labels, tilted=np.nan)
    return replace(default_labels, tilted=1) if directory_name == "ride" else default_labels


def _generate_augmentations(
    base: DetectorExample, photo: Image.Image, rng: Generator
) -> Iterator[tuple[str, Image.Image, QualityLabels]]:
    """Yield (kind, image, labels) for a random subset of the augmentations of the street photo `photo`."""
    labels = base.labels
    horizon = augmentations.estimate_horizon(base.inputs.mask)
    if rng.random() < 0.33:
        turn = int(rng.integers(1, 4))
        rotation_source = augmentations.randomise_framing(photo, rng) if rng.random() < 0.5 else photo
        yield "turned", rotation_source.rotate(90 * turn, expand=True), QualityLabels(night=0, turn=turn)
    if rng.random() < 0.17:
        yield "reframed", augmentations.randomise_framing(photo, rng), QualityLabels(night=0, no_street=0, turn=0)
    if rng.random() < 0.15 and compute_class_shares(base.inputs.mask)[SEGMENTATION_CLASSES.index("sky")] > 0.06:
        yield "dusk", augmentations.simulate_dusk(photo, base.inputs.mask, rng), labels
    if rng.random() < 0.13:
        night = augmentations.simulate_night(photo, base.inputs.mask, rng)
        yield "night", night.rotate(90 * rng.choice(4, p=[0.85, 0.05, 0.05, 0.05]), expand=True), QualityLabels(night=1)
    if rng.random() < 0.42 and labels.vehicle == 0:
        dashboard_crops = corpus.load_dashboard_crops(
            base.source_path.parents[2 + (base.source_path.parent.name == "images")], held_out=False
        )
        strip = (
            augmentations.jitter_vehicle(dashboard_crops[rng.integers(len(dashboard_crops))], rng)
            if rng.random() < 0.35
            else None
        )
        height_fraction = rng.uniform(0.08, 0.36) if rng.random() < 0.9 else rng.uniform(0.36, 0.55)
        occluded = augmentations.overlay_vehicle(photo, height_fraction, strip, rng)
        yield "vehicle", occluded, replace(labels, tilted=np.nan, vehicle=height_fraction)
    if rng.random() < 0.2 and horizon and 0.35 < horizon < 0.75:
        target_horizon = rng.uniform(0.86, 0.98) if rng.random() < 0.65 else rng.uniform(0.55, 0.72)
        tilted = augmentations.simulate_upward_tilt(photo, horizon, target_horizon, rng)
        yield (
            "tilted",
            tilted,
            replace(labels, tilted=target_horizon > 0.8, vehicle=0 if labels.vehicle == 0 else np.nan),
        )
    region = augmentations.crop_non_street_region(photo, base.inputs.mask, rng) if rng.random() < 0.3 else None
    if region is not None:
        yield "plain", region, QualityLabels(night=0, no_street=1)


def _build_example(
    segmenter: Segmenter, source_path: Path, kind: str, photo: Image.Image, labels: QualityLabels
) -> DetectorExample:
    view = read_photo(encode_thumbnail(photo), min(segmenter.size)).views[0]
    mask, patches = segmenter.segment_view(view)
    return DetectorExample(
        source_path, kind, labels, SegmentedView(create_thumbnail(view), mask, patches.astype(np.float16))
    )


def _build_photo_examples(segmenter: Segmenter, path: Path, rng: Generator) -> list[DetectorExample]:
    if path.parent.name == "pages":
        return [
            _build_example(
                segmenter,
                path,
                "page",
                augmentations.generate_document_or_noise(rng),
                QualityLabels(night=0, no_street=1),
            )
        ]
    photo = read_photo(path, min(segmenter.size)).views[0]
    base = _build_example(segmenter, path, "original", photo, _derive_labels(path))
    augmented = _generate_augmentations(base, photo, rng) if base.labels.no_street == 0 else ()
    return [base, *(_build_example(segmenter, path, *augmentation) for augmentation in augmented)]


def _build_oversampled_examples(segmenter: Segmenter, path: Path, rng: Generator) -> list[DetectorExample]:
    """Return extra augmented examples of `path`. A photo without a vehicle may be cropped to its lower region."""
    labels = _derive_labels(path)
    photo = augmentations.jitter_photo(read_photo(path, min(segmenter.size)).views[0], rng)
    if path.parents[1].name == "ade":
        photo = augmentations.randomise_framing(photo, rng) if rng.random() < 0.5 else photo
        return [_build_example(segmenter, path, "retaken", photo, labels)]
    if labels.vehicle > 0 or path.parents[1].name == "london" or (labels.night and rng.random() < 0.5):
        return [_build_example(segmenter, path, "retaken", photo, labels)]
    photo = augmentations.crop_lower_region(photo, rng)
    lower_crop_example = _build_example(segmenter, path, "lowered", photo, labels)
    if labels.night != 0 or rng.random() < 0.6:
        return [lower_crop_example]
    return [
        lower_crop_example,
        _build_example(
            segmenter,
            path,
            "night",
            augmentations.simulate_night(photo, lower_crop_example.inputs.mask, rng),
            QualityLabels(night=1),
        ),
    ]


def _clear_unreliable_labels(example: DetectorExample) -> DetectorExample:
    """Set unreliable labels to NaN: the stock day photos include streets, and the night photos include sunsets."""
    directory_name = example.source_path.parent.name
    shares = dict(zip(SEGMENTATION_CLASSES, compute_class_shares(example.inputs.mask), strict=True))
    may_be_street = shares["road"] + shares["sidewalk"] > 0.03 and shares["building"] > 0.2
    upper_half = np.asarray(example.inputs.thumbnail.convert("L"))[: THUMBNAIL_SIZE[1] // 2]
    if directory_name == "pexels-night" and np.quantile(upper_half, 0.7) > 100:
        return replace(example, labels=QualityLabels())
    if directory_name in ("objects", "pexels-day") and may_be_street:
        return replace(example, labels=replace(example.labels, no_street=np.nan))
    return example


def _list_jobs(photo_directory: Path) -> list[tuple[Path, int]]:
    """Return (path, copy index) pairs: 0 for the original, and above 0 for each oversampled copy.

    Paths under `pages` denote generated images.
    """
    training_paths = {
        name: corpus.list_split_photos(photo_directory / name, held_out=False)
        for name in corpus.STREET_PHOTO_COUNTS | corpus.NON_STREET_PHOTO_COUNTS
    }
    paths = [
        path
        for name, count in (corpus.STREET_PHOTO_COUNTS | corpus.NON_STREET_PHOTO_COUNTS).items()
        for path in training_paths[name][:count]
    ]
    paths += corpus.list_mapillary_photos(photo_directory, "kind != 'unclear'", held_out=False)
    paths += corpus.list_lane_photos(photo_directory, held_out=False) + corpus.list_enclosed_street_photos(
        photo_directory
    )
    paths += [photo_directory / "pages" / str(index) for index in range(SYNTHETIC_PAGE_COUNT)]
    rare_paths = corpus.list_mapillary_photos(
        photo_directory, "kind in ('night', 'covered') or vehicle > 0", held_out=False
    )
    rare_paths += [
        path
        for name in ("london/night", "london/day")
        for path in corpus.list_split_photos(photo_directory / name, held_out=False)
    ]
    rare_paths += corpus.list_lane_photos(photo_directory, held_out=False)
    lower_crop_paths = [
        path for name, count in corpus.LOWER_CROP_COUNTS.items() for path in training_paths[name][-count:]
    ]
    oversampling_jobs = [*product(rare_paths, range(1, OVERSAMPLING_COUNT + 1)), *product(lower_crop_paths, [1])]
    return oversampling_jobs + sorted(
        product(set(paths), [0]), key=lambda job: (zlib.crc32(job[0].name[::-1].encode()), job)
    )


def load_training_examples(photo_directory: Path, work_directory: Path) -> list[DetectorExample]:
    """Return all training examples. They are cached in `work_directory`, so each is segmented only once."""
    segmenter = Segmenter()

    def load_or_build_examples(job: tuple[Path, int]) -> list[DetectorExample]:
        path, copy_index = job
        suffix = f".{copy_index}" if copy_index else ""
        cache_path = (
            work_directory / segmenter.id / f"{'-'.join(path.relative_to(photo_directory).parts)}{suffix}.pickle"
        )
        if not cache_path.exists():
            rng = np.random.default_rng(zlib.crc32((path.name + suffix).encode()))
            cache_path.parent.mkdir(parents=True, exist_ok=True)
            cache_path.write_bytes(
                pickle.dumps(
                    (_build_oversampled_examples if copy_index else _build_photo_examples)(segmenter, path, rng)
                )
            )
        return list(pickle.loads(cache_path.read_bytes()))

    example_lists = (
        result
        for result in map_parallel(load_or_build_examples, _list_jobs(photo_directory))
        if isinstance(result, list)
    )
    return [_clear_unreliable_labels(example) for result in example_lists for example in result]
