"""Segmenter training corpus: sources, sampling weights and per-photo files."""

import hashlib
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from PIL import Image

from training.segmenter.classes import CLASSES

MAX_IMAGE_SIZE = (1280, 480)
"""Width and height."""
MIN_CLASS_SHARE = 0.003
"""A class is present in a photo if it covers more than this fraction of the pixels."""
INDOORS = "indoors"
"""Indoor photos have no street classes. They train only the embedding, so that it separates them from streets."""


@dataclass(frozen=True)
class CorpusSource:
    name: str
    sampling_share: float
    """The fraction of all training samples that come from this source."""
    labelled: bool = False
    max_photos: int | None = None
    """Bounds the teacher's run time, which grows with the photo count."""
    aspect: float | None = None
    """The original width / height, for sources whose images were resized to a square."""


SOURCES = [
    CorpusSource("kitti", 0.11, labelled=True),
    CorpusSource("cityscapes", 0.30, labelled=True, aspect=2.0),
    CorpusSource("camvid", 0.03, labelled=True, max_photos=350),
    CorpusSource("idd", 0.02, labelled=True, max_photos=400),
    CorpusSource("ade", 0.03, labelled=True),
    CorpusSource("wuhan", 0.06),
    CorpusSource("hangzhou", 0.04),
    CorpusSource("ride", 0.02, max_photos=300),
    CorpusSource("mapillary", 0.08, max_photos=1200),
    CorpusSource("pulse", 0.29, max_photos=4500, aspect=4 / 3),
    CorpusSource(INDOORS, 0.02, max_photos=300),
]


@dataclass(frozen=True)
class CorpusItem:
    """One photo of the corpus. Its files are `stem` with a suffix for each stage."""

    stem: Path
    source: str
    labelled: bool
    validation: bool
    aspect: float
    weight: float

    @property
    def tile_count(self) -> int:
        """The number of tiles with an aspect ratio of about 1.6 that fit across the photo."""
        return max(1, round(self.aspect / 1.6))

    def get_path(self, suffix: str) -> Path:
        return self.stem.with_name(f"{self.stem.name}.{suffix}")


def _hash_stem(path: Path) -> str:
    return hashlib.sha1(path.stem.encode(), usedforsecurity=False).hexdigest()


def compute_repeat_factors(class_presence: pd.DataFrame) -> pd.Series:
    """Return each photo's oversampling factor from `class_presence`, (photos, classes) (Gupta et al. 2019)."""
    return (class_presence * (0.6 / class_presence.mean().clip(lower=0.02)) ** 0.6).max(axis=1).clip(lower=1)


def list_source_photos(source: CorpusSource, photo_directory: Path) -> list[Path]:
    directory = (
        photo_directory / "seg" / source.name / "images" if source.labelled else photo_directory / "plain" / source.name
    )
    return sorted((p for p in directory.iterdir() if p.suffix in (".jpg", ".png")), key=_hash_stem)[: source.max_photos]


def _preprocess_source(source: CorpusSource, photo_directory: Path, output_directory: Path) -> pd.DataFrame:
    (output_directory / source.name).mkdir(parents=True, exist_ok=True)
    rows = []
    class_presence = []
    for index, path in enumerate(list_source_photos(source, photo_directory)):
        photo = Image.open(path).convert("RGB")
        stem = f"{source.name}/{index}"
        photo.thumbnail(MAX_IMAGE_SIZE, Image.Resampling.LANCZOS)
        photo.save(output_directory / f"{stem}.jpg", quality=92)
        if source.labelled:
            true_mask = Image.open(path.parents[1] / "labels" / f"{path.stem}.png")
            true_mask.resize(photo.size, Image.Resampling.NEAREST).save(output_directory / f"{stem}.truth.png")
            class_presence.append(
                np.divide(true_mask.histogram()[: len(CLASSES)], true_mask.width * true_mask.height) > MIN_CLASS_SHARE
            )
        # KITTI publishes no labelled validation split, so every twelfth photo is held out.
        is_held_out = index % 12 == 0 if source.name == "kitti" else path.stem.startswith("val_")
        aspect = source.aspect or photo.width / photo.height
        rows.append((stem, source.name, source.labelled, source.labelled and is_held_out, aspect))
    table = pd.DataFrame(rows, columns=["stem", "source", "labelled", "validation", "aspect"])
    return table.assign(weight=compute_repeat_factors(pd.DataFrame(class_presence)) if class_presence else 1.0)


def prepare_corpus(photo_directory: Path, output_directory: Path) -> list[CorpusItem]:
    """Downscale each source into `output_directory`, unless it is already there, and return the items.

    Photos with rare classes get a higher sampling weight within their source.
    """
    tables = []
    for source in SOURCES:
        index_path = output_directory / f"{source.name}.csv"
        if not index_path.exists():
            _preprocess_source(source, photo_directory, output_directory).to_csv(index_path, index=False)
        table = pd.read_csv(index_path)
        table["weight"] *= source.sampling_share / table["weight"][~table["validation"]].sum()
        tables.append(table)
    return [CorpusItem(output_directory / stem, *fields) for stem, *fields in pd.concat(tables).itertuples(index=False)]
