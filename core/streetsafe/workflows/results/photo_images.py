"""Loading of study photos as display images, thumbnails, and blurred, cached copies for sharing."""

import io
from contextlib import suppress

import numpy as np
from PIL import Image

from streetsafe.errors import PhotoError
from streetsafe.imagery.decoding import DISPLAY_SIDE_PIXELS, concatenate_images, encode_thumbnail, read_photo
from streetsafe.inference.pipeline import load_pipeline
from streetsafe.plotting.overlays import render_mask_overlay
from streetsafe.plotting.street_crop import compute_street_zoom, crop_to_street
from streetsafe.storage import feature_store, photos
from streetsafe.storage.database import Study
from streetsafe.vision import blurring
from streetsafe.vision.blurring import MIN_BLUR_SIDE_PIXELS

THUMBNAIL_SIDE_PIXELS = 200


def load_views(study: Study, photo_id: int, file: object, short_side: int = DISPLAY_SIDE_PIXELS) -> list[Image.Image]:
    """Return a photo's views with the corrections used for inference: several for a panorama, none if unreadable."""
    if not isinstance(file, str):
        return []
    try:
        return read_photo(
            photos.get_photo_path(study, file), short_side, feature_store.read_quality_record(study, photo_id)
        ).views
    except PhotoError:
        return []


def load_display_image(
    study: Study, photo_id: int, file: object, short_side: int = DISPLAY_SIDE_PIXELS
) -> Image.Image | None:
    """Return a photo's views concatenated horizontally, or None if `file` cannot be read."""
    views = load_views(study, photo_id, file, short_side)
    return concatenate_images(views) if views else None


def _downscale_image(image: Image.Image, short_side: int) -> Image.Image:
    """Return `image` with at most `short_side` pixels on its short side."""
    scale = min(1, short_side / min(image.size))
    return image.resize((round(image.width * scale), round(image.height * scale)), Image.Resampling.HAMMING)


def _decode_image(content: bytes) -> Image.Image:
    return Image.open(io.BytesIO(content)).convert("RGB")


def _load_or_create_blurred_image(
    study: Study, photo_id: int, file: str, short_side: int, first_view: bool
) -> Image.Image:
    """Return the cached blurred image, regenerating it if it is missing or corrupt."""
    quality_record = feature_store.read_quality_record(study, photo_id)
    cache_key = photos.compute_digest(repr([blurring.BLUR_VERSION, short_side, first_view, quality_record]).encode())[
        :12
    ]
    with suppress(OSError):
        return _decode_image(photos.get_blurred_path(study, file, cache_key).read_bytes())
    views = [
        _downscale_image(view, short_side)
        for view in read_photo(photos.get_photo_path(study, file), short_side, quality_record).views
    ]
    # If inference skipped the quality checks, the stored mask may have different corrections from these views.
    stored_mask = feature_store.read_mask(study, photo_id) if quality_record and quality_record.checked else None
    if stored_mask is None:
        masks = [load_pipeline().segmenter.segment_view(view)[0] for view in views]
    else:
        masks = np.array_split(stored_mask, len(views), axis=1)
    blurred_views = blurring.anonymise_views(views, masks)
    buffer = io.BytesIO()
    concatenate_images(blurred_views[:1] if first_view else blurred_views).save(buffer, "JPEG", quality=92)
    photos.store_blurred_image(study, file, cache_key, buffer.getvalue())
    return _decode_image(buffer.getvalue())


def load_blurred_image(
    study: Study, photo_id: int, file: object, short_side: int = DISPLAY_SIDE_PIXELS, *, first_view: bool = False
) -> Image.Image | None:
    """Like `load_display_image`, but with faces and number plates blurred and metadata removed.

    Every image shown to anyone but the planner must come from this function. The result has at most `short_side` pixels
    on its short side. With `first_view`, only the first view of a panorama is returned. Thread-safe; results are cached
    in the study.
    """
    if not isinstance(file, str):
        return None
    try:
        return _downscale_image(
            _load_or_create_blurred_image(study, photo_id, file, max(short_side, MIN_BLUR_SIDE_PIXELS), first_view),
            short_side,
        )
    except PhotoError:
        return None


def create_thumbnail(study: Study, photo_id: int, file: object) -> bytes | None:
    """Return a JPEG thumbnail of a photo's first view, or of its segmentation mask if the file is unavailable."""
    views = load_views(study, photo_id, file, THUMBNAIL_SIDE_PIXELS)
    if not views:
        mask = feature_store.read_mask(study, photo_id)
        return None if mask is None else encode_thumbnail(render_mask_overlay(mask), 2 * THUMBNAIL_SIDE_PIXELS)
    return encode_thumbnail(views[0], 2 * THUMBNAIL_SIDE_PIXELS)


def create_street_thumbnail(study: Study, photo_id: int, file: object) -> bytes | None:
    """Like `create_thumbnail`, but a photo that shows mostly sky is cropped to the street."""
    mask = feature_store.read_mask(study, photo_id)
    zoom = 1.0 if mask is None else compute_street_zoom(mask)
    views = load_views(study, photo_id, file, round(zoom * THUMBNAIL_SIDE_PIXELS))
    if not views:
        return create_thumbnail(study, photo_id, file)
    return encode_thumbnail(crop_to_street(views[0], zoom), 2 * THUMBNAIL_SIDE_PIXELS)
