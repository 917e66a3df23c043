"""HTTP client for external services: rate limiting, retry with backoff, proxies, certificates and JSON validation.

URLs never appear in errors or logs, because some contain an API key.
"""

import logging
import os
import ssl
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from email.utils import mktime_tz, parsedate_tz
from importlib.metadata import version
from threading import Lock
from typing import Any
from urllib.request import getproxies

import certifi
import httpx
import truststore
from socksio import SOCKSError
from tenacity import RetryCallState, Retrying, retry_if_exception, stop_after_attempt, wait_exponential, wait_random

from streetsafe.errors import InputError
from streetsafe.i18n import Message

USER_AGENT = f"Streetsafe/{version('streetsafe')} (street safety perception for urban planners)"
CONNECT_TIMEOUT_SECONDS = 10
MAX_RETRY_AFTER_SECONDS = 120
"""A request whose Retry-After header exceeds this fails without a retry."""
logging.getLogger("httpx").setLevel(logging.WARNING)  # At INFO it logs every URL.


class ServiceError(InputError):
    """A service returned no usable response. It never means that the requested location has no data."""


class TransientServiceError(ServiceError):
    """A possibly transient failure. The request is retried, but not before `retry_after_seconds`."""

    def __init__(self, message: Message, retry_after_seconds: float = 0) -> None:
        super().__init__(message)
        self.retry_after_seconds = retry_after_seconds


@dataclass(frozen=True)
class RetryPolicy:
    """The attempt limit, backoff and timeout of one request."""

    max_attempts: int
    backoff_seconds: float = 1
    """The delay before the second attempt. It doubles with each retry, up to 30 seconds."""
    timeout_seconds: float = 30
    """The timeout for receiving data."""


def call_with_retry[T](operation: Callable[[], T], retry_policy: RetryPolicy) -> T:
    """Return `operation()`, retrying on `TransientServiceError` with backoff or after the server's Retry-After."""
    backoff = wait_exponential(retry_policy.backoff_seconds, max=30) + wait_random(0, retry_policy.backoff_seconds)

    def is_retryable(error: BaseException) -> bool:
        return isinstance(error, TransientServiceError) and error.retry_after_seconds <= MAX_RETRY_AFTER_SECONDS

    def compute_delay(state: RetryCallState) -> float:
        error = state.outcome.exception() if state.outcome else None
        assert isinstance(error, TransientServiceError)
        return max(backoff(state), error.retry_after_seconds)

    stop = stop_after_attempt(retry_policy.max_attempts)
    return Retrying(stop=stop, wait=compute_delay, retry=retry_if_exception(is_retryable), reraise=True)(operation)


def _parse_retry_after(header: str) -> float:
    """Return the delay in seconds of a Retry-After `header` (seconds or an HTTP date), or 0 if it is invalid."""
    if header.isdecimal():
        return float(header)
    date = parsedate_tz(header)
    try:
        return max(0, mktime_tz(date) - time.time()) if date else 0
    except ValueError, OverflowError:
        return 0


def _create_ssl_context() -> ssl.SSLContext:
    """Return a context that trusts the system's certificates, and those of SSL_CERT_FILE or else certifi.

    A proxy that inspects TLS has its root certificate in the system's store only.
    """
    context = truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.load_verify_locations(os.environ.get("SSL_CERT_FILE") or certifi.where())
    return context


def _normalise_socks_proxies() -> None:
    """Rewrite SOCKS proxy URLs to `socks5://`, the only version that httpx supports.

    Proxy applications often write `socks://`, and Python reports the Windows SOCKS proxy as `socks4://`. The URLs are
    rewritten in the environment, because httpx applies NO_PROXY only to proxies configured there.
    """
    proxies = getproxies()
    if any(address.startswith(("socks://", "socks4://")) for address in proxies.values()):
        for scheme, address in proxies.items():
            os.environ[f"{scheme}_proxy"] = address.replace("socks://", "socks5://").replace("socks4://", "socks5://")


def create_httpx_client() -> httpx.Client:
    """Return a client with Streetsafe's User-Agent and the system's proxy and certificates. The caller closes it."""
    _normalise_socks_proxies()
    try:
        return httpx.Client(follow_redirects=True, headers={"User-Agent": USER_AGENT}, verify=_create_ssl_context())
    except ValueError, httpx.InvalidURL:
        raise ServiceError(
            Message(
                "The proxy address on this computer is not valid. It should look like http://127.0.0.1:7890 or "
                "socks5://127.0.0.1:7890. Check HTTPS_PROXY, ALL_PROXY, NO_PROXY and the system's proxy settings."
            )
        ) from None


