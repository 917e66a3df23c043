"""The 8-bit ONNX graphs that users run, with the real weights, against the float networks."""

import numpy as np
import pandas as pd
import pytest
from PIL import Image

from streetsafe.storage import models
from streetsafe.vision.checkpoints import find_checkpoint
from streetsafe.vision.detailed_network import BUNDLED_HEAD_PATH, DetailedNetwork, resize_to_input
from streetsafe.vision.embedding_head import create_batch_runner
from tests.support.frames import FRAME_PATHS
from training import parity

pytestmark = pytest.mark.slow


def test_quantised_segmenter_matches_transformers():
    outputs = parity.run_fast_and_reference(FRAME_PATHS[::2], models.load_bundled_model("refined"))
    differences = parity.compute_mean_differences(*outputs)
    assert differences["share"] < 0.01
    assert differences["score"] < 0.02


def test_quantised_dinov2_matches_float_network(detailed_network_directory):
    views = [Image.open(path) for path in FRAME_PATHS[::2]]
    network = DetailedNetwork(detailed_network_directory)
    quantised = pd.DataFrame([network.extract_patch_embeddings(view).mean((0, 1)) for view in views])
    run_float = create_batch_runner(find_checkpoint(str(detailed_network_directory)), BUNDLED_HEAD_PATH)
    reference = pd.DataFrame(run_float(np.stack([resize_to_input(view) for view in views]))[0].mean((1, 2)))
    assert quantised.corrwith(reference, axis=1).min() > 0.98
