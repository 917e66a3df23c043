"""Encodes English search queries into the detailed model's embedding space with the SigLIP 2 text encoder."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from threading import Lock

import numpy as np
import torch
import transformers
from safetensors.numpy import load_file
from tokenizers import Tokenizer

from streetsafe.arrays import FloatArray
from streetsafe.errors import InputError
from streetsafe.i18n import Message
from streetsafe.vision.detailed_network import BUNDLED_HEAD_PATH

SIGLIP_PROJECTION_PATH = BUNDLED_HEAD_PATH.with_name("siglip.safetensors")


@contextmanager
def _limit_to_one_thread() -> Iterator[None]:
    """Limit torch to one thread. A short text needs no more, and more would contend with running jobs."""
    previous_thread_count = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(previous_thread_count)


class QueryEncoder:
    """Loads the files of `network_download.SIGLIP` from `directory`. Thread-safe."""

    def __init__(self, directory: Path) -> None:
        transformers.logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()
        try:
            self._network = transformers.SiglipTextModel.from_pretrained(
                directory, dtype=torch.float32, use_kernels=False
            )
            self._tokenizer = Tokenizer.from_file(str(directory / "tokenizer.json"))
        except MemoryError:
            raise
        except Exception as error:  # The tokenizer raises plain Exception.
            raise InputError(
                Message(
                    "The search model in {folder} is damaged. Delete that folder, and download it again.",
                    folder=directory,
                )
            ) from error
        # SigLIP was trained on texts that were all padded to its full length.
        max_length = self._network.config.max_position_embeddings
        self._tokenizer.enable_padding(length=max_length)
        self._tokenizer.enable_truncation(max_length)
        self._lock = Lock()
        self._baseline_embedding = self._encode_text("a street")
        self._siglip_projection = load_file(SIGLIP_PROJECTION_PATH)["weight"].astype(np.float32)

    def _encode_text(self, text: str) -> FloatArray:
        with self._lock, torch.inference_mode(), _limit_to_one_thread():
            tokens = torch.tensor([self._tokenizer.encode(text.lower()).ids])
            return torch.nn.functional.normalize(self._network(tokens).pooler_output)[0].numpy()

    def encode_siglip_query(self, query: str) -> FloatArray:
        """Return the SigLIP embedding of "a street with `query`" minus that of "a street", with shape (768,)."""
        return self._encode_text(f"a street with {query}") - self._baseline_embedding

    def encode_query(self, query: str) -> FloatArray:
        """Return a vector, (256,), whose dot product with a photo's embedding scores the match with `query`."""
        return self.encode_siglip_query(query) @ self._siglip_projection
