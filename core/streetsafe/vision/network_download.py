"""Resumable, checksummed download of network weights from the Hugging Face hub, a mirror or a directory.

A network is either pinned here (`DINO`, `SIGLIP`) or a checkpoint that the user names (see `hub_checkpoints`).
The hub's own client cannot resume after its process is terminated, and blocks for minutes behind a firewall.
"""

import hashlib
import os
import shutil
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlsplit

from filelock import FileLock

from streetsafe import settings
from streetsafe.errors import InputError
from streetsafe.files import move_atomically, retry_on_permission_error
from streetsafe.i18n import Message, gettext_noop
from streetsafe.progress import ProgressCallback, ProgressUpdate, ignore_progress

HUB_URL = "https://huggingface.co"
CONFIG_FILES = ["config.json", "preprocessor_config.json"]
WEIGHT_FILES = ("model.safetensors", "pytorch_model.bin")
"""A checkpoint consists of `CONFIG_FILES` and one of `WEIGHT_FILES`, which are in order of preference."""


class ExpectedFile(NamedTuple):
    size: int
    sha256: str | None
    """None for a small file of a user-named checkpoint, for which the hub lists no SHA-256."""


@dataclass(frozen=True)
class NetworkManifest:
    title: str
    stage: str
    """`title` and `stage` are untranslated message ids."""
    repository: str
    revision: str
    files: dict[str, ExpectedFile]
    is_user_named: bool = False

    @property
    def megabytes(self) -> int:
        return round(sum(file.size for file in self.files.values()) / 10**6)


DINO_FILES = {
    "config.json": ExpectedFile(547, "1809f83e3bdb1609a501a610ad4a742f4fd8ae44d72ca4aa0df52d1f2ac8628d"),
    "preprocessor_config.json": ExpectedFile(436, "14e780d86fa1861f8751f868d7f45425b5feb55c38ca26f152ca5097ab30f828"),
    "model.safetensors": ExpectedFile(88_249_960, "ae1e99fcefd534ed978cdeb8326f08030c96e28b7a81ffcbc98a857c84d14be1"),
}
DINO = NetworkManifest(
    gettext_noop("The detailed model"),
    gettext_noop("Downloading the detailed model (MB)"),
    "facebook/dinov2-small",
    "ed25f3a31f01632728cabb09d1542f84ab7b0056",
    DINO_FILES,
)
SIGLIP = NetworkManifest(
    gettext_noop("The search model"),
    gettext_noop("Downloading the search model (MB)"),
    "google/siglip2-base-patch16-224",
    "75de2d55ec2d0b4efc50b3e9ad70dba96a7b2fa2",
    {
        "config.json": ExpectedFile(253, "fe8b5fe6d5734360678fd71c11c21e1ea3364bd8598d34295d9206335973ffd7"),
        "tokenizer.json": ExpectedFile(34_363_039, "cb9140fae3ac5122c972d37adf83e1248471a38147ad76f8215c8872c6fd8322"),
        "model.safetensors": ExpectedFile(
            1_500_800_904, "612923381c76ec5a9bed335d1c48827e3f2e506ac31b044b63b2031fadee6a0b"
        ),
    },
)


class NetworkUnavailableError(InputError):
    """A network is not installed and could not be downloaded."""


def get_checkpoint_directory(repository: str) -> Path:
    """Return the local directory for the files of the user-named checkpoint `repository`."""
    return settings.get_home_directory() / "networks" / "checkpoints" / repository.replace("/", "--")


def get_network_directory(network: NetworkManifest = DINO) -> Path:
    """Return the local directory for the files of `network`."""
    if network.is_user_named:
        return get_checkpoint_directory(network.repository)
    return settings.get_home_directory() / "networks" / network.repository.partition("/")[2]


def find_weights_file(directory: Path) -> Path | None:
    """Return the preferred one of `WEIGHT_FILES` in `directory`, or None."""
    return next((directory / name for name in WEIGHT_FILES if (directory / name).is_file()), None)


def has_network(network: NetworkManifest = DINO) -> bool:
    """Return whether all files of `network` exist. A file gets its final name only after checksum verification."""
    return all((get_network_directory(network) / name).is_file() for name in network.files)


def _has_valid_checksum(network: NetworkManifest, path: Path, name: str) -> bool:
    expected_file = network.files[name]
    if not path.is_file():
        return False
    if expected_file.sha256 is None:
        return path.stat().st_size == expected_file.size
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest() == expected_file.sha256


