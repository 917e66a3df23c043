"""Loads a checkpoint with transformers, selects the torch device, and normalises input pixels."""

from typing import Any

import torch
import transformers
from safetensors import SafetensorError
from torch import Tensor, nn

from streetsafe.errors import InputError
from streetsafe.i18n import Message
from streetsafe.vision.checkpoints import Checkpoint
from streetsafe.vision.devices import get_device_setting

DEVICE = torch.device("cuda" if get_device_setting() != "cpu" and torch.cuda.is_available() else "cpu")


class PixelNormaliser(nn.Module):
    """Maps uint8 pixels, (n, h, w, 3), to the normalised floats, (n, 3, h, w), that a checkpoint expects."""

    mean: Tensor
    std: Tensor

    def __init__(self, checkpoint: Checkpoint) -> None:
        super().__init__()
        self.register_buffer("mean", 255 * torch.tensor(checkpoint.mean).view(1, 3, 1, 1))
        self.register_buffer("std", 255 * torch.tensor(checkpoint.std).view(1, 3, 1, 1))

    def forward(self, pixels: Tensor) -> Tensor:
        return (pixels.permute(0, 3, 1, 2).float() - self.mean) / self.std


def load_pretrained(class_name: str, checkpoint: Checkpoint, **options: Any) -> Any:
    """Load `checkpoint` with the transformers class `class_name`.

    Raise `InputError` if weights are missing, because transformers would initialise them randomly.
    """
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    try:
        model, loading_info = getattr(transformers, class_name).from_pretrained(
            checkpoint.directory,
            dtype=torch.float32,
            output_loading_info=True,
            trust_remote_code=False,
            use_kernels=False,  # By default, transformers may fetch faster layers from its hub and run them.
            **options,
        )
    except (OSError, ValueError, RuntimeError, SafetensorError) as error:
        raise InputError(
            Message("The model in {folder} is damaged. Download or copy it again.", folder=checkpoint.directory)
        ) from error
    if any("pooler" not in name for name in loading_info["missing_keys"]):
        raise InputError(
            Message(
                "Some weights are missing from the model in {folder}. Choose a model that is fully trained.",
                folder=checkpoint.directory,
            )
        )
    return model.eval()
