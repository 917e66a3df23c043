"""OpenStreetMap clients: boundaries from Nominatim, and roads from Overpass.

osmnx is not used: it retries a busy server without limit, and treats a timed-out partial response as complete.
"""

import os
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import Any

import httpx
import numpy as np
import pandas as pd
import shapely
from shapely.geometry import shape

from streetsafe import i18n
from streetsafe.errors import InputError
from streetsafe.http_client import HttpClient, RetryPolicy, ServiceError, parse_json_response, parse_json_with_list
from streetsafe.i18n import Message, join_messages
from streetsafe.spatial.road_segments import build_road_segments

MAX_SQUARE_DEGREES = 2.0
"""About 20,000 km², which is enough for the whole of Beijing."""
TILE_DEGREES = 0.5
"""The longest side of the area in one request."""
MARGIN_DEGREES = 0.005
"""Roads are also fetched for about 500 m around the area, so that those that leave it end at a junction."""
QUERY_TIMEOUT_SECONDS = 90
SEARCH_RETRY_POLICY = RetryPolicy(max_attempts=2, backoff_seconds=1, timeout_seconds=20)
ROADS_RETRY_POLICY = RetryPolicy(max_attempts=3, backoff_seconds=30, timeout_seconds=QUERY_TIMEOUT_SECONDS + 30)
"""Overpass blocks a client that retries within 30 s of HTTP 429. It may queue a request before its timeout starts."""
PUBLIC_ROADS_FILTER = (
    '[highway~"^((motorway|trunk|primary|secondary|tertiary)(_link)?|unclassified|residential|living_street|road)$"]'
    "[area!=yes][access!=private][motor_vehicle!=no][motorcar!=no]"
)


@contextmanager
def _open_client(retry_policy: RetryPolicy, error_hint: Message) -> Iterator[HttpClient]:
    """Yield a client limited to one request per second, as Nominatim requires. Append `error_hint` to errors."""
    try:
        with closing(HttpClient(1, retry_policy)) as client:
            yield client
    except ServiceError as error:
        raise ServiceError(join_messages(error.message, error_hint)) from None


def fetch_boundary(name: str) -> tuple[str, shapely.Geometry]:
    """Geocode `name` with Nominatim. Return its display name and its boundary polygon in WGS 84."""
    url = os.environ.get("STREETSAFE_NOMINATIM_URL", "https://nominatim.openstreetmap.org").rstrip("/") + "/search"
    # Without `dedupe`, a city's centre point can hide its boundary.
    query = {"q": name, "format": "json", "polygon_geojson": 1, "dedupe": 0, "limit": 20}
    error_hint = Message("Instead of searching OpenStreetMap, you can draw the area on the map or use a boundary file.")
    with _open_client(SEARCH_RETRY_POLICY, error_hint) as client:
        headers = {"Accept-Language": i18n.current_language.get()}
        results = client.fetch_url(
            url, lambda response: parse_json_response(response, list), params=query, headers=headers
        )
    polygon_results = [
        result for result in results if result.get("geojson", {}).get("type") in ("Polygon", "MultiPolygon")
    ]
    if not polygon_results:
        raise InputError(
            Message(
                'OpenStreetMap has no boundary for "{name}". Add the province to the name, or draw the area on the '
                "map.",
                name=name,
            )
        )
    best_match = max(polygon_results, key=lambda result: result.get("importance") or 0)
    return best_match["display_name"], shapely.make_valid(shape(best_match["geojson"]), method="structure")


def _split_into_tiles(area: shapely.Geometry) -> Iterator[shapely.Polygon]:
    """Yield convex polygons that together cover `area`."""
    west, south, east, north = area.bounds
    for lon in np.arange(west, east, TILE_DEGREES):
        for lat in np.arange(south, north, TILE_DEGREES):
            clipped_area = area.intersection(shapely.box(lon, lat, lon + TILE_DEGREES, lat + TILE_DEGREES))
            if clipped_area.area:
                yield clipped_area.convex_hull


def _build_overpass_query(tile: shapely.Polygon) -> str:
    """Return the Overpass query for the roads in a polygon, with their nodes."""
    corners = " ".join(f"{lat:.6f} {lon:.6f}" for lon, lat in tile.exterior.coords)
    return f'[out:json][timeout:{QUERY_TIMEOUT_SECONDS}];(way{PUBLIC_ROADS_FILTER}(poly:"{corners}");>;);out;'


def _read_elements(response: httpx.Response) -> list[dict[str, Any]]:
    """Return the nodes and ways in `response`.

    A query that exceeds its time or memory limit returns HTTP 200 with partial results and a `remark`.
    """
    payload = parse_json_with_list(response, "elements")
    if payload.get("remark"):
        raise ServiceError(
            Message(
                "{host} ran out of time or memory before it had sent all the roads. Try again later, or choose a "
                "smaller area.",
                host=response.url.host,
            )
        )
    return payload["elements"]


def fetch_roads(area: shapely.Geometry) -> pd.DataFrame:
    """Return the public roads in `area`, as `build_road_segments` does."""
    if area.area > MAX_SQUARE_DEGREES:
        raise InputError(
            Message(
                "The area is larger than the limit of about 20,000 km². Choose a smaller area, or import the roads "
                "from a file."
            )
        )
    url = os.environ.get("STREETSAFE_OVERPASS_URL", "https://overpass-api.de/api").rstrip("/") + "/interpreter"
    buffered_area = area.simplify(MARGIN_DEGREES / 10).buffer(MARGIN_DEGREES, quad_segs=2)
    elements = []
    with _open_client(
        ROADS_RETRY_POLICY, Message("Instead of using OpenStreetMap, you can import the roads from a file.")
    ) as client:
        for tile in _split_into_tiles(buffered_area):
            elements += client.fetch_url(url, _read_elements, form={"data": _build_overpass_query(tile)})
    roads = build_road_segments(elements, buffered_area)
    shapely.prepare(area)
    roads = roads[shapely.intersects(area, roads["shape"].to_numpy())]
    if roads.empty:
        raise InputError(
            Message("OpenStreetMap returned no roads for this area. Check the area, or import the roads from a file.")
        )
    return roads.reset_index(drop=True)
