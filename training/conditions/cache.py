"""Disk cache of network outputs, in atomically written chunks, so that an interrupted run can resume."""

import hashlib
import logging
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from streetsafe.files import write_atomically
from training.conditions.views import PhotoCrop

CHUNK_SIZE = 512
log = logging.getLogger(__name__)


def compute_cached(
    cache_directory: Path, views: Sequence[PhotoCrop], compute: Callable[[PhotoCrop], NDArray[Any]]
) -> list[NDArray[Any]]:
    """Return `compute(view)` for each of `views`, memory-mapped. Each chunk is keyed by a hash of its views."""
    cache_directory.mkdir(parents=True, exist_ok=True)
    rows: list[NDArray[Any]] = []
    for offset in range(0, len(views), CHUNK_SIZE):
        chunk = views[offset : offset + CHUNK_SIZE]
        digest = hashlib.sha256(" ".join(view.key for view in chunk).encode()).hexdigest()
        path = cache_directory / f"{digest[:16]}.npy"
        if not path.exists():
            with write_atomically(path) as temporary_path:
                np.save(temporary_path, np.stack([compute(view) for view in chunk]))
            log.info("%s: %d of %d", cache_directory.name, offset + len(chunk), len(views))
        rows.extend(np.asarray(np.load(path, mmap_mode="r")))
    return rows
