"""Anonymised photos for reports and shared maps: blurred, without file name or metadata, with attribution."""

import io
from collections.abc import Iterator
from typing import NamedTuple

import pandas as pd
from PIL import Image

from streetsafe.errors import PhotoError
from streetsafe.i18n import tr
from streetsafe.learning.verdicts import round_score
from streetsafe.parallel import map_parallel
from streetsafe.plotting.overlays import render_mask_overlay
from streetsafe.reports.report_data import ReportData

MAX_CREDIT_LENGTH = 120


class AnonymisedPhoto(NamedTuple):
    id: int
    image: Image.Image
    is_mask: bool
    """Whether `image` is the rendered segmentation mask, because the study lacks the photo's file."""


def iter_anonymised_photos(report_data: ReportData, photo_ids: list[int], short_side: int) -> Iterator[AnonymisedPhoto]:
    """Yield the photos in order, at most `short_side` pixels on the short side. Skip any with no file and no mask."""
    loaders = report_data.loaders

    def load_photo(row: tuple[int, object]) -> AnonymisedPhoto | None:
        photo, file = row
        image = loaders.load_blurred_image(photo, file, short_side)
        if image is not None:
            return AnonymisedPhoto(photo, image, is_mask=False)
        mask = loaders.read_mask(photo)
        return None if mask is None else AnonymisedPhoto(photo, render_mask_overlay(mask), is_mask=True)

    for photo in map_parallel(
        load_photo, zip(photo_ids, report_data.results.photos.loc[photo_ids, "file"], strict=True)
    ):
        if photo is not None and not isinstance(photo, PhotoError):
            yield photo


def compress_image(image: Image.Image, image_format: str, quality: int) -> bytes:
    """Encode `image` in `image_format`, "JPEG" or "WEBP"."""
    buffer = io.BytesIO()
    # WebP's default method takes over twice as long and saves only 5% of the bytes.
    image.save(buffer, image_format, quality=quality, method=2)
    return buffer.getvalue()


def format_credits(photos: pd.DataFrame) -> pd.Series:
    """Return "author, licence" for each photo, or an empty string if it has neither."""
    return (photos["author"].fillna("") + ", " + photos["licence"].fillna("")).str.strip(", ").str[:MAX_CREDIT_LENGTH]


def format_caption(report_data: ReportData, photo: AnonymisedPhoto) -> str:
    """Return a caption with the photo's score, capture date and credit."""
    row = report_data.results.photos.loc[[photo.id], ["score", "taken", "author", "licence"]]
    quality_record = report_data.results.quality_records.get(photo.id)
    parts = [
        tr("Views from a panorama") if quality_record and quality_record.panorama else "",
        tr("Sketch of a photo") if photo.is_mask else "",
        tr("Photo score {score:.2f}", score=round_score(row["score"].iloc[0])),
        row["taken"].fillna("").iloc[0][:10],
        format_credits(row).iloc[0],
    ]
    return " · ".join(filter(None, parts))
