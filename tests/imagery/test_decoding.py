import io

import numpy as np
import pytest
from PIL import Image
from PIL.ExifTags import Base

from streetsafe.errors import PhotoError
from streetsafe.imagery.decoding import read_photo
from tests.support.edge_case_files import CLEAN_IMAGE_VARIANTS


def read_greyscale(path):
    return np.asarray(read_photo(path, 400).views[0].convert("L"), float)


@pytest.mark.parametrize("name", CLEAN_IMAGE_VARIANTS)
def test_edge_case_file_decodes_like_reference(edge_case_photo_directory, name):
    assert (
        np.abs(
            read_greyscale(edge_case_photo_directory / name) - read_greyscale(edge_case_photo_directory / "clean.jpg")
        ).mean()
        < 4
    )


def test_only_panorama_is_split_into_views(edge_case_photo_directory, tmp_path):
    assert [
        view.width * 3 // 4 == view.height for view in read_photo(edge_case_photo_directory / "panorama.jpg", 256).views
    ] == [True] * 4
    Image.open(edge_case_photo_directory / "clean.jpg").resize((1024, 512)).save(tmp_path / "flat.tiff")
    assert len(read_photo(tmp_path / "flat.tiff", 256).views) == 1


def test_oversized_image_is_rejected_from_header(edge_case_photo_directory):
    content = bytearray((edge_case_photo_directory / "UPPER.JPG").read_bytes())
    start = content.index(b"\xff\xc0") + 5
    content[start : start + 4] = (20_000).to_bytes(2) * 2
    with pytest.raises(PhotoError, match="250 megapixels"):
        read_photo(bytes(content), 256)


def test_mistyped_exif_tag_does_not_break_rotation(edge_case_photo_directory):
    tags, buffer = Image.Exif(), io.BytesIO()
    tags.update({Base.Orientation: 6, Base.Make: "odd"})
    Image.open(edge_case_photo_directory / "clean.jpg").save(buffer, "JPEG", exif=tags)
    # Change the Make tag's id to XResolution, so that a numeric tag holds a string.
    assert read_photo(buffer.getvalue().replace(b"\x01\x0f\x00\x02", b"\x01\x1a\x00\x02", 1), 400).views[0].size == (
        410,
        480,
    )


@pytest.fixture(params=[{}, {"progressive": True}, {"restart_marker_rows": 1}])
def complete_jpeg(edge_case_photo_directory, request):
    buffer = io.BytesIO()
    Image.open(edge_case_photo_directory / "clean.jpg").save(buffer, "JPEG", **request.param)
    return buffer.getvalue()


@pytest.mark.parametrize("trailer", [b"", bytes(range(256)) + b"\xff\xc0\xff\x19SEFT"], ids=["bare", "trailer"])
def test_complete_jpeg_decodes_without_end_marker(complete_jpeg, trailer):
    assert np.array_equal(read_greyscale(complete_jpeg[:-2] + trailer), read_greyscale(complete_jpeg))


@pytest.mark.parametrize("fraction", [0.1, 0.5, 0.99])
def test_truncated_jpeg_is_rejected(complete_jpeg, fraction):
    with pytest.raises(PhotoError, match="damaged"):
        read_photo(complete_jpeg[: int(fraction * len(complete_jpeg))], 256)
