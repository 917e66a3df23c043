"""Resolves a user-named Hugging Face repository to a local copy, or to a manifest that `network_download` fetches."""

from contextlib import closing
from pathlib import Path

import httpx
from huggingface_hub import constants, try_to_load_from_cache
from huggingface_hub.errors import HFValidationError

from streetsafe.errors import InputError
from streetsafe.http_client import HttpClient, ServiceError, create_invalid_response_error, parse_json_response
from streetsafe.i18n import Message, gettext_noop, join_messages
from streetsafe.progress import ProgressCallback, ProgressUpdate, ignore_progress
from streetsafe.vision.file_download import RETRY_POLICY, require_reachable
from streetsafe.vision.network_download import (
    CONFIG_FILES,
    WEIGHT_FILES,
    ExpectedFile,
    NetworkManifest,
    NetworkUnavailableError,
    build_token_headers,
    fetch_network,
    find_weights_file,
    get_checkpoint_directory,
    get_default_endpoint,
)

CHECKPOINT_STAGE = gettext_noop("Downloading an image model (MB)")


def _find_local_checkpoint(repository: str) -> Path | None:
    """Return the directory of a complete copy of `repository`, in Streetsafe's directory or the hub client's cache.

    Raises `HFValidationError` if `repository` is not a valid repository id.
    """
    cached_config = try_to_load_from_cache(repository, "config.json")
    directories = [get_checkpoint_directory(repository)]
    if isinstance(cached_config, str):
        directories.append(Path(cached_config).parent)
    for directory in directories:
        if find_weights_file(directory) and all((directory / name).is_file() for name in CONFIG_FILES):
            return directory
    return None


def _parse_revision(response: httpx.Response) -> str:
    try:
        return str(parse_json_response(response, dict)["sha"])
    except KeyError:
        raise create_invalid_response_error(response) from None


def _parse_file_list(response: httpx.Response) -> dict[str, ExpectedFile]:
    """Return the files of a repository tree by path. The `oid` of a Git LFS file is its SHA-256."""
    entries = parse_json_response(response, list)
    try:
        return {
            entry["path"]: ExpectedFile(entry["size"], entry["lfs"]["oid"] if entry.get("lfs") else None)
            for entry in entries
            if entry["type"] == "file"
        }
    except KeyError, TypeError:
        raise create_invalid_response_error(response) from None


def _fetch_manifest(repository: str) -> NetworkManifest:
    """Return the manifest of the latest revision of the checkpoint `repository`, or raise `ServiceError`."""
    title = gettext_noop("The image model")
    if constants.HF_HUB_OFFLINE:
        raise ServiceError(Message("{title} was not downloaded, because HF_HUB_OFFLINE is set.", title=Message(title)))
    url = f"{get_default_endpoint().rstrip('/')}/api/models/{repository}"
    require_reachable(url)
    headers = build_token_headers()
    with closing(HttpClient(10, RETRY_POLICY)) as client:
        revision = client.fetch_url(f"{url}/revision/main", _parse_revision, headers=headers)
        files = client.fetch_url(f"{url}/tree/{revision}", _parse_file_list, headers=headers)
    weight_names = [name for name in WEIGHT_FILES if name in files]
    if not weight_names:
        raise InputError(
            Message('The model "{name}" on Hugging Face has no PyTorch weights. Choose another model.', name=repository)
        )
    selected_files = {name: files[name] for name in (*CONFIG_FILES, weight_names[0]) if name in files}
    return NetworkManifest(title, CHECKPOINT_STAGE, repository, revision, selected_files, is_user_named=True)


def fetch_checkpoint(repository: str, progress: ProgressCallback = ignore_progress) -> Path:
    """Return the directory of the hub checkpoint `repository`, downloading it unless there is a local copy."""
    advice = Message(
        '"{name}" is not a folder on this computer, and it could not be downloaded from Hugging Face. Check '
        "the name and your internet connection. If Hugging Face is blocked, set the environment variable "
        "HF_ENDPOINT to a mirror, or copy the model's folder to this computer and enter that folder.",
        name=repository,
    )
    try:
        local_directory = _find_local_checkpoint(repository)
        if local_directory:
            return local_directory
        progress(ProgressUpdate(CHECKPOINT_STAGE, 0, 0))
        return fetch_network(get_default_endpoint(), progress, _fetch_manifest(repository))
    except HFValidationError:
        raise InputError(advice) from None
    except (ServiceError, NetworkUnavailableError) as error:
        raise InputError(join_messages(advice, error.message)) from None
