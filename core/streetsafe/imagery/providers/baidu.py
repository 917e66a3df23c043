"""Client for Baidu's Panorama Static API v2, with the user's API key. Each request is billed."""

import os

import httpx

from streetsafe.geolocation import CaptureMetadata
from streetsafe.http_client import HttpClient, ServiceError, TransientServiceError, parse_json_response
from streetsafe.i18n import Message, gettext_noop
from streetsafe.imagery.providers.remote_images import LocationFetchError, RemoteImage

KEY_PATTERN = r"[A-Za-z0-9]{24}|[A-Za-z0-9]{32}"
NO_PANORAMA_STATUS = 402
SERVER_ERROR_STATUSES = (1, 601)
LOOKUP_ERROR_STATUSES = (401, 508)
"""The location lookup or the key check failed. Both are usually transient."""
_INVALID_KEY_MESSAGE = gettext_noop(
    "Baidu did not accept the key (status {status}). Use a server key that has the panorama service turned on."
)
_QUOTA_MESSAGE = gettext_noop(
    "The quota for this key is used up (Baidu status {status}). Continue tomorrow, or buy a larger quota."
)
ERROR_MESSAGES_BY_STATUS = {
    **dict.fromkeys((101, 102, 200, 201, 202, 203, 220, 230, 240, 250, 251, 252, 260, 261, 509), _INVALID_KEY_MESSAGE),
    **dict.fromkeys((301, 302), _QUOTA_MESSAGE),
    210: gettext_noop(
        "Baidu did not accept the key, because this computer's IP address is not on the key's IP whitelist (status "
        "{status}). Add the address in the key's settings, in Baidu's console."
    ),
    211: gettext_noop(
        "Baidu did not accept the key, because the key is set to SN signature checking, which Streetsafe does not use "
        "(status {status}). Change it to IP whitelist checking in the key's settings, in Baidu's console."
    ),
}


class _LookupFailedError(TransientServiceError, LocationFetchError):
    """The request is retried. If every attempt fails, the download continues with other locations."""


def _parse_response(response: httpx.Response) -> bytes | None:
    """Return the image bytes in `response`, or None if Baidu has no panorama at the location.

    Errors arrive as a JSON body. Some status codes are ambiguous, so the message is checked too.
    """
    if response.is_success and response.content.startswith((b"\xff\xd8", b"\x89PNG")):
        return response.content
    payload = parse_json_response(response, dict)
    code = str(payload.get("status"))
    message = str(payload.get("message"))
    status = int(code) if code.isdecimal() else -1
    if "并发" in message:
        raise TransientServiceError(
            Message("The requests are faster than Baidu allows for this key. Lower the number of requests per second.")
        )
    if "配额" in message:
        raise ServiceError(Message(_QUOTA_MESSAGE, status=status))
    if status in ERROR_MESSAGES_BY_STATUS:
        raise ServiceError(Message(ERROR_MESSAGES_BY_STATUS[status], status=status))
    if status in (*SERVER_ERROR_STATUSES, *LOOKUP_ERROR_STATUSES):
        error_type = _LookupFailedError if status in LOOKUP_ERROR_STATUSES else TransientServiceError
        raise error_type(
            Message("Baidu's service reported an error (status {status}). Try again later.", status=status)
        )
    if status == NO_PANORAMA_STATUS:
        return None
    raise ServiceError(Message("Baidu refused the request (status {status}).", status=status))


def fetch_image(client: HttpClient, api_key: str, point: CaptureMetadata) -> RemoteImage | None:
    """Return a 1024 × 512 image at `point`, facing its heading, or None if Baidu has none."""
    url = os.environ.get("STREETSAFE_BAIDU_URL", "https://api.map.baidu.com/panorama/v2")
    heading = round(point.heading or 0)
    # Without `coordtype`, Baidu would read the position as BD-09, about 900 m away.
    location_params = {"location": f"{point.lon:.6f},{point.lat:.6f}", "coordtype": "wgs84ll"}
    view_params = {"width": 1024, "height": 512, "heading": heading, "pitch": 0, "fov": 90}
    content = client.fetch_url(url, _parse_response, params={"ak": api_key, **location_params, **view_params})
    return (
        RemoteImage(CaptureMetadata(point.lat, point.lon, heading), "Baidu Maps", "© Baidu", content=content)
        if content
        else None
    )
