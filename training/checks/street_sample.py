"""Reference embeddings of streets from many cameras, which a new model treats as in-distribution."""

from pathlib import Path

import numpy as np
from safetensors.numpy import save

from streetsafe import settings
from streetsafe.errors import PhotoError
from streetsafe.inference.pipeline import load_pipeline
from streetsafe.parallel import map_parallel
from training.checks import corpus

PHOTOS_PER_SOURCE = 200


def write_street_sample(photo_directory: Path) -> None:
    """Write `build_street_units.safetensors` beside the bundled segmenter."""
    networks = load_pipeline()
    paths_by_source = [
        sorted((photo_directory / name).glob("*.[jp][pn]g"))
        for name in (*corpus.STREET_PHOTO_COUNTS, "seg/cityscapes/images")
    ]
    paths = [path for paths in paths_by_source for path in paths[:: max(1, len(paths) // PHOTOS_PER_SOURCE)]]
    results = map_parallel(lambda path: networks.extract_features_unchecked(path, None).features, paths)
    embeddings = [result.embeddings[networks.segmenter.id] for result in results if not isinstance(result, PhotoError)]
    sample = {networks.segmenter.id: np.array(embeddings, np.float16)}
    (settings.SEGMENTER_DIRECTORY / "streets.safetensors").write_bytes(save(sample))
