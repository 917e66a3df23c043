"""Dashboard startup: preloads modules in a background thread while the server and the browser start."""

import gc
from contextlib import suppress
from importlib import import_module
from threading import Thread, Timer

from threadpoolctl import threadpool_limits

from streetsafe.accept_retry import install_accept_retry

DOWNLOAD_DELAY_SECONDS = 3
"""Lets the first page render before the download occupies a CPU core."""


def _start_model_download() -> None:
    """Start downloading the detailed model's network, so that the first upload does not block on it."""
    from streetsafe.errors import InputError
    from streetsafe.jobs import queue
    from streetsafe.vision.network_download import has_network

    # The job may already be running, and the pages report an unwritable home directory.
    with suppress(InputError, OSError):
        if not has_network():
            queue.start_job(None, "get_model", source=None)


def _preload_modules() -> None:
    # Imports allocate many objects but little garbage, so garbage collection would only delay the first page.
    gc.disable()
    try:
        for module_name in (
            "streetsafe.ui.shell",
            "streetsafe.ui.results.selection_card",
            "streetsafe.ui.results.map_view",
        ):
            import_module(module_name)
        gc.freeze()
    finally:
        gc.enable()
    # The matrices are small, and extra BLAS threads would contend with background jobs for CPU cores.
    threadpool_limits(1, "blas")
    download_timer = Timer(DOWNLOAD_DELAY_SECONDS, _start_model_download)
    download_timer.daemon = True
    download_timer.start()


install_accept_retry()
_preload_thread = Thread(target=_preload_modules, daemon=True)
_preload_thread.start()


def main() -> None:
    # Concurrent imports of one package from two threads can expose a partially initialised module.
    _preload_thread.join()
    import_module("streetsafe.ui.shell").main()
