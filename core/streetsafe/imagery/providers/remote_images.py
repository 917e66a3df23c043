"""Provider-independent search and download of the remote image nearest to a point."""

import math
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

import httpx

from streetsafe.errors import PhotoError
from streetsafe.geolocation import METRES_PER_DEGREE, CaptureMetadata
from streetsafe.http_client import HttpClient, ServiceError, create_invalid_response_error, require_success
from streetsafe.i18n import Message
from streetsafe.imagery.decoding import read_photo
from streetsafe.imagery.panoramas import add_gpano_tag

SEARCH_RADIUS_METRES = 50
"""Maximum distance from a planned point to an accepted image."""
MAX_SPLIT_DEPTH = 4
MAX_FAILURES_PER_HOST = 3
"""Failed downloads near one point after which the host's remaining images are skipped."""
MAX_DOWNLOAD_ATTEMPTS = 2
BoundingBox = tuple[float, float, float, float]
"""West, south, east and north, in degrees."""


class LocationFetchError(ServiceError):
    """The search or all downloads failed for one location. Other locations may still succeed."""


@dataclass(frozen=True)
class RemoteImage:
    """An image at a provider. `content` is empty until the file is downloaded."""

    capture: CaptureMetadata
    author: str | None
    licence: str | None
    url: str = ""
    is_panorama: bool = False
    content: bytes = b""


ImageSearch = Callable[[BoundingBox], tuple[list[RemoteImage], bool]]
"""Returns the images in a bounding box, and whether the results may be truncated."""


def _search_recursively(search_box: ImageSearch, box: BoundingBox, depth: int = 0) -> Iterator[RemoteImage]:
    """Yield the images in `box`. If the result page is full, recurse into each quadrant."""
    remote_images, is_page_full = search_box(box)
    yield from remote_images
    if is_page_full and depth < MAX_SPLIT_DEPTH:
        west, south, east, north = box
        lon, lat = (west + east) / 2, (south + north) / 2
        for quadrant in (
            (west, south, lon, lat),
            (lon, south, east, lat),
            (west, lat, lon, north),
            (lon, lat, east, north),
        ):
            yield from _search_recursively(search_box, quadrant, depth + 1)


def _parse_image_response(response: httpx.Response) -> bytes:
    """Return the body of `response` if it decodes as an image. A server may send an error page with HTTP 200."""
    require_success(response)
    try:
        read_photo(response.content, 64)
    except PhotoError:
        raise create_invalid_response_error(response) from None
    return response.content


def _download_first_available(client: HttpClient, remote_images: list[RemoteImage]) -> RemoteImage:
    """Return the first of `remote_images` that downloads successfully, or raise `LocationFetchError`."""
    retry_policy = replace(
        client.retry_policy, max_attempts=min(client.retry_policy.max_attempts, MAX_DOWNLOAD_ATTEMPTS)
    )
    failure_counts: Counter[str] = Counter()
    last_error: Message | None = None
    for remote_image in remote_images:
        host = "/".join(remote_image.url.split("/")[:3])
        if failure_counts[host] >= MAX_FAILURES_PER_HOST:
            continue
        try:
            content = client.fetch_url(remote_image.url, _parse_image_response, retry_policy=retry_policy)
        except ServiceError as error:
            failure_counts[host] += 1
            last_error = error.message
        else:
            return replace(remote_image, content=add_gpano_tag(content) if remote_image.is_panorama else content)
    raise LocationFetchError(Message("A picture could not be downloaded: {cause}", cause=last_error))


def fetch_nearest_image(client: HttpClient, search_box: ImageSearch, lat: float, lon: float) -> RemoteImage | None:
    """Download the image nearest to `lat`, `lon`, or return None if there is none within `SEARCH_RADIUS_METRES`.

    If a download fails, the next nearest image is tried. If all fail, `LocationFetchError` is raised.
    """
    # The search radius in degrees.
    lat_radius = SEARCH_RADIUS_METRES / METRES_PER_DEGREE
    lon_radius = lat_radius / max(0.1, math.cos(math.radians(lat)))

    def compute_relative_distance(remote_image: RemoteImage) -> float:
        """Return the distance from the point, as a multiple of `REACH`."""
        return math.hypot(
            ((remote_image.capture.lon or 0) - lon) / lon_radius, ((remote_image.capture.lat or 0) - lat) / lat_radius
        )

    box = (lon - lon_radius, lat - lat_radius, lon + lon_radius, lat + lat_radius)
    # A search may return photos that lie outside its box.
    candidates = {
        remote_image
        for remote_image in _search_recursively(search_box, box)
        if compute_relative_distance(remote_image) <= 1
    }
    return _download_first_available(client, sorted(candidates, key=compute_relative_distance)) if candidates else None