def list_missing_files(network: NetworkManifest = DINO) -> list[str]:
    """Return the names of the files that are absent, or whose checksum is wrong."""
    return [
        name for name in network.files if not _has_valid_checksum(network, get_network_directory(network) / name, name)
    ]


def _get_partial_path(network: NetworkManifest, name: str) -> Path:
    return get_network_directory(network) / f"{name}.part"


def _copy_file(network: NetworkManifest, directory: Path, name: str) -> None:
    if not _has_valid_checksum(network, directory / name, name):
        raise NetworkUnavailableError(
            Message(
                "{folder} does not contain the file {name} of {repository}, or the file is damaged. Copy it again.",
                folder=directory,
                name=name,
                repository=network.repository,
            )
        )
    shutil.copyfile(directory / name, _get_partial_path(network, name))


def get_default_endpoint() -> str:
    """Return the mirror URL in `HF_ENDPOINT`, or else `HUB_URL`."""
    return os.environ.get("HF_ENDPOINT") or HUB_URL


def build_file_url(endpoint: str, name: str, network: NetworkManifest = DINO) -> str:
    """Return the URL of the file `name` of `network` on the hub or mirror at `endpoint`."""
    return f"{endpoint.rstrip('/')}/{network.repository}/resolve/{network.revision}/{name}"


def build_token_headers() -> dict[str, str]:
    """Return the user's Hugging Face token as a header, if there is one. A private or gated repository requires it."""
    from huggingface_hub import get_token

    token = get_token()
    return {"Authorization": f"Bearer {token}"} if token else {}


def _download_file(network: NetworkManifest, endpoint: str, name: str, progress: ProgressCallback) -> None:
    """Download the file `name` to its partial path and verify it, or raise `NetworkUnavailableError`."""
    from streetsafe.http_client import ServiceError
    from streetsafe.vision.file_download import download_file, require_reachable

    partial_path = _get_partial_path(network, name)
    size = network.files[name].size

    def report_progress(byte_count: int) -> None:
        progress(ProgressUpdate(network.stage, byte_count // 10**6, size // 10**6))

    try:
        # A mirror may respond slowly for a large uncached file, so the probe requests a small one.
        require_reachable(build_file_url(endpoint, "config.json", network))
        headers = build_token_headers() if network.is_user_named else {}
        download_file(build_file_url(endpoint, name, network), partial_path, size, headers, report_progress)
        if not _has_valid_checksum(network, partial_path, name):
            retry_on_permission_error(partial_path.unlink)
            raise ServiceError(Message("{host} sent a wrong or damaged file.", host=urlsplit(endpoint).hostname))
    except ServiceError as error:
        raise NetworkUnavailableError(
            Message("{title} could not be downloaded: {cause}", title=Message(network.title), cause=error)
        ) from None


def _find_default_source(network: NetworkManifest) -> str:
    """Return the directory of an existing local copy of `network`, or else the URL of the hub or its mirror."""
    from huggingface_hub import constants, try_to_load_from_cache

    preinstalled_directory = settings.OFFLINE_NETWORKS_DIRECTORY / get_network_directory(network).name
    if all((preinstalled_directory / name).is_file() for name in network.files):
        return str(preinstalled_directory)
    cached_paths = [
        try_to_load_from_cache(network.repository, name, revision=network.revision) for name in network.files
    ]
    if all(
        isinstance(path, str) and _has_valid_checksum(network, Path(path), Path(path).name) for path in cached_paths
    ):
        return str(Path(str(cached_paths[0])).parent)
    if constants.HF_HUB_OFFLINE:
        raise NetworkUnavailableError(
            Message("{title} was not downloaded, because HF_HUB_OFFLINE is set.", title=Message(network.title))
        )
    return get_default_endpoint()


def fetch_network(
    source: str | None = None, progress: ProgressCallback = ignore_progress, network: NetworkManifest = DINO
) -> Path:
    """Fetch missing or corrupt files and return their directory, or raise `NetworkUnavailableError`.

    `source` is a mirror URL or a directory. The default is a local copy, else `HF_ENDPOINT`, else the hub.
    """
    if not list_missing_files(network):
        return get_network_directory(network)
    source = source or _find_default_source(network)
    get_network_directory(network).mkdir(parents=True, exist_ok=True)
    progress(ProgressUpdate(network.stage, 0, 0))
    with FileLock(f"{get_network_directory(network)}.lock"):
        for name in list_missing_files(network):
            if source.lower().startswith(("http://", "https://")):
                _download_file(network, source, name, progress)
            else:
                _copy_file(network, Path(source), name)
            move_atomically(_get_partial_path(network, name), get_network_directory(network) / name)
    return get_network_directory(network)
