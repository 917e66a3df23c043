"""Downloads images for a study's planned points from a provider. Resumable without repeating a request."""

import re
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from contextvars import copy_context
from dataclasses import dataclass, field, replace
from functools import partial
from threading import Event, Lock

import numpy as np
import pandas as pd

from streetsafe.errors import InputError, PhotoError
from streetsafe.geolocation import CaptureMetadata
from streetsafe.http_client import HttpClient, RetryPolicy, ServiceError
from streetsafe.i18n import Message, gettext_noop, join_messages, join_sentences, tr
from streetsafe.imagery.providers import baidu, mapillary, panoramax
from streetsafe.imagery.providers.remote_images import LocationFetchError, RemoteImage
from streetsafe.progress import ProgressCallback, ProgressUpdate, ignore_progress
from streetsafe.storage import imports, photos, provider_requests
from streetsafe.storage.database import Study
from streetsafe.storage.locking import StudyOperation, with_study_lock
from streetsafe.workflows.inference.analysis import analyse_study
from streetsafe.workflows.ingestion import sampling_plan
from streetsafe.workflows.ingestion.download_locations import MAX_SNAP_METRES, QueryLocationSelector, needs_roads
from streetsafe.workflows.ingestion.photo_import import store_photo_file

DOWNLOAD_THREAD_COUNT = 4
DEFAULT_REQUESTS_PER_SECOND = 3.0
MAX_QUERIES_PER_POINT = 4
"""Maximum number of locations that a run queries per planned point, including replacements."""
MAX_REQUEST_ATTEMPTS = 7
"""Retry limit: the total number of times that one request is sent to a busy provider."""
MAX_CONSECUTIVE_FAILURES = 20
"""The run aborts after this many consecutive failed locations, since the error is then not location-specific."""


class StorageNotConfirmedError(InputError):
    """The user has not confirmed permission to store the provider's images. Front ends append how to confirm."""


@dataclass(frozen=True)
class ImageryProvider:
    title: str
    fetch_image: Callable[[HttpClient, str, CaptureMetadata], RemoteImage | None]
    key_pattern: str | None = None
    """Regular expression for the usual format of the provider's API keys. None if no key is required."""
    is_paid: bool = False

    @property
    def needs_key(self) -> bool:
        return self.key_pattern is not None


PROVIDERS = {
    "baidu": ImageryProvider(gettext_noop("Baidu Panorama"), baidu.fetch_image, baidu.KEY_PATTERN, is_paid=True),
    "mapillary": ImageryProvider("Mapillary", mapillary.fetch_image, mapillary.KEY_PATTERN),
    "panoramax": ImageryProvider("Panoramax", panoramax.fetch_image),
}


@dataclass
class DownloadSummary:
    """Result of a download. Jobs serialise it to JSON, so the field names are a stored format."""

    added: int = 0
    no_photo: int = 0
    failed: int = 0
    """Number of locations whose request failed. They are not cached as misses."""
    waiting: int = 0
    stopped: Message | None = None
    """Error message that ended the run early, if any."""
    notes: list[Message] = field(default_factory=list)

    def format_headline(self) -> str:
        return tr(
            "Photos downloaded: {added:,}. Places where no photo was available: {no_photo:,}. Points that still need "
            "a photo: {waiting:,}.",
            added=self.added,
            no_photo=self.no_photo,
            waiting=self.waiting,
        )


def _describe_off_road_points(off_road_count: int) -> Message:
    return Message(
        "Points that are more than {metres} m from every road of this study, and are left without a photo: {count:,}. "
        "If there are streets there, import roads that cover the whole area.",
        metres=MAX_SNAP_METRES,
        count=off_road_count,
    )


def format_download_cost(study: Study, provider: str) -> str:
    """Return a message with the number of points that a download from `provider` can serve, and its requests."""
    off_road_count = len(QueryLocationSelector(study).off_road_ids)
    request_text = _format_request_count(provider, photos.count_empty_points(study) - off_road_count)
    return join_sentences(request_text, str(_describe_off_road_points(off_road_count)) if off_road_count else "")


def _format_request_count(provider: str, point_count: int) -> str:
    if not PROVIDERS[provider].is_paid:
        return tr(
            "Streetsafe will look for a photo at {count:,} of the planned points. This provider is free.",
            count=point_count,
        )
    max_request_count = MAX_QUERIES_PER_POINT * point_count
    return tr(
        "The number of paid requests will be {count:,}. It can rise to {most:,} if some points have no photo and must "
        "be replaced.",
        count=point_count,
        most=max_request_count,
    )


