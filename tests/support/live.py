"""The `live` marker for tests of real services. Such a test is deselected unless its key or URL is set."""

import os

import pytest

from streetsafe.settings import API_KEY_ENV_VAR


def pytest_configure(config):
    config.addinivalue_line("markers", "live(service, needs): runs only if STREETSAFE_LIVE_<service>_<needs> is set")


def _get_env_var_name(mark):
    service, required_setting = mark.args
    return f"STREETSAFE_LIVE_{service}_{required_setting}"


def _is_missing_service_config(item):
    mark = item.get_closest_marker("live")
    return mark is not None and not os.environ.get(_get_env_var_name(mark))


def pytest_collection_modifyitems(config, items):
    config.hook.pytest_deselected(items=[item for item in items if _is_missing_service_config(item)])
    items[:] = [item for item in items if not _is_missing_service_config(item)]


@pytest.fixture
def live_service(request, monkeypatch):
    """Enable access to the one service that the test's marker names, and put its API key in the environment."""
    service, _ = request.node.get_closest_marker("live").args
    url = os.environ.get(f"STREETSAFE_LIVE_{service}_URL")
    if url:
        monkeypatch.setenv(f"STREETSAFE_{service}_URL", url)
    else:
        monkeypatch.delenv(f"STREETSAFE_{service}_URL")
    # The key is not returned, because pytest prints a failed test's arguments.
    monkeypatch.setenv(API_KEY_ENV_VAR, os.environ.get(f"STREETSAFE_LIVE_{service}_KEY", ""))
