"""Parity check of the optimised inference path against the same checkpoint in reference transformers."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd
import torch
import torch.nn.functional as F
import transformers
from PIL import Image

from streetsafe import settings
from streetsafe.inference.pipeline import load_pipeline
from streetsafe.learning.model import SafetyModel
from streetsafe.parallel import map_parallel
from streetsafe.photo_features import PhotoFeatures
from streetsafe.scoring.score_table import build_feature_set
from streetsafe.vision.segmenter import compute_input_size
from streetsafe.vision.view_features import extract_features

SHARE_VARIABLES = ["greenery", "sky", "wall", "fence", "sidewalk"]


def run_fast_and_reference(paths: Sequence[Path], model: SafetyModel) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return each photo's class shares and score from the fast path, and from transformers at full resolution."""
    torch.set_num_threads(1)
    network = transformers.SegformerForSemanticSegmentation.from_pretrained(settings.SEGMENTER_DIRECTORY)
    processor = transformers.SegformerImageProcessorPil.from_pretrained(settings.SEGMENTER_DIRECTORY)
    loaded_networks = load_pipeline()

    @torch.no_grad()
    def extract_both_features(path: Path) -> tuple[PhotoFeatures, PhotoFeatures]:
        photo = Image.open(path).convert("RGB")
        height, width = compute_input_size(loaded_networks.segmenter.size, photo.width / photo.height)
        inputs = processor(photo, size={"height": height, "width": width}, return_tensors="pt")
        output = network(**inputs, output_hidden_states=True)
        mask = F.interpolate(output.logits, photo.size[::-1], mode="bilinear")[0].max(0).indices.byte().numpy()
        embeddings = {loaded_networks.segmenter.id: output.hidden_states[-1][0].mean((1, 2)).numpy()}
        reference = PhotoFeatures(loaded_networks.segmenter.id, extract_features(photo, mask), mask[:0], embeddings)
        return loaded_networks.extract_features(path, force_accept=True).features, reference

    fast, reference = (
        build_feature_set(photo_features, model)
        for photo_features in zip(*map_parallel(extract_both_features, paths), strict=True)
    )
    return (
        fast.variables[SHARE_VARIABLES].assign(score=model.predict(fast)["score"]),
        reference.variables[SHARE_VARIABLES].assign(score=model.predict(reference)["score"]),
    )


def compute_mean_differences(fast: pd.DataFrame, reference: pd.DataFrame) -> pd.Series:
    """Return the largest mean absolute difference among the shares, and that of the score."""
    means = np.abs(fast - reference).mean()
    return pd.Series({"share": means[SHARE_VARIABLES].max(), "score": means["score"]})
