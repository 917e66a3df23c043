"""Download of a user-named checkpoint, against a local mock of the Hugging Face hub."""

import hashlib
import json
from types import SimpleNamespace

import pytest

from streetsafe.errors import InputError
from streetsafe.vision.checkpoints import find_checkpoint
from streetsafe.vision.hub_checkpoints import CHECKPOINT_STAGE

COMMIT = "a" * 40
WEIGHTS = bytes(3 * 10**6)
CONFIGS = {
    "config.json": json.dumps({"model_type": "vit"}).encode(),
    "preprocessor_config.json": json.dumps({"size": 8, "image_mean": [0] * 3, "image_std": [1] * 3}).encode(),
}


@pytest.fixture
def hub(mock_server_factory, monkeypatch, tmp_path):
    hub = SimpleNamespace(files=CONFIGS | {"pytorch_model.bin": WEIGHTS, "model.safetensors": WEIGHTS}, requests=[])

    def build_entry(name, content):
        lfs = {} if name in CONFIGS else {"lfs": {"oid": hashlib.sha256(WEIGHTS).hexdigest()}}
        return {"type": "file", "path": name, "size": len(content), **lfs}

    def handle_request(path, _query, headers):
        hub.requests.append((path, headers["Authorization"]))
        responses = {
            "/api/models/a/b/revision/main": {"sha": COMMIT},
            f"/api/models/a/b/tree/{COMMIT}": [build_entry(name, content) for name, content in hub.files.items()],
            **{f"/a/b/resolve/{COMMIT}/{name}": content for name, content in hub.files.items()},
        }
        return (200, responses[path]) if path in responses else (404, {})

    monkeypatch.setenv("HF_ENDPOINT", mock_server_factory(handle_request))
    monkeypatch.setenv("HF_TOKEN", "test-token")
    monkeypatch.setenv("STREETSAFE_HOME", str(tmp_path / "home"))
    return hub


def test_checkpoint_is_downloaded_once_with_progress_and_token(hub):
    updates = []
    checkpoint = find_checkpoint("a/b", updates.append)
    assert {path.name for path in checkpoint.directory.iterdir()} == {*CONFIGS, "model.safetensors"}
    assert {update.stage for update in updates} == {CHECKPOINT_STAGE}
    assert any(0 < update.done < update.total for update in updates)
    assert {authorization for _, authorization in hub.requests} == {"Bearer test-token"}
    hub.requests.clear()
    assert find_checkpoint("a/b") == checkpoint
    assert hub.requests == []


def test_copy_in_hub_client_cache_is_used(hub, monkeypatch, tmp_path):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path))
    snapshot_directory = tmp_path / "models--a--b" / "snapshots" / COMMIT
    snapshot_directory.mkdir(parents=True)
    (tmp_path / "models--a--b" / "refs").mkdir()
    (tmp_path / "models--a--b" / "refs" / "main").write_text(COMMIT)
    for name, content in hub.files.items():
        (snapshot_directory / name).write_bytes(content)
    assert find_checkpoint("a/b").directory == snapshot_directory
    assert hub.requests == []


@pytest.mark.parametrize(
    ("name", "files", "expected_message"),
    [
        ("a/b", CONFIGS | {"model.safetensors": b"x" * len(WEIGHTS)}, "wrong or damaged"),
        ("a/b", CONFIGS, "no PyTorch weights"),
        ("a/b", {"model.safetensors": WEIGHTS}, "not a complete image model"),
        ("a/missing", {}, "HTTP 404"),
        ("../missing/directory", {}, "is not a folder"),
    ],
)
def test_unusable_checkpoint_error_names_cause(hub, name, files, expected_message):
    hub.files = files
    with pytest.raises(InputError, match=expected_message):
        find_checkpoint(name)
