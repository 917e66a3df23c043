"""Mapillary's Graph API v4. A search returns at most 2,000 images and has no paging; any field may be missing."""

import os
from datetime import UTC, datetime
from typing import Any

import httpx

from streetsafe.geolocation import CaptureMetadata
from streetsafe.http_client import (
    HttpClient,
    ServiceError,
    create_invalid_response_error,
    parse_json_with_list,
    require_success,
)
from streetsafe.i18n import Message
from streetsafe.imagery.providers.remote_images import BoundingBox, RemoteImage, fetch_nearest_image

KEY_PATTERN = r"MLY\|.*"
INVALID_TOKEN_CODE = 190
PAGE_SIZE = 2000
FIELDS = "id,computed_geometry,geometry,compass_angle,captured_at,is_pano,creator,thumb_1024_url,thumb_2048_url"


def _extract_error(response: httpx.Response) -> dict[str, Any]:
    """Return the error object in `response`, or an empty dict. It can come with any HTTP status, including 200."""
    try:
        return dict(response.json()["error"])
    except ValueError, LookupError, TypeError:
        return {}


def _parse_response(response: httpx.Response) -> list[dict[str, Any]]:
    """Return the images that a search found, or raise the error that Mapillary reported."""
    error = _extract_error(response)
    if "request limit" in str(error.get("message")):
        raise ServiceError(Message("You have reached Mapillary's limit on requests. Continue later."))
    is_auth_error = error.get("type") == "OAuthException" and response.status_code != httpx.codes.TOO_MANY_REQUESTS
    if is_auth_error or error.get("code") == INVALID_TOKEN_CODE or response.status_code == httpx.codes.UNAUTHORIZED:
        raise ServiceError(
            Message("Mapillary did not accept the key. Copy the client token from your Mapillary developer dashboard.")
        )
    require_success(response)
    if error:
        raise create_invalid_response_error(response)
    return parse_json_with_list(response, "data")["data"]


def _parse_image(item: dict[str, Any]) -> RemoteImage | None:
    """Convert the search result `item` to a `RemoteImage`, or None if it has no geometry or URL."""
    geometry = item.get("computed_geometry") or item.get("geometry")
    is_panorama = bool(item.get("is_pano"))
    small_url = item.get("thumb_1024_url")
    large_url = item.get("thumb_2048_url")
    # A panorama is projected to several views, so it needs the higher resolution.
    url = (large_url or small_url) if is_panorama else (small_url or large_url)
    if not geometry or not url:
        return None
    timestamp_ms = item.get("captured_at")
    capture_date = (
        datetime.fromtimestamp(timestamp_ms / 1000, UTC).date().isoformat()
        if timestamp_ms and timestamp_ms > 0
        else None
    )
    capture = CaptureMetadata(
        geometry["coordinates"][1], geometry["coordinates"][0], item.get("compass_angle"), capture_date
    )
    return RemoteImage(
        capture,
        f"{(item.get('creator') or {}).get('username', '')} (Mapillary)".strip(),
        "CC BY-SA 4.0",
        url,
        is_panorama,
    )


def fetch_image(client: HttpClient, api_key: str, point: CaptureMetadata) -> RemoteImage | None:
    """Download the image nearest to `point`, or return None if there is none within `SEARCH_RADIUS_METRES`."""
    url = os.environ.get("STREETSAFE_MAPILLARY_URL", "https://graph.mapillary.com") + "/images"

    def search_box(box: BoundingBox) -> tuple[list[RemoteImage], bool]:
        query = {"bbox": ",".join(f"{coordinate:.7f}" for coordinate in box), "fields": FIELDS, "limit": PAGE_SIZE}
        items = client.fetch_url(url, _parse_response, params=query, headers={"Authorization": f"OAuth {api_key}"})
        remote_images = [remote_image for remote_image in map(_parse_image, items) if remote_image]
        return remote_images, len(items) >= PAGE_SIZE

    return fetch_nearest_image(client, search_box, point.lat or 0, point.lon or 0)
