import numpy as np
import pytest
from PIL import Image, ImageOps

from streetsafe.imagery.corrections import format_corrections
from streetsafe.imagery.decoding import read_photo
from streetsafe.imagery.panoramas import add_gpano_tag
from streetsafe.photo_features import QualityRecord
from streetsafe.rejection_reasons import RejectionReason
from tests.support.frames import FRAME_PATHS
from tests.support.image_defects import create_panorama, encode_jpeg, load_street_image

XMP_ATTRIBUTE_TEMPLATE = 'GPano:{}Pixels="{}"'
XMP_ELEMENT_TEMPLATE = "<GPano:{0}Pixels>{1}</GPano:{0}Pixels>"


def encode_and_read(image, **options):
    return read_photo(encode_jpeg(image, **options), 288)


def compute_mean_difference(first, second):
    thumbnails = [np.asarray(image.resize((64, 48)), float) for image in (first, second)]
    return np.abs(thumbnails[0] - thumbnails[1]).mean()


def read_cropped_panorama(box, xmp_template):
    left, top, right, bottom = box
    fields = {
        "FullPanoWidth": 1024, "FullPanoHeight": 512, "CroppedAreaLeft": left, "CroppedAreaTop": top,
        "CroppedAreaImageWidth": right - left, "CroppedAreaImageHeight": bottom - top,
    }  # fmt: skip
    xmp = 'GPano:ProjectionType="equirectangular" ' + " ".join(xmp_template.format(*field) for field in fields.items())
    return encode_and_read(create_panorama().crop(box), xmp=xmp.encode())


@pytest.mark.parametrize("frame", FRAME_PATHS)
def test_wide_rectilinear_photo_is_not_corrected(frame):
    assert encode_and_read(Image.open(frame).resize((1024, 512))).quality_record == QualityRecord()


@pytest.mark.slow
def test_untagged_panorama_matches_tagged():
    tagged_photo = read_photo(add_gpano_tag(encode_jpeg(create_panorama())), 288)
    assert (
        compute_mean_difference(
            encode_and_read(create_panorama()).concatenate_views(), tagged_photo.concatenate_views()
        )
        < 1
    )


def test_padded_panorama_matches_unpadded():
    padded = encode_and_read(create_panorama().crop((0, 0, 1152, 640)))
    assert padded.quality_record == QualityRecord(padding=True, panorama=True)
    assert (
        compute_mean_difference(padded.concatenate_views(), encode_and_read(create_panorama()).concatenate_views()) < 3
    )


def test_360_degree_strip_matches_full_panorama():
    assert (
        compute_mean_difference(
            encode_and_read(create_panorama().crop((0, 128, 1024, 384))).concatenate_views(),
            encode_and_read(create_panorama()).concatenate_views(),
        )
        < 2
    )


@pytest.mark.parametrize("xmp_template", [XMP_ATTRIBUTE_TEMPLATE, XMP_ELEMENT_TEMPLATE])
def test_gpano_crop_fields_determine_horizon(xmp_template):
    assert (
        compute_mean_difference(
            read_cropped_panorama((0, 0, 1024, 380), xmp_template).concatenate_views(),
            encode_and_read(create_panorama()).concatenate_views(),
        )
        < 2
    )


def test_partial_panorama_yields_fewer_views():
    assert len(read_cropped_panorama((100, 100, 700, 400), XMP_ATTRIBUTE_TEMPLATE).views) == 2


def test_panorama_cropped_at_horizon_is_rejected():
    assert read_cropped_panorama((0, 0, 1024, 260), XMP_ATTRIBUTE_TEMPLATE).rejection_reason == RejectionReason.STRIP


def test_strip_with_unknown_field_of_view_is_rejected():
    assert encode_and_read(load_street_image().resize((1500, 300))).rejection_reason == RejectionReason.STRIP


@pytest.mark.parametrize("colour", ["black", "white"])
@pytest.mark.parametrize("border", [(0, 0, 90, 60), (90, 60, 0, 0), (0, 0, 0, 70), (30, 50, 80, 20)])
def test_padding_is_cropped(border, colour):
    photo = encode_and_read(ImageOps.expand(load_street_image(2), border, colour))
    assert photo.views[0].size == pytest.approx(load_street_image(2).size, abs=3)
    assert format_corrections(photo.quality_record).startswith("padding:")


def test_black_sky_is_not_padding():
    pixels = np.array(load_street_image())
    pixels[np.arange(410)[:, None] < 80 + 40 * np.sin(np.arange(480) / 30)] = 0
    assert not encode_and_read(Image.fromarray(pixels)).quality_record.padding


def test_stored_quality_record_overrides_panorama_detection():
    assert len(read_photo(encode_jpeg(create_panorama()), 288, QualityRecord()).views) == 1