def count_cached_misses(study: Study, provider: str) -> int:
    """Return the number of locations that are skipped because `provider` had no usable image there."""
    return len(provider_requests.read_misses(study, provider))


def validate_api_key(provider: str, key: str) -> None:
    """Raise `InputError` if `key` is empty, is not printable ASCII, or matches another provider's key pattern."""
    selected_provider = PROVIDERS[provider]
    key = key.strip()
    if not selected_provider.needs_key:
        return
    if not (key.isascii() and key.isprintable() and key):
        raise InputError(
            Message(
                "Enter your key for {title}, using only English letters, digits and punctuation. Streetsafe never "
                "stores the key.",
                title=Message(selected_provider.title),
            )
        )
    for other_provider in PROVIDERS.values():
        if (
            other_provider is not selected_provider
            and other_provider.key_pattern
            and re.fullmatch(other_provider.key_pattern, key)
        ):
            raise InputError(
                Message(
                    "This looks like a key for {other}, so it was not sent to {title}. Use your key for {title}.",
                    other=Message(other_provider.title),
                    title=Message(selected_provider.title),
                )
            )


def validate_download(study: Study, provider: str, key: str, rate: float, may_store: bool) -> None:
    """Raise `InputError` if a precondition of the download fails. `rate` is in requests per second."""
    if PROVIDERS[provider].is_paid and not may_store:
        raise StorageNotConfirmedError(
            Message("Baidu's terms do not allow you to store its images without permission.")
        )
    validate_api_key(provider, key)
    if not 0.1 <= rate <= 1000:
        raise InputError(Message("The number of requests per second must be between 0.1 and 1,000."))
    if not photos.count_empty_points(study):
        raise InputError(Message("This study has no planned points without a photo. Plan some points first."))


def _store_remote_image(study: Study, photo_id: int, remote_image: RemoteImage) -> bool:
    """Store `remote_image`, and return whether it filled the planned point `photo_id`.

    Raise `LocationFetchError` if the image cannot be decoded.
    """
    try:
        pending_photo = store_photo_file(study, "", remote_image.content, photos.compute_digest(remote_image.content))
    except PhotoError as error:
        raise LocationFetchError(
            Message("The provider sent a picture that cannot be used ({problem}).", problem=error)
        ) from None
    pending_photo = replace(
        pending_photo, capture=remote_image.capture, author=remote_image.author, licence=remote_image.licence
    )
    if pending_photo.problem is None:
        return provider_requests.store_downloaded_photo(study, photo_id, pending_photo)
    # The image was paid for, so store it as a rejected photo that can be restored. The point stays empty.
    photos.add_photos(study, [replace(pending_photo, name=pending_photo.file)])
    return False


