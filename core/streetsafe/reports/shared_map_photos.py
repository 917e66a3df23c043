"""Photo selection and WebP compression for the shared map, within a byte budget."""

import math
from collections.abc import Iterator

import pandas as pd
from PIL import Image

from streetsafe import settings
from streetsafe.imagery.decoding import DISPLAY_SIDE_PIXELS
from streetsafe.reports.anonymised_photos import AnonymisedPhoto, compress_image, iter_anonymised_photos
from streetsafe.reports.report_data import ReportData
from streetsafe.vision.blurring import MIN_BLUR_SIDE_PIXELS

DEFAULT_PHOTO_COUNT = 200
"""The default for a study with more photos than fit in the file. Blurring dominates the run time."""
WEBP_QUALITY = 60
BYTES_PER_PIXEL = 0.08
"""The typical size of a street photo at `WEBP_QUALITY`."""
PHOTOS_PER_ROUND = 3


def get_default_photo_count(photo_count: int) -> int:
    """Return `photo_count` if all photos fit in the file, and otherwise `DEFAULT_PHOTO_COUNT`."""
    return photo_count if photo_count <= settings.MAX_SHARED_PHOTOS else DEFAULT_PHOTO_COUNT


def select_shared_photos(report_data: ReportData, count: int | None) -> list[int]:
    """Return the ids of at most `count` photos, by default `get_default_photo_count`.

    Selection is round-robin over stretches, least safe first, with `PHOTOS_PER_ROUND` photos each. Within a stretch,
    the highest-confidence photo of each problem comes first, followed by the lowest scores.
    """
    photos = report_data.results.reliable_photos
    if count is None:
        count = get_default_photo_count(len(photos))
    evidence_ids = [problem_photo_ids[0] for problem_photo_ids in report_data.problems["photos"] if problem_photo_ids]
    stretch = report_data.stretches.unit_by_photo.reindex(photos.index)
    table = pd.DataFrame(
        {
            "rank": stretch.map(report_data.stretches.table["rank"]).astype(float).fillna(math.inf),
            "is_spare": ~photos.index.isin(evidence_ids),
            "score": photos["score"],
        }
    ).sort_values(["is_spare", "score"])
    table["round"] = table.groupby("rank").cumcount() // PHOTOS_PER_ROUND
    return table.sort_values(["round", "rank"]).index[:count].tolist()


def _compress_to_size(image: Image.Image, target_bytes: int, max_bytes: int) -> bytes:
    """Encode `image` as WebP of about `target_bytes` and at most `max_bytes`, downscaling it if necessary."""
    scale = min(1, math.sqrt(target_bytes / BYTES_PER_PIXEL / (image.width * image.height)))
    while True:
        size = (math.ceil(image.width * scale), math.ceil(image.height * scale))
        content = compress_image(image.resize(size), "WEBP", WEBP_QUALITY)
        if len(content) <= max_bytes:
            return content
        scale *= 0.95 * math.sqrt(target_bytes / len(content))


def iter_compressed_photos(
    report_data: ReportData, ids: list[int], available_bytes: int
) -> Iterator[tuple[AnonymisedPhoto, bytes]]:
    """Yield each photo with its WebP encoding. The total size is at most `available_bytes`."""
    # Blur at the smaller size if the image would be downscaled anyway, which is faster.
    fits_full_size = available_bytes >= len(ids) * BYTES_PER_PIXEL * DISPLAY_SIDE_PIXELS**2 * 4 / 3
    for completed_count, photo in enumerate(
        iter_anonymised_photos(report_data, ids, DISPLAY_SIDE_PIXELS if fits_full_size else MIN_BLUR_SIDE_PIXELS)
    ):
        target_bytes = available_bytes // (len(ids) - completed_count)
        # Re-encoding is slow, so a photo may slightly exceed its target at the expense of later photos.
        slack_bytes = min(target_bytes // 2, (available_bytes - target_bytes) // 100)
        content = _compress_to_size(photo.image, target_bytes, target_bytes + slack_bytes)
        available_bytes -= len(content)
        yield photo, content
