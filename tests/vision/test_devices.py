"""Device selection, with fake runners and with the torch path on the CPU in place of a GPU."""

import numpy as np
import pytest

from streetsafe.errors import InputError
from streetsafe.vision import devices, runtimes
from streetsafe.vision.segmenter import Segmenter


def run_reference(pixels):
    return [pixels[..., 0] // 64, pixels.astype(float)]


def run_with_rounding(pixels):
    return [pixels[..., 0] // 64, pixels.astype(np.float16) + 0.1]


def run_with_wrong_classes(pixels):
    return [np.zeros_like(pixels[..., 0]), pixels.astype(float)]


def run_with_overflow(pixels):
    return [pixels[..., 0] // 64, pixels * np.nan]


def raise_cuda_error(_pixels):
    raise RuntimeError("CUDA error: no kernel image is available")


@pytest.fixture(autouse=True)
def fake_gpu(monkeypatch):
    monkeypatch.setattr(devices, "has_gpu", lambda: True)


def select_runner(gpu_runner):
    return devices.select_runner(run_reference, lambda: gpu_runner, (32, 48))


def test_matching_gpu_is_used_unless_setting_is_cpu(monkeypatch):
    assert select_runner(run_with_rounding) is run_with_rounding
    monkeypatch.setenv(devices.DEVICE_ENV_VAR, "CPU")
    assert select_runner(run_with_rounding) is run_reference


@pytest.mark.parametrize("gpu_runner", [run_with_wrong_classes, run_with_overflow, raise_cuda_error])
def test_faulty_gpu_falls_back_to_cpu_or_is_refused(gpu_runner, monkeypatch):
    assert select_runner(gpu_runner) is run_reference
    monkeypatch.setenv(devices.DEVICE_ENV_VAR, "cuda")
    with pytest.raises(InputError, match="no GPU was found"):
        select_runner(gpu_runner)


@pytest.mark.slow
def test_torch_segmenter_passes_verification():
    assert isinstance(Segmenter()._runner, runtimes.DynamicBatcher)
