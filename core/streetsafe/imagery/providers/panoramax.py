"""Panoramax's STAC search, which needs no key.

A single Panoramax server returns only one page of results. The catalogue of all servers may link to more.
"""

import os
from typing import Any

import httpx

from streetsafe.geolocation import CaptureMetadata
from streetsafe.http_client import HttpClient, parse_json_with_list
from streetsafe.imagery.providers.remote_images import BoundingBox, RemoteImage, fetch_nearest_image

PAGE_SIZE = 500


def _parse_image(item: dict[str, Any]) -> RemoteImage | None:
    """Convert the STAC `item` to a `RemoteImage`, or None if it has no geometry or asset."""
    properties = item.get("properties", {})
    assets = item.get("assets", {})
    asset = assets.get("sd") or assets.get("hd")
    if not item.get("geometry") or not asset:
        return None
    lon, lat = item["geometry"]["coordinates"][:2]
    capture = CaptureMetadata(lat, lon, properties.get("view:azimuth"), (properties.get("datetime") or "")[:10] or None)
    is_panorama = (properties.get("pers:interior_orientation") or {}).get("field_of_view") == 360
    author = f"{properties.get('geovisio:producer') or ''} (Panoramax)".strip()
    return RemoteImage(capture, author, properties.get("license"), asset["href"], is_panorama)


def _parse_response(response: httpx.Response) -> tuple[list[RemoteImage], bool]:
    """Return the images in `response`, and whether the results may be truncated."""
    page = parse_json_with_list(response, "features")
    items = page["features"]
    links = page.get("links") or []
    has_more = len(items) >= PAGE_SIZE or any(link.get("rel") == "next" for link in links)
    return [remote_image for remote_image in map(_parse_image, items) if remote_image], has_more


def fetch_image(client: HttpClient, _api_key: str, point: CaptureMetadata) -> RemoteImage | None:
    """Download the image nearest to `point`, or return None if there is none within `SEARCH_RADIUS_METRES`."""
    url = os.environ.get("STREETSAFE_PANORAMAX_URL", "https://api.panoramax.xyz").rstrip("/") + "/api/search"

    def search_box(box: BoundingBox) -> tuple[list[RemoteImage], bool]:
        return client.fetch_url(
            url,
            _parse_response,
            params={"bbox": ",".join(f"{coordinate:.7f}" for coordinate in box), "limit": PAGE_SIZE},
        )

    return fetch_nearest_image(client, search_box, point.lat or 0, point.lon or 0)
