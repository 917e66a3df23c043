"""Diagnostics of external services. Each runs the production client code at a location with expected coverage."""

import hashlib
import os
from collections.abc import Sequence
from contextlib import closing
from functools import partial
from typing import TYPE_CHECKING

from streetsafe.errors import InputError
from streetsafe.i18n import Message, gettext_noop, tr
from streetsafe.settings import API_KEY_ENV_VAR
from streetsafe.workflows.diagnostics.checks import DiagnosticCheck

if TYPE_CHECKING:
    import httpx

TEST_LOCATIONS = {
    "baidu": (30.6575, 104.0636),  # Tianfu Square, Chengdu
    "mapillary": (48.8532, 2.3691),  # Place de la Bastille, Paris
    "panoramax": (48.8532, 2.3691),
}
"""(lat, lon) at which each imagery provider is queried."""
TEST_CITY = "都江堰市"
TEST_BOUNDING_BOX = (103.61, 30.98, 103.63, 31.0)
"""Central Dujiangyan, as (west, south, east, north)."""
PAID_NOTICE = gettext_noop("Streetsafe now sends one paid request to Baidu. The picture is not stored.")


def _check_imagery_provider(name: str, key: str) -> str:
    from streetsafe.geolocation import CaptureMetadata
    from streetsafe.http_client import HttpClient, RetryPolicy
    from streetsafe.imagery.decoding import read_photo
    from streetsafe.workflows.ingestion.downloads import DEFAULT_REQUESTS_PER_SECOND, PROVIDERS, validate_api_key

    if PROVIDERS[name].needs_key and not key:
        raise InputError(Message("Put your key in the environment variable {variable}.", variable=API_KEY_ENV_VAR))
    validate_api_key(name, key)
    with closing(HttpClient(DEFAULT_REQUESTS_PER_SECOND, RetryPolicy(max_attempts=1))) as client:
        remote_image = PROVIDERS[name].fetch_image(client, key, CaptureMetadata(*TEST_LOCATIONS[name]))
    if remote_image is None:
        return tr("It accepted the request, but has no photo at the test place.")
    read_photo(remote_image.content, 64)
    return tr("It sent a photo.")


def _raise_payment_not_confirmed() -> str:
    raise InputError(Message("Not checked, because the check costs one paid request. Add --may-pay to allow it."))


def _check_nominatim() -> str:
    from streetsafe.spatial import osm

    name, _ = osm.fetch_boundary(TEST_CITY)
    return tr("It sent the boundary of {name}.", name=name)


def _check_overpass() -> str:
    import shapely

    from streetsafe.spatial import osm

    roads = osm.fetch_roads(shapely.box(*TEST_BOUNDING_BOX))
    return tr("Road segments that it sent for the centre of Dujiangyan: {count:,}.", count=len(roads))


def _check_basemap() -> str:
    from streetsafe.http_client import HttpClient, RetryPolicy, create_invalid_response_error, require_success
    from streetsafe.plotting import basemaps

    def validate_response(response: httpx.Response) -> None:
        require_success(response)
        if not response.content.startswith((b"\xff\xd8", b"\x89PNG", b"RIFF")):
            raise create_invalid_response_error(response)

    layers = basemaps.load_basemap().get_tile_providers()
    if not layers:
        return tr("No basemap is chosen, so there is nothing to check.")
    # This tile covers Sichuan. A custom URL template still has its placeholders after `build_url`.
    url = layers[0].build_url(fill_subdomain=False).format_map({"z": 4, "x": 12, "y": 6, "-y": 9, "s": "a"})
    with closing(HttpClient(1, RetryPolicy(max_attempts=1))) as client:
        client.fetch_url(url, validate_response)
    return tr("It sent a map tile.")


def _check_huggingface() -> str:
    from streetsafe.http_client import HttpClient, RetryPolicy, create_invalid_response_error, require_success
    from streetsafe.vision.network_download import DINO_FILES, build_file_url, get_default_endpoint

    name = "config.json"

    def validate_response(response: httpx.Response) -> str:
        require_success(response)
        if hashlib.sha256(response.content).hexdigest() != DINO_FILES[name].sha256:
            raise create_invalid_response_error(response)
        return tr("It sent the first file of the detailed model.")

    with closing(HttpClient(1, RetryPolicy(max_attempts=1))) as client:
        return client.fetch_url(build_file_url(get_default_endpoint(), name), validate_response)


_KEYLESS_PROBES = {
    "nominatim": _check_nominatim,
    "overpass": _check_overpass,
    "basemap": _check_basemap,
    "huggingface": _check_huggingface,
}


def _build_service_check(name: str, may_pay: bool) -> DiagnosticCheck:
    if name in _KEYLESS_PROBES:
        return DiagnosticCheck(name, _KEYLESS_PROBES[name])
    key = os.environ.get(API_KEY_ENV_VAR, "").strip()
    if name != "baidu" or not key:
        return DiagnosticCheck(name, partial(_check_imagery_provider, name, key))
    return (
        DiagnosticCheck(name, partial(_check_imagery_provider, name, key), tr(PAID_NOTICE))
        if may_pay
        else DiagnosticCheck(name, _raise_payment_not_confirmed)
    )


def build_service_checks(names: Sequence[str], *, may_pay: bool = False) -> list[DiagnosticCheck]:
    """Return one check per service in `names`. `may_pay` permits the single paid request to Baidu."""
    if {"baidu", "mapillary"} <= set(names):
        raise InputError(
            Message(
                "{variable} holds only one key, so check baidu and mapillary one at a time.", variable=API_KEY_ENV_VAR
            )
        )
    return [_build_service_check(name, may_pay) for name in dict.fromkeys(names)]
