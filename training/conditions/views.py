"""Photo crops used in distillation, and camera augmentation of the student's input."""

import io
import zlib
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image, ImageEnhance, ImageOps

from streetsafe.imagery.decoding import read_photo

DECODE_SIDE = 288
"""The size at which the product decodes a photo for the bundled segmenter."""
RelativeBox = tuple[float, float, float, float]
"""Left, top, right and bottom, as fractions of the photo's size."""
FULL_IMAGE_BOX: RelativeBox = (0.0, 0.0, 1.0, 1.0)


class ViewSource(NamedTuple):
    directory: str
    stride: int
    """Every `stride`-th photo is used."""
    crop_count: int


SOURCES = (
    ViewSource("plain/pulse", 1, 0),
    ViewSource("plain/hangzhou", 1, 3),
    ViewSource("seg/idd/images", 1, 1),
    ViewSource("seg/ade/images", 1, 2),
    ViewSource("plain/ride", 4, 1),
    ViewSource("plain/mapillary", 3, 0),
    ViewSource("seg/kitti/images", 2, 1),
    ViewSource("plain/indoors", 6, 0),
)
"""Chinese and Indian street photos are scarce, so those sources also contribute crops."""


class PhotoCrop(NamedTuple):
    photo: str
    """The path relative to the photo directory."""
    crop_index: int = 0
    """0 is the whole photo."""

    @property
    def key(self) -> str:
        return f"{self.photo}#{self.crop_index}"

    def compute_box(self, aspect: float) -> RelativeBox:
        """Return a deterministic pseudo-random crop box of about 4:3 that never contains only sky."""
        if not self.crop_index:
            return FULL_IMAGE_BOX
        rng = np.random.default_rng(zlib.crc32(self.key.encode()))
        height = rng.uniform(0.55, 0.85)
        width = min(1.0, height * rng.uniform(1.0, 1.5) / aspect)
        left = rng.uniform(0, 1 - width)
        top = rng.uniform(0.3, 1) * (1 - height)
        return left, top, left + width, top + height

    def read_image(self, photo_directory: Path, decode_side: int = DECODE_SIDE) -> Image.Image:
        """Return the crop. A panorama is not split into views, because its labels describe the whole image."""
        path = photo_directory / self.photo
        views = read_photo(path, decode_side).views
        image = views[0] if len(views) == 1 else Image.open(path).convert("RGB")
        return _crop_image(image, self.compute_box(image.width / image.height))


def _crop_image(image: Image.Image, box: RelativeBox) -> Image.Image:
    return image.crop(tuple(np.multiply(box, image.size * 2)))


def list_photo_names(photo_directory: Path, directory: str) -> list[str]:
    return sorted(
        f"{directory}/{path.name}"
        for path in (photo_directory / directory).iterdir()
        if path.suffix in (".jpg", ".png")
    )


def list_all_views(photo_directory: Path) -> list[PhotoCrop]:
    return [
        PhotoCrop(photo, crop_index)
        for source in SOURCES
        for photo in list_photo_names(photo_directory, source.directory)[:: source.stride]
        for crop_index in range(1 + source.crop_count)
    ]


def apply_camera_augmentation(image: Image.Image, key: str) -> Image.Image:
    """Return `image` mirrored, with a random crop, colour jitter, downscale and JPEG quality seeded by `key`."""
    rng = np.random.default_rng([zlib.crc32(key.encode()), 1])
    left, top, right, bottom = rng.uniform(0, 0.05, 4)
    image = ImageOps.mirror(_crop_image(image, (left, top, 1 - right, 1 - bottom)))
    for enhancer in (ImageEnhance.Brightness, ImageEnhance.Contrast, ImageEnhance.Color):
        image = enhancer(image).enhance(rng.uniform(0.85, 1.15))
    if rng.random() < 0.5:
        image = ImageOps.scale(image, min(1.0, rng.uniform(112, 240) / min(image.size)))
    buffer = io.BytesIO()
    image.save(buffer, "JPEG", quality=int(rng.integers(40, 95)))
    return Image.open(buffer).convert("RGB")
