from contextlib import closing

import httpx
import pytest
import truststore

from streetsafe.http_client import (
    HttpClient,
    RetryPolicy,
    ServiceError,
    call_with_retry,
    create_httpx_client,
    parse_json_response,
    require_success,
)


def fetch_json(url):
    with closing(HttpClient(1000, RetryPolicy(max_attempts=3, backoff_seconds=0))) as client:
        return client.fetch_url(url, lambda response: parse_json_response(response, dict))


@pytest.mark.parametrize("scheme", ["socks5", "socks5h", "socks", "socks4"])
@pytest.mark.parametrize("variable", ["ALL_PROXY", "http_proxy"])
def test_socks_proxy_is_used_with_remote_dns(mock_server_factory, socks_proxy, monkeypatch, variable, scheme):
    url = mock_server_factory(lambda *_: (200, {"answer": 1})).replace("127.0.0.1", "localhost")
    monkeypatch.setenv(variable, f"{scheme}://127.0.0.1:{socks_proxy.server_address[1]}")
    assert fetch_json(url) == {"answer": 1}
    assert socks_proxy.asked == ["localhost"]


def test_no_proxy_variable_is_honoured(mock_server_factory, socks_proxy, monkeypatch):
    monkeypatch.setenv("ALL_PROXY", f"socks://127.0.0.1:{socks_proxy.server_address[1]}")
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    assert fetch_json(mock_server_factory(lambda *_: (200, {}))) == {}
    assert socks_proxy.asked == []


def test_invalid_proxy_error_omits_password(mock_server_factory, socks_proxy, monkeypatch):
    monkeypatch.setenv("ALL_PROXY", "ftp://me:hidden@127.0.0.1:1")
    with pytest.raises(ServiceError, match="proxy address") as exception_info:
        fetch_json(mock_server_factory(lambda *_: (200, {})))
    assert "hidden" not in str(exception_info.value)


@pytest.mark.parametrize("url", ["", "127.0.0.1/api", "http://", "http://127.0.0.1:port"])
def test_invalid_url_is_rejected(url):
    with pytest.raises(ServiceError, match="must start with http"):
        fetch_json(url)


@pytest.mark.parametrize(
    ("status", "retry_after", "expected_delays"),
    [
        (408, "", [0, 0]),
        (429, "7", [7, 7]),
        (503, "Thu, 01 Jan 1970 00:01:00 GMT", [50, 50]),
        (500, "soon", [0, 0]),
        (429, "3600", []),
        (404, "7", []),
    ],
)
def test_retry_delay_follows_retry_after(monkeypatch, status, retry_after, expected_delays):
    delays = []
    monkeypatch.setattr("time.sleep", delays.append)
    monkeypatch.setattr("time.time", lambda: 10)
    request = httpx.Request("GET", "http://127.0.0.1")
    response = httpx.Response(status, headers={"Retry-After": retry_after}, request=request)
    with pytest.raises(ServiceError, match=f"HTTP {status}"):
        call_with_retry(lambda: require_success(response), RetryPolicy(max_attempts=3, backoff_seconds=0))
    assert delays == expected_delays


def test_client_verifies_with_system_certificates(monkeypatch):
    monkeypatch.setattr("httpx.Client", dict)
    context = create_httpx_client()["verify"]
    assert isinstance(context, truststore.SSLContext)
    assert context.check_hostname
