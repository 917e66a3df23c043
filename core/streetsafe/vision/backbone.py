"""A pretrained image network, such as DINOv2, ResNet or ViT, as a source of scene embeddings."""

import numpy as np
import torch
from PIL import Image

from streetsafe.arrays import FloatArray
from streetsafe.errors import InputError
from streetsafe.i18n import Message
from streetsafe.vision.checkpoints import find_checkpoint
from streetsafe.vision.pretrained import DEVICE, PixelNormaliser, load_pretrained

DINOV2_SIZE = (224, 294)
"""Input height and width. DINOv2 accepts any shape, and street photos are about 4:3."""


class EmbeddingBackbone:
    """A frozen network, loaded from the directory or hub repository `name`. Thread-safe."""

    def __init__(self, name: str) -> None:
        torch.set_num_threads(1)  # Parallelism is across photos, one per core.
        checkpoint = find_checkpoint(name)
        self.id = checkpoint.id
        self._input_size = checkpoint.size
        if checkpoint.config["model_type"] == "dinov2":
            self._input_size = DINOV2_SIZE
        self._normalise = PixelNormaliser(checkpoint).to(DEVICE)
        # Emulated bfloat16 is slower than float32.
        has_native_bfloat16 = DEVICE.type == "cpu" and torch.cpu._is_avx512_bf16_supported()
        self._model = load_pretrained("AutoModel", checkpoint).requires_grad_(False)
        self._model.to(DEVICE, torch.bfloat16 if has_native_bfloat16 else torch.float32)
        try:
            self.extract_patch_embeddings(Image.new("RGB", self._input_size))
        except (TypeError, ValueError, AttributeError, RuntimeError) as error:
            raise InputError(
                Message(
                    "The model {name} cannot extract features from images. Choose a ResNet, ViT or DINOv2 model.",
                    name=name,
                )
            ) from error

    def extract_patch_embeddings(self, view: Image.Image) -> FloatArray:
        """Return the last layer's features, (rows, columns, d), for `view` resized, uncropped, to the input size."""
        pixels = torch.from_numpy(np.array(view.resize(self._input_size[::-1], Image.Resampling.BILINEAR)))
        output = self._model(pixel_values=self._normalise(pixels[None].to(DEVICE)).to(self._model.dtype))
        features = output.last_hidden_state[0].float().cpu()
        if features.ndim == 3:
            return features.permute(1, 2, 0).numpy()
        # A transformer's global tokens precede its patch tokens.
        rows, columns = (side // self._model.config.patch_size for side in self._input_size)
        return features[-rows * columns :].unflatten(0, (rows, columns)).numpy()
