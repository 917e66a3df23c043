"""Distributed inference on a Dask cluster. Network files and photos are sent to workers; no shared disk is needed."""

import importlib.metadata
import tempfile
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from distributed import Client, KilledWorker, WorkerPlugin, get_worker

from streetsafe.errors import InputError, PhotoError
from streetsafe.i18n import Message
from streetsafe.inference.local import InferenceInput, InferenceTask
from streetsafe.inference.network_config import NetworkConfig
from streetsafe.inference.pipeline import get_backbone_directory, get_embedding_id, load_pipeline
from streetsafe.parallel import map_on_executor
from streetsafe.vision.network_download import CONFIG_FILES, WEIGHT_FILES

CLUSTER_TIMEOUT_SECONDS = 30
"""Timeout for connecting to the scheduler, and for its first worker. The per-photo timeout is six times this."""


class NetworkFilesPlugin(WorkerPlugin):
    """Worker plugin that copies one network's files to every worker, including workers that join later."""

    idempotent = True

    def __init__(self, network: str, directory: Path) -> None:
        self.version = importlib.metadata.version("streetsafe")
        self.name = f"streetsafe-{self.version}-{network}"
        names = {*CONFIG_FILES, *WEIGHT_FILES}
        network_paths = (path for path in directory.iterdir() if path.name in names or path.suffix == ".onnx")
        self.files = {path.name: path.read_bytes() for path in network_paths}

    def setup(self, worker: Any) -> None:
        self.worker_version = importlib.metadata.version("streetsafe")
        self.directory = Path(tempfile.mkdtemp(dir=worker.local_directory))
        while self.files:  # Pop each file to release its memory on the worker.
            name, content = self.files.popitem()
            (self.directory / name).write_bytes(content)


def _register_network_plugin(client: Client, network: str, directory: Path) -> str:
    plugin = NetworkFilesPlugin(network, directory)
    client.register_plugin(plugin)
    return plugin.name


def _get_plugin_directory(plugin_name: str) -> Path:
    plugin = get_worker().plugins[plugin_name]
    assert isinstance(plugin, NetworkFilesPlugin)
    if plugin.worker_version != plugin.version:
        raise InputError(
            Message(
                "One of the workers has Streetsafe {version}. Install version {wanted} on every worker.",
                version=plugin.worker_version,
                wanted=plugin.version,
            )
        )
    return plugin.directory


def _run_on_worker[R](
    task: InferenceTask[R],
    network_config: NetworkConfig,
    segmenter_plugin_name: str,
    backbone_plugin_name: str | None,
    photo: InferenceInput,
) -> R:
    """Run `task` on `photo`, loading the networks from the directories of the named worker plugins."""
    directory = _get_plugin_directory(backbone_plugin_name) if backbone_plugin_name else None
    return task(
        replace(
            network_config, segmenter=str(_get_plugin_directory(segmenter_plugin_name)), backbone_directory=directory
        ),
        photo,
    )


def _send_networks[R](
    client: Client, task: InferenceTask[R], network_config: NetworkConfig
) -> Callable[[InferenceInput], R]:
    """Upload the network files to the workers, and return a picklable function that runs `task` on one photo."""
    loaded_segmenter = load_pipeline(NetworkConfig(network_config.segmenter)).segmenter
    segmenter_plugin_name = _register_network_plugin(client, loaded_segmenter.id, loaded_segmenter.directory)
    backbone_plugin_name = network_config.backbone and _register_network_plugin(
        client, get_embedding_id(network_config.backbone), get_backbone_directory(network_config.backbone)
    )
    return partial(_run_on_worker, task, network_config, segmenter_plugin_name, backbone_plugin_name)


def run_on_cluster[R](
    address: str, task: InferenceTask[R], network_config: NetworkConfig, photos: Iterable[InferenceInput]
) -> Iterator[R | PhotoError]:
    """Run `task` on the Dask cluster at `address`, and yield each photo's result or `PhotoError` in order.

    The tasks of a lost worker are rescheduled on the others.
    """
    try:
        client = Client(address, timeout=CLUSTER_TIMEOUT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(
            Message(
                "The Dask scheduler at {address} is not responding. Start a scheduler with `dask scheduler`, and use "
                "its address.",
                address=address,
            )
        ) from error
    with client:
        try:
            client.wait_for_workers(1, CLUSTER_TIMEOUT_SECONDS)
        except TimeoutError as error:
            raise InputError(
                Message(
                    "The scheduler has no workers. Start at least one with `dask worker {address}`.", address=address
                )
            ) from error
        inputs_with_content = (
            photo._replace(source=photo.source.read_bytes()) if isinstance(photo.source, Path) else photo
            for photo in photos
        )
        try:
            worker_task = _send_networks(client, task, network_config)
            pool = client.get_executor(pure=False)
            max_pending = 8 * sum(client.nthreads().values()) + 32
            yield from map_on_executor(pool, max_pending, worker_task, inputs_with_content, 6 * CLUSTER_TIMEOUT_SECONDS)
        except (CancelledError, KilledWorker, ImportError, ConnectionError, TimeoutError) as error:
            raise InputError(
                Message(
                    "The cluster failed ({name}). Check that the scheduler is running and that Streetsafe is "
                    "installed on every worker. The measurements made so far have been saved. Run the command again "
                    "to continue.",
                    name=type(error).__name__,
                )
            ) from error
