"""The `browser` and `slow` markers. `-m "not slow"` selects the quick run."""

import pytest

SLOW_FIXTURES = {
    "_ride_study_template",
    "_wuhan_context",
    "ade_segformer_directory",
    "browser",
    "detailed_network_directory",
    "fake_search_model_directory",
    "shared_data_directory",
}
"""A test that uses one of these, directly or through another fixture, needs no `slow` marker of its own."""


def pytest_configure(config):
    config.addinivalue_line("markers", "browser: drives Chromium; set on every test that uses the browser fixture")
    config.addinivalue_line("markers", "slow: takes about a second or more, or uses a browser or a download")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if "browser" in item.fixturenames:
            item.add_marker("browser")
        if SLOW_FIXTURES.intersection(item.fixturenames):
            item.add_marker("slow")
