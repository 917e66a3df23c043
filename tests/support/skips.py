"""The pytest option --no-skips, with which CI fails tests that are skipped for a missing program or data."""

import pytest


def pytest_addoption(parser):
    parser.addoption("--no-skips", action="store_true", help="report a skipped test as failed")


def _convert_skip_to_failure(report, config):
    if report.skipped and config.getoption("--no-skips"):
        report.summary = "failed"
        report.longrepr = f"--no-skips does not allow this: {report.longrepr}"
    return report


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_runtest_makereport(item):
    return _convert_skip_to_failure((yield), item.config)


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_make_collect_report(collector):
    return _convert_skip_to_failure((yield), collector.config)
