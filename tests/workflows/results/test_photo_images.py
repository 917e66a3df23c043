import io
import zipfile

import pytest
from PIL import Image

from streetsafe.storage import backups, imports, photos
from streetsafe.workflows.inference.analysis import analyse_study
from streetsafe.workflows.ingestion.file_import import import_files
from streetsafe.workflows.results import photo_images
from streetsafe.workflows.results.photo_images import load_blurred_image, load_display_image
from streetsafe.workflows.survey.voting import SurveySession
from tests.support.privacy_images import EYES_BOX, NUMBER_PLATE_BOX, compute_sharpness, create_face_and_plate_image


@pytest.fixture
def photo(study, tmp_path):
    """The id and file of a photo with a face, a licence plate and an EXIF author.

    The study also has a re-encoded copy.
    """
    exif = Image.Exif()
    exif[0x013B] = "Wang Fang"
    (tmp_path / "in").mkdir()
    for quality in (90, 95):
        create_face_and_plate_image().save(
            tmp_path / "in" / f"{quality}.jpg", quality=quality, exif=exif, comment="Wang Fang"
        )
    import_files(study, [tmp_path / "in"])
    return study.query_rows("SELECT id, file FROM photos")[0]


def list_cached_images(study):
    return list(study.directory.glob("blurred/*/*"))


@pytest.mark.slow
@pytest.mark.parametrize("run_analysis", [False, True])
@pytest.mark.parametrize("side_pixels", [200, 1000])
def test_shared_image_is_blurred(study, photo, side_pixels, run_analysis):
    if run_analysis:
        analyse_study(study)
    assert (
        compute_sharpness(load_blurred_image(study, *photo, side_pixels), NUMBER_PLATE_BOX)
        < compute_sharpness(load_display_image(study, *photo, side_pixels), NUMBER_PLATE_BOX) / 4
    )


@pytest.mark.slow
def test_survey_images_omit_faces_plates_and_metadata(study, photo):
    poll = SurveySession(study)
    photo_pair = poll.submit_answer(poll.register_voter({}), None)
    for content in (photo_pair.left_jpeg, photo_pair.right_jpeg):
        assert b"Wang Fang" not in content
        for box in (EYES_BOX, NUMBER_PLATE_BOX):
            assert (
                compute_sharpness(Image.open(io.BytesIO(content)), box)
                < compute_sharpness(create_face_and_plate_image(), box) / 4
            )


def test_blurred_image_is_cached(study, photo, monkeypatch):
    initial_image = load_blurred_image(study, *photo)
    monkeypatch.delattr(photo_images.blurring, "anonymise_view")
    assert load_blurred_image(study, *photo) == initial_image


@pytest.mark.slow
def test_corrupt_cached_image_is_regenerated(study, photo):
    initial_image = load_blurred_image(study, *photo)
    list_cached_images(study)[0].write_bytes(b"")
    assert load_blurred_image(study, *photo) == initial_image


@pytest.mark.slow
def test_panorama_returns_all_views_or_first_view(study, edge_case_photo_directory):
    import_files(study, [edge_case_photo_directory / "panorama.jpg"])
    analyse_study(study)
    photo = study.query_rows("SELECT id, file FROM photos")[0]
    assert load_blurred_image(study, *photo).width == 4 * load_blurred_image(study, *photo, first_view=True).width


def test_missing_file_returns_no_image(study, photo):
    photos.get_photo_path(study, photo[1]).unlink()
    assert load_blurred_image(study, *photo) is None


@pytest.mark.slow
@pytest.mark.parametrize(
    "remove_photos", [lambda study: photos.delete_photos(study, [1, 2]), lambda study: imports.undo_import(study, 1)]
)
def test_photo_removal_deletes_cached_images(study, photo, remove_photos):
    for side_pixels in (360, 480):
        load_blurred_image(study, *photo, side_pixels)
    assert len(list_cached_images(study)) == 2
    remove_photos(study)
    assert list_cached_images(study) == []


@pytest.mark.slow
def test_backup_excludes_cached_images(study, photo, tmp_path):
    load_blurred_image(study, *photo)
    backups.create_backup(study, tmp_path / "backup.zip")
    with zipfile.ZipFile(tmp_path / "backup.zip") as archive:
        assert sum(name.endswith(".jpg") for name in archive.namelist()) == 2
