"""A tiny, untrained fake of the search model, which is too large to download in tests."""

import hashlib
import shutil
from unittest.mock import patch

import pytest

from streetsafe.vision.network_download import SIGLIP, ExpectedFile, fetch_network, get_network_directory

VOCABULARY = ["<pad>", "<unknown>", "a", "street", "with", "market", "stalls", "scaffolding"]
MAX_TOKENS = 8


@pytest.fixture(scope="session")
def fake_search_model_directory(tmp_path_factory):
    import torch
    from tokenizers import Tokenizer, models, pre_tokenizers
    from transformers import SiglipTextConfig, SiglipTextModel

    directory = tmp_path_factory.mktemp("search model")
    config = SiglipTextConfig(
        vocab_size=len(VOCABULARY), hidden_size=16, intermediate_size=16, num_hidden_layers=1, num_attention_heads=2,
        max_position_embeddings=MAX_TOKENS, projection_size=768,
    )  # fmt: skip
    torch.manual_seed(0)
    SiglipTextModel(config).save_pretrained(directory)
    tokenizer = Tokenizer(models.WordLevel({word: token_id for token_id, word in enumerate(VOCABULARY)}, "<unknown>"))
    tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
    tokenizer.save(str(directory / "tokenizer.json"))
    return directory


@pytest.fixture
def search_model_source(fake_search_model_directory):
    """A source directory for the fake search model, with the expected file sizes and digests patched to match."""
    contents = {name: (fake_search_model_directory / name).read_bytes() for name in SIGLIP.files}
    expected = {
        name: ExpectedFile(len(content), hashlib.sha256(content).hexdigest()) for name, content in contents.items()
    }
    with patch.dict(SIGLIP.files, expected):
        yield fake_search_model_directory
    shutil.rmtree(get_network_directory(SIGLIP), ignore_errors=True)


@pytest.fixture
def installed_search_model(search_model_source):
    fetch_network(str(search_model_source), network=SIGLIP)
