"""Atomic writes of tensor files, so that an interrupted run can resume."""

from pathlib import Path

from safetensors.torch import save_file
from torch import Tensor

from streetsafe.files import write_atomically


def save_tensors(tensors: dict[str, Tensor], path: Path) -> None:
    with write_atomically(path) as temporary_path:
        save_file({name: tensor.detach().cpu().contiguous() for name, tensor in tensors.items()}, temporary_path)
