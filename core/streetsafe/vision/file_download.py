"""Resumable download of one large file, and a reachability probe that detects a firewall quickly."""

import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from threading import Event, Thread
from urllib.parse import urlsplit

import httpx
from socksio import SOCKSError

from streetsafe.http_client import (
    RetryPolicy,
    ServiceError,
    TransientServiceError,
    call_with_retry,
    create_httpx_client,
    require_success,
)
from streetsafe.i18n import Message

PROBE_TIMEOUT_SECONDS = 4
"""Timeout of the reachability probe. A firewall often drops packets without responding."""
READ_TIMEOUT_SECONDS = 15
"""A download that receives no data for this long counts as interrupted."""
MIN_BYTES_PER_SECOND = 30_000
"""A download below this rate for `READ_TIMEOUT_SECONDS` also counts as interrupted, because it would delay the fallback
to the quick model by most of an hour, or indefinitely.
"""
RETRY_POLICY = RetryPolicy(max_attempts=3)


def require_reachable(url: str) -> None:
    """Raise `ServiceError` unless `url` responds within `PROBE_TIMEOUT_SECONDS`.

    The probe runs in a thread, because a request timeout applies per IP address and excludes DNS resolution.
    """
    response_received = Event()
    http = create_httpx_client()

    def send_probe() -> None:
        with http, suppress(httpx.HTTPError, httpx.InvalidURL, ValueError, SOCKSError):
            http.head(url, follow_redirects=False, timeout=PROBE_TIMEOUT_SECONDS)
            response_received.set()

    probe_thread = Thread(target=send_probe, daemon=True)
    probe_thread.start()
    probe_thread.join(PROBE_TIMEOUT_SECONDS)
    if not response_received.is_set():
        # `url` may contain a password, so the message includes only the host.
        raise ServiceError(Message("{host} does not answer.", host=urlsplit(url).hostname))


def _enforce_min_throughput(chunks: Iterable[bytes]) -> Iterator[bytes]:
    """Yield `chunks`, and raise `httpx.ReadTimeout` below `MIN_BYTES_PER_SECOND`.

    The read timeout of httpx alone resets on every byte.
    """
    window_start = time.monotonic()
    received_bytes = 0
    for chunk in chunks:
        yield chunk
        received_bytes += len(chunk)
        if received_bytes >= MIN_BYTES_PER_SECOND * READ_TIMEOUT_SECONDS:
            window_start = time.monotonic()
            received_bytes = 0
        elif time.monotonic() - window_start > READ_TIMEOUT_SECONDS:
            raise httpx.ReadTimeout("throughput is below MIN_BYTES_PER_SECOND")


def download_file(
    url: str, path: Path, size: int, headers: Mapping[str, str], on_progress: Callable[[int], None]
) -> None:
    """Append to `path` the bytes of `url` that it lacks, with retries, or raise `ServiceError`.

    `size` is the expected length in bytes. `on_progress` receives the length of `path` after each chunk.
    """

    def resume_download() -> None:
        with path.open("ab") as file:
            if file.tell() >= size:
                return
            range_headers = {**headers, "Range": f"bytes={file.tell()}-", "Accept-Encoding": "identity"}
            try:
                with http.stream("GET", url, headers=range_headers, timeout=READ_TIMEOUT_SECONDS) as response:
                    require_success(response)
                    if response.status_code != httpx.codes.PARTIAL_CONTENT:
                        file.truncate(file.seek(0))  # The server ignored the Range header.
                    for chunk in _enforce_min_throughput(response.iter_bytes()):
                        file.write(chunk)
                        on_progress(file.tell())
                        if file.tell() > size:
                            return
            except httpx.HTTPError, SOCKSError:
                raise TransientServiceError(
                    Message("The download was interrupted or too slow. The next attempt continues where it stopped.")
                ) from None

    with create_httpx_client() as http:
        call_with_retry(resume_download, RETRY_POLICY)
