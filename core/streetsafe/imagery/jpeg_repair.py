"""Repair of complete JPEGs that lack the EOI marker, as some phones write, and detection of truncated ones."""

import io
import re

from PIL import Image

_SOI_MARKER = b"\xff\xd8"
_EOI_MARKER = b"\xff\xd9"
_MARKER_PATTERN = re.compile(rb"\xff[^\x00\xff\xd0-\xd7]")
_SOS_MARKER = b"\xff\xda"
_INTER_SCAN_MARKERS = (_SOS_MARKER, b"\xff\xc4", b"\xff\xdb", b"\xff\xdd")
_PADDING_PROBES = (b"", b"\x55" * 64, b"\xaa" * 64)


def _strip_trailer(content: bytes) -> bytes:
    """Return `content` up to the first marker that cannot belong to the image data."""
    in_scan_data = False
    marker = _MARKER_PATTERN.search(content, len(_SOI_MARKER))
    while marker and (marker[0] in _INTER_SCAN_MARKERS or not in_scan_data):
        in_scan_data = in_scan_data or marker[0] == _SOS_MARKER
        segment_length = int.from_bytes(content[marker.end() : marker.end() + 2])
        marker = _MARKER_PATTERN.search(content, marker.end() + segment_length)
    # A trailing 0xFF would form a marker with the next byte appended.
    return (content[: marker.start()] if marker else content).rstrip(b"\xff")


def _hash_pixels(content: bytes) -> int:
    with Image.open(io.BytesIO(content), formats=["JPEG"]) as image:
        return hash(image.tobytes())


def append_eoi_marker(content: bytes) -> bytes:
    """Return `content` with an EOI marker, or raise `OSError` if it is truncated.

    The decoder never reads past complete image data, so padding before the marker changes only a truncated image.
    """
    image_data = _strip_trailer(content)
    if len({_hash_pixels(image_data + padding + _EOI_MARKER) for padding in _PADDING_PROBES}) > 1:
        raise OSError("The picture is cut short.")
    return image_data + _EOI_MARKER
