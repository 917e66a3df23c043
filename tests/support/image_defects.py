"""Fixture frames with synthetic defects: darkness, a dashboard or a panoramic projection."""

import io

import numpy as np
from PIL import Image, ImageOps

from tests.support.frames import FRAME_PATHS


def encode_jpeg(image, **options):
    buffer = io.BytesIO()
    image.save(buffer, "JPEG", quality=92, **options)
    return buffer.getvalue()


def load_street_image(index=4):
    return Image.open(FRAME_PATHS[index]).convert("RGB")


def darken_image(image):
    return image.point(lambda level: level // 5)


def add_dashboard(image, height_fraction=0.25):
    """Return `image` extended at the bottom by a dark dashboard that covers `height_fraction` of the result."""
    extended_image = Image.new("RGB", (image.width, round(image.height / (1 - height_fraction))), (42, 40, 44))
    extended_image.paste(image)
    return extended_image


def create_panorama():
    """Return a 2:1 image that wraps around horizontally: a street photo concatenated with its mirror image."""
    half = load_street_image().resize((512, 512))
    return Image.fromarray(np.roll(np.hstack([half, ImageOps.mirror(half)]), 200, axis=1))
