import shutil
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch
import transformers
from PIL import Image

from streetsafe import settings
from streetsafe.vision import runtimes
from streetsafe.vision.checkpoints import find_checkpoint
from tests.support.frames import FRAME_PATHS
from tests.support.processes import wait_until


@pytest.mark.parametrize("bundled", [True, False])
@pytest.mark.parametrize("engine", [runtimes.create_onnx_runner, runtimes.create_torch_runner])
def test_folded_network_matches_transformers(ade_segformer_directory, tmp_path, bundled, engine):
    source = settings.SEGMENTER_DIRECTORY if bundled else ade_segformer_directory
    directory = shutil.copytree(source, tmp_path / "unquantised", ignore=shutil.ignore_patterns("*.onnx"))
    photo = Image.open(FRAME_PATHS[0]).resize((416, 160))
    inputs = transformers.SegformerImageProcessorPil.from_pretrained(directory)(
        photo, do_resize=False, return_tensors="pt"
    )
    with torch.no_grad():
        reference_output = transformers.SegformerForSemanticSegmentation.from_pretrained(directory)(
            **inputs, output_hidden_states=True
        )
    classes, patches = engine(find_checkpoint(str(directory)))(np.asarray(photo))
    assert (classes == reference_output.logits[0].argmax(0).numpy()).mean() > 0.999
    np.testing.assert_allclose(patches, reference_output.hidden_states[-1][0].permute(1, 2, 0), atol=5e-3)


def test_batcher_groups_queued_views_and_routes_results():
    batch_sizes, views = [], [np.full((2, 2 + number % 2, 3), number, np.uint8) for number in range(9)]

    def run_batch(pixels):
        wait_until(lambda: batch_sizes or len(batcher._pending_requests) == len(views) - 1)
        batch_sizes.append(len(pixels))
        return pixels[:, 0, 0, 0], pixels.sum((1, 2, 3))

    batcher = runtimes.DynamicBatcher(run_batch)
    with ThreadPoolExecutor(len(views)) as pool:
        assert list(pool.map(batcher, views)) == [[view.max(), view.sum()] for view in views]
    assert sum(batch_sizes) == 9
    assert len(batch_sizes) <= 3
