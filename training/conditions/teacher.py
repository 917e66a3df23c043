"""SigLIP teacher: joint image and text embeddings, and the condition and safety directions in that space."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import torch
import torch.nn.functional as F
from PIL import Image
from transformers import AutoTokenizer, SiglipModel

from streetsafe.arrays import FloatArray

SIGLIP_2 = "google/siglip2-base-patch16-224"
"""The teacher for the head and the conditions."""
SIGLIP = "google/siglip-base-patch16-224"
"""The teacher for the score, which was validated against human ratings in unseen cities."""
INPUT_SIDE = 224
MAX_TEXT_TOKENS = 64
PACKAGE_DIRECTORY = Path(__file__).parent


class SiglipTeacher:
    """SigLIP with lazily loaded weights. Embeddings are 768-dimensional unit vectors."""

    def __init__(self, name: str) -> None:
        self.name = name

    @cached_property
    def _model(self) -> Any:
        return SiglipModel.from_pretrained(self.name, dtype=torch.bfloat16).requires_grad_(False)

    def encode_image(self, image: Image.Image) -> FloatArray:
        pixels = torch.from_numpy(np.array(image.resize((INPUT_SIDE, INPUT_SIDE), Image.Resampling.BICUBIC)))
        scaled = pixels.permute(2, 0, 1)[None] / 127.5 - 1
        return F.normalize(self._model.vision_model(scaled.bfloat16()).pooler_output.float())[0].numpy()

    def encode_text(self, prompts: Sequence[str]) -> FloatArray:
        tokeniser = AutoTokenizer.from_pretrained(self.name)
        lowercase_prompts = [prompt.lower() for prompt in prompts]
        tokens = tokeniser(
            lowercase_prompts, padding="max_length", max_length=MAX_TEXT_TOKENS, return_tensors="pt"
        ).input_ids
        return F.normalize(self._model.text_model(tokens).pooler_output.float()).numpy()


def compute_condition_directions(teacher: SiglipTeacher) -> pd.DataFrame:
    """Return one column per condition: its mean prompt embedding minus the mean over all conditions."""
    prompts = pd.read_csv(PACKAGE_DIRECTORY / "conditions.csv", index_col="name")["prompts"].str.split("|").explode()
    means = pd.DataFrame(teacher.encode_text(prompts.tolist()), prompts.index).groupby("name", sort=False).mean()
    return (means - means.mean()).T


def compute_safety_direction(teacher: SiglipTeacher) -> FloatArray:
    """Return the mean embedding of the positive impressions minus that of the negative ones. It uses no labels."""
    table = pd.read_csv(PACKAGE_DIRECTORY / "impressions.csv", index_col=["sign", "impression"])
    prompts = pd.DataFrame(teacher.encode_text(table["prompt"].tolist()), table.index)
    by_sign = prompts.groupby(["sign", "impression"]).mean().groupby("sign").mean()
    return (by_sign.loc[1] - by_sign.loc[-1]).to_numpy()
