"""Detection of equirectangular panoramas (GPano tags, seam continuity) and projection to perspective views."""

import io
import math
import re
from dataclasses import dataclass

import numpy as np
from PIL import Image

VIEW_HEADINGS = (0, 90, 180, -90)
FIELD_OF_VIEW = (90, 73.74)
"""Horizontal and vertical field of view in degrees, for a 4:3 view."""
MIN_VERTICAL_DEGREES = 22
"""Minimum coverage both above and below the horizon."""
MIN_ASPECT_RATIO = 1.7
MIN_SEAM_CONTINUITY = 0.13
_GPANO_XMP = (
    b'<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">'
    b'<rdf:Description xmlns:GPano="http://ns.google.com/photos/1.0/panorama/" GPano:ProjectionType="equirectangular"/>'
    b"</rdf:RDF></x:xmpmeta>"
)


@dataclass(frozen=True)
class PanoramaCoverage:
    """The angular extent of a panorama, in degrees."""

    horizontal_degrees: float = 360
    degrees_above: float = 90
    degrees_below: float = 90
    """`degrees_above` and `degrees_below` are relative to the horizon."""

    @property
    def is_projectable(self) -> bool:
        return (
            self.horizontal_degrees >= FIELD_OF_VIEW[0]
            and min(self.degrees_above, self.degrees_below) >= MIN_VERTICAL_DEGREES
        )


def _read_gpano_value(xmp: bytes, name: str) -> float | None:
    """Return the numeric GPano property `name` from `xmp`, where it is an attribute or an element."""
    match = re.search(rb"GPano:" + name.encode() + rb"""\s*(?:=\s*["']|>)\s*(-?\d+)""", xmp)
    return float(match[1]) if match else None


def read_gpano_coverage(image: Image.Image) -> PanoramaCoverage | None:
    """Return the coverage in the GPano tags of `image`, or None if they do not describe a panorama."""
    xmp = image.info.get("xmp") or b""
    if b"equirectangular" not in xmp:
        return None
    aspect_ratio = image.width / image.height
    full_width, width, height = (
        _read_gpano_value(xmp, f"{name}Pixels")
        for name in ("FullPanoWidth", "CroppedAreaImageWidth", "CroppedAreaImageHeight")
    )
    top = _read_gpano_value(xmp, "CroppedAreaTopPixels")
    # An editor may crop a panorama without updating the tags, which then do not match its aspect ratio.
    if not (full_width and width and height) or top is None or abs(aspect_ratio * height / width - 1) > 0.05:
        return PanoramaCoverage() if abs(aspect_ratio - 2) < 0.1 else None
    degrees_per_pixel = 360 / full_width
    degrees_above = ((_read_gpano_value(xmp, "FullPanoHeightPixels") or full_width / 2) / 2 - top) * degrees_per_pixel
    coverage = PanoramaCoverage(
        min(360, width * degrees_per_pixel), min(90, degrees_above), min(90, height * degrees_per_pixel - degrees_above)
    )
    return coverage if coverage.horizontal_degrees >= FIELD_OF_VIEW[0] else None


def has_continuous_seam(image: Image.Image) -> bool:
    """Return whether the right edge of `image` is continuous with its left edge.

    The aspect ratio is not sufficient: Baidu's perspective views are also 2:1.
    """
    if image.width < MIN_ASPECT_RATIO * image.height:
        return False
    strip_width = max(4, image.width // 128)
    boxes = (0, 0, strip_width, image.height), (image.width - strip_width, 0, image.width, image.height)
    left, right = (np.asarray(image.crop(box).resize((4, 128), Image.Resampling.BOX), float) for box in boxes)
    # The square root prevents one strong edge, such as the horizon, from dominating.
    gradients = np.diff([left[:, 0], right[:, -1]], axis=1).reshape(2, -1)
    left_gradients, right_gradients = np.sign(gradients) * np.sqrt(np.abs(gradients))
    edge_similarity = (
        2
        * (left_gradients @ right_gradients)
        / (left_gradients @ left_gradients + right_gradients @ right_gradients + 1)
    )
    local_difference = (np.abs(left[:, 0] - left[:, -1]).mean() + np.abs(right[:, 0] - right[:, -1]).mean()) / 2
    seam_difference = np.abs(left[:, 0] - right[:, -1]).mean() / (local_difference + 0.5)
    return bool(edge_similarity - 0.15 * seam_difference > MIN_SEAM_CONTINUITY)


def estimate_coverage(image: Image.Image) -> PanoramaCoverage:
    """Estimate the coverage of a 360° `image` from its aspect ratio, assuming a centred horizon."""
    aspect_ratio = image.width / image.height
    return PanoramaCoverage() if aspect_ratio < 2.1 else PanoramaCoverage(360, 180 / aspect_ratio, 180 / aspect_ratio)


def _pad_to_full_sphere(panorama: Image.Image, coverage: PanoramaCoverage) -> Image.Image:
    if coverage == PanoramaCoverage():
        return panorama
    pixels_per_degree = panorama.width / coverage.horizontal_degrees
    sphere = Image.new("RGB", (round(360 * pixels_per_degree), round(180 * pixels_per_degree)))
    sphere.paste(
        panorama, ((sphere.width - panorama.width) // 2, round((90 - coverage.degrees_above) * pixels_per_degree))
    )
    return sphere


def project_views(panorama: Image.Image, coverage: PanoramaCoverage) -> list[Image.Image]:
    """Return a perspective view for each of `VIEW_HEADINGS`, or as many adjacent views as a partial `coverage` fits."""
    from py360convert import e2p

    sphere = _pad_to_full_sphere(panorama, coverage)
    horizontal_fov, vertical_fov = FIELD_OF_VIEW
    view_count = int((coverage.horizontal_degrees + 1) // horizontal_fov)
    headings = (
        VIEW_HEADINGS
        if view_count == len(VIEW_HEADINGS)
        else horizontal_fov * (np.arange(view_count) - (view_count - 1) / 2)
    )
    width = sphere.width // 4
    height = width * 3 // 4
    max_pitch = min(coverage.degrees_above, coverage.degrees_below) - 0.5
    if 2 * max_pitch < vertical_fov:
        vertical_fov = 2 * max_pitch
        height = round(width * math.tan(math.radians(max_pitch)))
    pixels = np.asarray(sphere)
    return [
        Image.fromarray(e2p(pixels, (horizontal_fov, vertical_fov), heading, 0, (height, width)))
        for heading in headings
    ]


def add_gpano_tag(content: bytes) -> bytes:
    """Return `content` re-encoded with the GPano tag, which providers strip from their thumbnails."""
    buffer = io.BytesIO()
    try:
        Image.open(io.BytesIO(content), formats=["JPEG", "WEBP"]).save(buffer, "JPEG", quality=92, xmp=_GPANO_XMP)
    except OSError:
        return content  # The decoder reports the corruption later.
    return buffer.getvalue()
