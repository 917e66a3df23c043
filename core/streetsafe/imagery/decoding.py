"""Image decoding into upright 8-bit RGB views, with size limits, and JPEG thumbnail encoding."""

import io
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image, UnidentifiedImageError
from PIL.ExifTags import Base
from PIL.Image import Transpose
from pillow_heif import register_heif_opener

from streetsafe.errors import PhotoError
from streetsafe.geolocation import CaptureMetadata
from streetsafe.imagery import corrections, exif, jpeg_repair, panoramas
from streetsafe.photo_features import QualityRecord
from streetsafe.rejection_reasons import RejectionReason

MAX_PIXELS = 250_000_000
"""Phone cameras reach 200 megapixels."""
MAX_FILE_BYTES = 300 * 2**20
MIN_SIDE_PIXELS = 64
MAX_ASPECT_RATIO = 12
FORMATS = ("JPEG", "PNG", "WEBP", "TIFF", "HEIF")
_TRANSPOSE_BY_ORIENTATION = {
    2: Transpose.FLIP_LEFT_RIGHT, 3: Transpose.ROTATE_180, 4: Transpose.FLIP_TOP_BOTTOM, 5: Transpose.TRANSPOSE,
    6: Transpose.ROTATE_270, 7: Transpose.TRANSVERSE, 8: Transpose.ROTATE_90,
}  # fmt: skip

register_heif_opener(thumbnails=False)
Image.MAX_IMAGE_PIXELS = None  # `_validate_dimensions` enforces `MAX_PIXELS`, with a user-facing message.


@dataclass(frozen=True)
class DecodedPhoto(corrections.CorrectedImage):
    capture: CaptureMetadata

    def concatenate_views(self) -> Image.Image:
        """Return `views` concatenated horizontally."""
        return concatenate_images(self.views)


def concatenate_images(views: list[Image.Image]) -> Image.Image:
    """Concatenate `views` of equal height horizontally, discarding their metadata."""
    return Image.fromarray(np.hstack([np.asarray(view) for view in views]))


def read_photo_bytes(source: Path | bytes) -> bytes:
    """Return a photo file's content, or raise `PhotoError`."""
    try:
        size = len(source) if isinstance(source, bytes) else source.stat().st_size
        if size > MAX_FILE_BYTES:
            raise PhotoError(RejectionReason.FILE_TOO_LARGE)
        if not size:
            raise PhotoError(RejectionReason.EMPTY)
        return source if isinstance(source, bytes) else source.read_bytes()
    except OSError as error:
        raise PhotoError(RejectionReason.UNREADABLE) from error


def _validate_dimensions(width: int, height: int) -> None:
    if width * height > MAX_PIXELS:
        raise PhotoError(RejectionReason.IMAGE_TOO_LARGE)
    if min(width, height) < MIN_SIDE_PIXELS or max(width, height) > MAX_ASPECT_RATIO * min(width, height):
        raise PhotoError(RejectionReason.TOO_SMALL)


def _decode_image(image: Image.Image, short_side: int) -> Image.Image:
    image.draft("RGB", (short_side, short_side))
    image.load()
    # ImageOps.exif_transpose also rewrites the EXIF, which fails on the mistyped tags that some cameras write.
    transpose_method = _TRANSPOSE_BY_ORIENTATION.get(image.getexif().get(Base.Orientation, 1))
    if transpose_method is not None:
        image = image.transpose(transpose_method)
    if image.mode.startswith("I"):
        image = Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
    return image.convert("RGB").reduce(max(1, min(image.size) // short_side))


def _decode_with_jpeg_repair(image: Image.Image, content: bytes, short_side: int) -> Image.Image:
    try:
        return _decode_image(image, short_side)
    except OSError:
        if image.format not in ("JPEG", "MPO"):
            raise
        return _decode_image(
            Image.open(io.BytesIO(jpeg_repair.append_eoi_marker(content)), formats=["JPEG"]), short_side
        )


class _DecodedImage(NamedTuple):
    image: Image.Image
    capture: CaptureMetadata
    gpano_coverage: panoramas.PanoramaCoverage | None


def _decode_content(content: bytes, short_side: int, *, is_panorama: bool) -> _DecodedImage:
    try:
        with Image.open(io.BytesIO(content), formats=FORMATS) as image:
            _validate_dimensions(*image.size)
            capture = exif.read_capture(image.getexif(), image.info.get("xmp") or b"")
            gpano_coverage = panoramas.read_gpano_coverage(image)
            decoded_image = _decode_with_jpeg_repair(
                image, content, 3 * short_side if gpano_coverage or is_panorama else short_side
            )
            return _DecodedImage(decoded_image, capture, gpano_coverage)
    except PhotoError:
        raise
    except UnidentifiedImageError as error:
        raise PhotoError(RejectionReason.NOT_AN_IMAGE) from error
    except MemoryError:
        raise  # Not a defect of the file, so the photo must not be rejected.
    except Exception as error:  # Decoders raise many exception types, and one file must not abort a batch.
        raise PhotoError(RejectionReason.DAMAGED) from error


def read_photo(source: Path | bytes, short_side: int, quality_record: QualityRecord | None = None) -> DecodedPhoto:
    """Decode and correct `source`, downscaled while each view keeps `short_side` pixels on its short side.

    If `quality_record` is None, only the corrections that need no neural network are applied.
    """
    content = read_photo_bytes(source)
    image, capture, gpano_coverage = _decode_content(
        content, short_side, is_panorama=bool(quality_record and quality_record.panorama)
    )
    if quality_record is None:
        quality_record = QualityRecord() if gpano_coverage else corrections.check_geometry(image)
        if quality_record.panorama:
            image = _decode_content(content, short_side, is_panorama=True).image
    return DecodedPhoto(**vars(corrections.apply_corrections(image, quality_record, gpano_coverage)), capture=capture)


def encode_thumbnail(image: Image.Image, longest_side: int = 1024) -> bytes:
    """Return `image` as a JPEG of at most `longest_side` pixels, without EXIF."""
    thumbnail = Image.fromarray(np.asarray(image))
    buffer = io.BytesIO()
    thumbnail.thumbnail((longest_side, longest_side))
    thumbnail.save(buffer, "JPEG", quality=85)
    return buffer.getvalue()


DISPLAY_SIDE_PIXELS = 480
