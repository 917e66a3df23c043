"""Fixtures that download and install the detailed model's real network."""

import os
import shutil

import pytest

from streetsafe.vision import file_download, network_download

REAL_ENDPOINT = os.environ.get("HF_ENDPOINT") or network_download.HUB_URL
"""Read at import, before the tests point HF_ENDPOINT at a closed port."""


@pytest.fixture(scope="session")
def detailed_network_directory(request):
    """A directory with the real network, downloaded once into pytest's cache."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("STREETSAFE_HOME", str(request.config.cache.mkdir("network")))
        # Longer timeouts, so that a loaded test machine is not mistaken for a blocked connection.
        patch.setattr(file_download, "PROBE_TIMEOUT_SECONDS", 30)
        patch.setattr(file_download, "READ_TIMEOUT_SECONDS", 120)
        try:
            return network_download.fetch_network(REAL_ENDPOINT)
        except network_download.NetworkUnavailableError as error:
            pytest.skip(f"needs the detailed model's network: {error}")


@pytest.fixture
def installed_detailed_network(detailed_network_directory):
    """Install the detailed network for one test. Tests without this fixture run on the quick model."""
    directory = shutil.copytree(
        detailed_network_directory, network_download.get_network_directory(), dirs_exist_ok=True
    )
    yield
    shutil.rmtree(directory)
