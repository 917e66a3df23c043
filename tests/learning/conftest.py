import pytest
import torch


@pytest.fixture(autouse=True)
def single_torch_thread():
    torch.set_num_threads(1)
