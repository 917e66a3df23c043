"""Inference runtimes: ONNX Runtime with one view per core, or torch with dynamic batching on a GPU."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from threading import Lock
from typing import Any

import numpy as np
from filelock import FileLock
from numpy.typing import NDArray

from streetsafe import settings
from streetsafe.files import write_atomically
from streetsafe.vision.checkpoints import Checkpoint

GRAPH_VERSION = 2
"""Increment when `folded_segformer` changes, to invalidate cached graphs."""
GPU_BATCH_SIZE = 16
Pixels = NDArray[np.uint8]
InferenceRunner = Callable[[Pixels], Sequence[Any]]
"""Maps one view, (h, w, 3), to the network's outputs. Thread-safe."""


def get_graph_path(directory: Path, checkpoint: Checkpoint) -> Path:
    return directory / f"{checkpoint.id}-{GRAPH_VERSION}.onnx"


def ensure_cached_graph(name: str, export_graph: Callable[[Path], None]) -> Path:
    """Return the path of the cached ONNX graph `name`. If it is missing, one process calls `export_graph`."""
    graph_path = settings.get_home_directory() / "cache" / name
    graph_path.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(graph_path.with_suffix(".lock")):
        if not graph_path.exists():
            with write_atomically(graph_path) as temporary_path:
                export_graph(temporary_path)
    return graph_path


def open_onnx_session(graph_path: Path) -> Any:
    """Return a thread-safe ONNX Runtime session that uses one core per call."""
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    # One photo on each core is faster than all cores on one photo.
    options.intra_op_num_threads = 1
    return onnxruntime.InferenceSession(graph_path.read_bytes(), options, providers=["CPUExecutionProvider"])


def create_graph_runner(graph_path: Path) -> InferenceRunner:
    session = open_onnx_session(graph_path)
    return lambda pixels: [output[0] for output in session.run(None, {"pixels": pixels[None]})]


def create_onnx_runner(checkpoint: Checkpoint) -> InferenceRunner:
    """Return a runner for the ONNX graph beside a SegFormer `checkpoint`, or else export and cache one."""

    def export_graph(path: Path) -> None:
        from streetsafe.vision.folded_segformer import export_onnx

        export_onnx(checkpoint, path)

    graph_path = get_graph_path(checkpoint.directory, checkpoint)
    return create_graph_runner(
        graph_path if graph_path.exists() else ensure_cached_graph(graph_path.name, export_graph)
    )


@dataclass(eq=False)
class _InferenceRequest:
    pixels: Pixels
    result: Sequence[Any] | None = None


class DynamicBatcher:
    """The thread with the lock batches all pending views of its shape. A partial batch runs immediately."""

    def __init__(self, run_batch: Callable[[Pixels], Sequence[Any]]) -> None:
        self._run_batch = run_batch
        self._lock = Lock()
        self._pending_requests: list[_InferenceRequest] = []

    def __call__(self, pixels: Pixels) -> Sequence[Any]:
        current_request = _InferenceRequest(pixels)
        self._pending_requests.append(current_request)
        with self._lock:
            self._pending_requests.remove(current_request)
            if current_request.result is None:
                compatible_requests = [
                    pending
                    for pending in self._pending_requests
                    if pending.result is None and pending.pixels.shape == pixels.shape
                ]
                batch = [current_request, *compatible_requests[: GPU_BATCH_SIZE - 1]]
                outputs = self._run_batch(np.stack([request.pixels for request in batch]))
                for request, *result in zip(batch, *outputs, strict=True):
                    request.result = result
        assert current_request.result is not None
        return current_request.result


def create_torch_runner(checkpoint: Checkpoint) -> InferenceRunner:
    import torch

    from streetsafe.vision.folded_segformer import FoldedSegformer
    from streetsafe.vision.pretrained import DEVICE

    network = FoldedSegformer(checkpoint).to(DEVICE).requires_grad_(False)

    def run_batch(pixels: Pixels) -> Sequence[Any]:
        with torch.autocast(DEVICE.type, torch.float16, enabled=DEVICE.type == "cuda"):
            classes, patches = network(torch.from_numpy(pixels).to(DEVICE))
        return classes.short().cpu().numpy(), patches.float().cpu().numpy()

    return DynamicBatcher(run_batch)
