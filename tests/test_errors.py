import numpy as np
import pytest
import torch
from PIL import Image

from streetsafe.errors import InputError, format_error
from streetsafe.workflows.ingestion import file_import

UNALLOCATABLE_BYTES = 2**60


@pytest.mark.parametrize("allocate", [np.empty, torch.empty], ids=["numpy", "torch"])
def test_out_of_memory_prints_one_message(allocate, study, cli, monkeypatch):
    monkeypatch.setattr(file_import, "import_files", lambda *_, **__: allocate(UNALLOCATABLE_BYTES // 8))
    result = cli("import", study.name, "photos")
    assert result.status == 2
    assert result.err.startswith("streetsafe: The computer ran out of memory.")
    assert result.err.count("\n") == 1


def test_chained_memory_error_is_reported_as_out_of_memory():
    error = InputError("roads.zip cannot be read.")
    error.__cause__ = MemoryError()
    assert "ran out of memory" in format_error(error)


def test_filename_is_not_mistaken_for_memory_error():
    assert format_error(InputError("out of memory.csv was not found.")) == "out of memory.csv was not found."


def test_memory_error_does_not_reject_valid_photo(study, sample_photo_directory, cli, monkeypatch):
    monkeypatch.setattr(Image, "open", lambda *_, **__: np.empty(UNALLOCATABLE_BYTES // 8))
    assert "ran out of memory" in cli("import", study.name, sample_photo_directory).err