@dataclass
class _DownloadRun:
    """State of one download. Each thread queries a location and stores the response at once, so none is lost."""

    study: Study
    provider: str
    fetch_image: Callable[[CaptureMetadata], RemoteImage | None]
    summary: DownloadSummary
    should_clear_misses: bool
    """Whether the cached misses must still be cleared. This is deferred until the provider first responds."""
    failed_locations: list[tuple[float, float]] = field(default_factory=list)
    """(lat, lon) of each location whose request failed."""
    consecutive_failure_count: int = 0
    last_error_message: Message | None = None
    stop_event: Event = field(default_factory=Event)
    lock: Lock = field(default_factory=Lock)

    def get_excluded_locations(self) -> pd.DataFrame:
        """Return `lat` and `lon` of the locations that this run must not query again."""
        failed = pd.DataFrame(self.failed_locations, columns=["lat", "lon"], dtype=float)
        return (
            failed
            if self.should_clear_misses
            else pd.concat([provider_requests.read_misses(self.study, self.provider), failed])
        )

    def query_location(self, photo_id: int, lat: float, lon: float, heading: float) -> None:
        if self.stop_event.is_set():
            return
        try:
            remote_image = self.fetch_image(CaptureMetadata(lat, lon, None if np.isnan(heading) else heading))
            is_filled = remote_image is not None and _store_remote_image(self.study, photo_id, remote_image)
        except LocationFetchError as error:
            self._record_failure(lat, lon, error.message)
        except ServiceError as error:
            self.summary.stopped = self.summary.stopped or error.message
            self.stop_event.set()
        else:
            self._record_response(lat, lon, is_filled)

    def _record_failure(self, lat: float, lon: float, error_message: Message) -> None:
        with self.lock:
            self.failed_locations.append((lat, lon))
            self.summary.failed += 1
            self.consecutive_failure_count += 1
            self.last_error_message = error_message
            if self.consecutive_failure_count >= MAX_CONSECUTIVE_FAILURES:
                self.stop_event.set()

    def _record_response(self, lat: float, lon: float, is_filled: bool) -> None:
        with self.lock:
            self.consecutive_failure_count = 0
            if self.should_clear_misses:
                provider_requests.clear_misses(self.study, self.provider)
                self.should_clear_misses = False
            if is_filled:
                self.summary.added += 1
            else:
                self.summary.no_photo += 1
                provider_requests.record_miss(self.study, self.provider, lat, lon)

    def fill_points(self, progress: ProgressCallback) -> None:
        """Query until all points are filled, the locations or query budget run out, or `stop_event` is set."""
        summary = self.summary
        location_selector = QueryLocationSelector(self.study)
        off_road_count = len(location_selector.off_road_ids)
        point_count = photos.count_empty_points(self.study) - off_road_count
        with ThreadPoolExecutor(DOWNLOAD_THREAD_COUNT) as pool:
            try:
                while not self.stop_event.is_set():
                    remaining_query_count = (
                        MAX_QUERIES_PER_POINT * point_count - summary.added - summary.no_photo - summary.failed
                    )
                    points = location_selector.select_next_batch(self.get_excluded_locations()).head(
                        remaining_query_count
                    )
                    if points.empty:
                        break
                    for future in [
                        pool.submit(copy_context().run, self.query_location, *point) for point in points.itertuples()
                    ]:
                        future.result()
                        progress(ProgressUpdate(gettext_noop("Downloading photos"), summary.added, point_count))
            finally:
                self.stop_event.set()
        summary.waiting = off_road_count + point_count - summary.added
        if off_road_count:
            summary.notes.append(_describe_off_road_points(off_road_count))
        if summary.added < point_count and not (summary.stopped or summary.failed):
            note = Message(
                "The provider had no photo for some points or for the places tried in their stead. Download again to "
                "try any places that remain, or use another provider."
            )
            summary.notes.append(note)


def _fetch_missing_roads(study: Study, progress: ProgressCallback) -> list[Message]:
    """Fetch roads if points were planned without any. Return a warning note if the request fails."""
    try:
        if needs_roads(study):
            sampling_plan.import_osm_roads(study, progress)
    except InputError as error:
        return [
            join_messages(
                Message("The points were not moved onto roads, so they stay where they were planned."), error.message
            )
        ]
    return []


@with_study_lock(StudyOperation.DOWNLOAD)
def download_photos(
    study: Study,
    provider: str,
    key: str,
    rate: float = DEFAULT_REQUESTS_PER_SECOND,
    progress: ProgressCallback = ignore_progress,
    *,
    may_store: bool = False,
    retry_misses: bool = False,
) -> DownloadSummary:
    """Download a photo for each empty planned point, run inference, and return the counts.

    A point with no imagery is replaced. `rate` is in requests per second. `may_store` is the user's confirmation that a
    paid provider permits storing its images. With `retry_misses`, cached misses are queried again.
    """
    validate_download(study, provider, key, rate, may_store)
    summary = DownloadSummary(notes=_fetch_missing_roads(study, progress))
    recording = imports.record_import(study, "download", PROVIDERS[provider].title)
    with (
        closing(HttpClient(rate, RetryPolicy(MAX_REQUEST_ATTEMPTS, backoff_seconds=1 / rate))) as client,
        recording as importing,
    ):
        run = _DownloadRun(
            importing, provider, partial(PROVIDERS[provider].fetch_image, client, key.strip()), summary, retry_misses
        )
        run.fill_points(progress)
    if summary.failed:
        note = Message(
            "Places that gave an error: {count:,}. They are not recorded as having no photo.", count=summary.failed
        )
        summary.notes.append(join_messages(note, run.last_error_message))
    if summary.waiting:
        summary.stopped = summary.stopped or run.last_error_message
    summary.notes += analyse_study(study, progress).notes
    return summary