def require_success(response: httpx.Response) -> None:
    """Raise `TransientServiceError` for HTTP 408, 429 or 5xx, and `ServiceError` for any other failure status."""
    host = response.url.host
    status = response.status_code
    if status in (httpx.codes.REQUEST_TIMEOUT, httpx.codes.TOO_MANY_REQUESTS) or response.is_server_error:
        raise TransientServiceError(
            Message("{host} is busy or not working (HTTP {status}). Try again later.", host=host, status=status),
            _parse_retry_after(response.headers.get("Retry-After", "")),
        )
    if not response.is_success:
        raise ServiceError(Message("{host} refused the request (HTTP {status}).", host=host, status=status))


def create_invalid_response_error(response: httpx.Response) -> TransientServiceError:
    """Return the error for a `response` with unexpected content, such as a captive portal's login page."""
    return TransientServiceError(
        Message("{host} sent a reply that Streetsafe cannot read. Try again later.", host=response.url.host)
    )


def parse_json_response[T](response: httpx.Response, expected_type: type[T]) -> T:
    """Return the JSON body of a successful `response`, which must be an `expected_type` (dict or list)."""
    require_success(response)
    try:
        payload = response.json()
    except ValueError:
        raise create_invalid_response_error(response) from None
    if not isinstance(payload, expected_type):
        raise create_invalid_response_error(response)
    return payload


def parse_json_with_list(response: httpx.Response, field: str) -> dict[str, Any]:
    """Return a JSON object that has a list in `field`. An empty list is valid; a missing one is an error."""
    payload = parse_json_response(response, dict)
    if not isinstance(payload.get(field), list):
        raise create_invalid_response_error(response)
    return payload


def _is_http_url(url: str) -> bool:
    try:
        return httpx.URL(url).scheme in ("http", "https") and bool(httpx.URL(url).host)
    except httpx.InvalidURL, UnicodeError:
        return False


class HttpClient:
    """A thread-safe HTTP client that sends at most `requests_per_second` requests each second."""

    def __init__(self, requests_per_second: float, retry_policy: RetryPolicy) -> None:
        self.retry_policy = retry_policy
        self._http = create_httpx_client()
        self._interval_seconds = 1 / requests_per_second
        self._next_request_time = 0.0
        self._lock = Lock()
        self._reachable_hosts: set[str] = set()

    def close(self) -> None:
        self._http.close()

    def _wait_for_rate_limit(self) -> None:
        with self._lock:
            send_time = max(self._next_request_time, time.monotonic())
            self._next_request_time = send_time + self._interval_seconds
        time.sleep(max(0, send_time - time.monotonic()))

    def _send_request(self, request: httpx.Request) -> httpx.Response:
        self._wait_for_rate_limit()
        host = request.url.host
        try:
            response = self._http.send(request)
        except httpx.HTTPError, SOCKSError, UnicodeError:  # The last is for a host name such as "a..b".
            # A host that has never responded is probably blocked, so a retry would only add delay.
            error_type = TransientServiceError if host in self._reachable_hosts else ServiceError
            raise error_type(
                Message(
                    "Streetsafe got no answer from {host}. Check your internet connection and your proxy.", host=host
                )
            ) from None
        self._reachable_hosts.add(host)
        return response

    def fetch_url[T](
        self,
        url: str,
        parse_response: Callable[[httpx.Response], T],
        *,
        params: Mapping[str, Any] | None = None,
        headers: Mapping[str, str] | None = None,
        form: Mapping[str, str] | None = None,
        retry_policy: RetryPolicy | None = None,
    ) -> T:
        """Send a GET request to `url`, or a POST if `form` is given, and return `parse_response(response)`.

        The request is retried under `retry_policy` if the connection is lost or `parse_response` raises
        `TransientServiceError`.
        """
        retry_policy = retry_policy or self.retry_policy
        timeout = httpx.Timeout(retry_policy.timeout_seconds, connect=CONNECT_TIMEOUT_SECONDS)
        if not _is_http_url(url):
            raise ServiceError(
                Message("The address of the server is not valid. It must start with http:// or https://.")
            )
        method = "POST" if form else "GET"
        request = self._http.build_request(method, url, params=params, headers=headers, data=form, timeout=timeout)
        return call_with_retry(lambda: parse_response(self._send_request(request)), retry_policy)
