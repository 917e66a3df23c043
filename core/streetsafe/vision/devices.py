"""Selects the CPU or a CUDA GPU for a network. A GPU is used only if it reproduces the CPU's outputs."""

import logging
import os
import shutil
from collections.abc import Callable
from functools import cache

import numpy as np
from PIL import Image

from streetsafe import settings
from streetsafe.errors import InputError, require_one_of
from streetsafe.i18n import Message
from streetsafe.vision.runtimes import GPU_BATCH_SIZE, InferenceRunner

DEVICE_ENV_VAR = "STREETSAFE_DEVICE"
DEVICES = ("auto", "cpu", "cuda")
MIN_CLASS_AGREEMENT = 0.9
"""The fraction of pixels that must have the same class on both devices."""
MIN_CORRELATION = 0.95
"""Between the float outputs of both devices. The CPU runs in 8 bits, so they are never equal."""
logger = logging.getLogger(__name__)


def get_device_setting() -> str:
    """Return the one of `DEVICES` that `DEVICE_ENV_VAR` names, by default "auto"."""
    device = os.environ.get(DEVICE_ENV_VAR, "").strip().lower() or "auto"
    require_one_of(device, DEVICES)
    return device


@cache
def has_gpu() -> bool:
    # Checking for the driver first avoids importing torch on machines without a GPU.
    if not shutil.which("nvidia-smi"):
        return False
    import torch

    return torch.cuda.is_available()


def _are_outputs_close(expected: np.ndarray, actual: np.ndarray) -> bool:
    if expected.shape != actual.shape:
        return False
    if np.issubdtype(expected.dtype, np.integer):
        return (expected == actual).mean() >= MIN_CLASS_AGREEMENT
    return np.corrcoef(expected.ravel(), actual.ravel())[0, 1] >= MIN_CORRELATION


def _create_verified_gpu_runner(
    cpu_runner: InferenceRunner, create_gpu_runner: Callable[[], InferenceRunner], input_size: tuple[int, int]
) -> InferenceRunner | None:
    photo_path = min((settings.BUNDLE_DIRECTORY / "data" / "guanggu" / "photos").glob("*.jpg"))
    with Image.open(photo_path) as photo:
        pixels = np.asarray(photo.resize(input_size[::-1]))
    try:
        gpu_runner = create_gpu_runner()
        gpu_outputs = gpu_runner(pixels)
    except RuntimeError:  # torch raises this for every CUDA failure, such as an unsupported card or a lack of memory.
        logger.warning("The GPU failed on a bundled photo.", exc_info=True)
        return None
    if all(map(_are_outputs_close, cpu_runner(pixels), gpu_outputs, strict=True)):
        return gpu_runner
    logger.warning("The GPU's outputs differ from the CPU's on a bundled photo.")
    return None


def select_runner(
    cpu_runner: InferenceRunner, create_gpu_runner: Callable[[], InferenceRunner], input_size: tuple[int, int]
) -> InferenceRunner:
    """Return a GPU runner if one is allowed and matches `cpu_runner` on a bundled photo, or else `cpu_runner`.

    `input_size` is the network's (height, width). Raise `InputError` if the setting is "cuda" and no GPU passes.
    """
    device = get_device_setting()
    if device == "cpu":
        return cpu_runner
    gpu_runner = _create_verified_gpu_runner(cpu_runner, create_gpu_runner, input_size) if has_gpu() else None
    if gpu_runner is None and device == "cuda":
        raise InputError(
            Message(
                "{variable} is set to cuda, but no GPU was found that gives the same results as the processor. Set it "
                "to auto or cpu.",
                variable=DEVICE_ENV_VAR,
            )
        )
    return gpu_runner or cpu_runner


def count_gpu_feeder_threads() -> int:
    """Return the number of extra threads that keep a GPU's batches full, or 0 if no GPU may be used."""
    return GPU_BATCH_SIZE if get_device_setting() != "cpu" and has_gpu() else 0
