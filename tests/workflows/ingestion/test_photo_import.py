import io
import shutil
import zipfile

import numpy as np
import pandas as pd
import pytest
from PIL import Image, ImageDraw, ImageFilter

from streetsafe.errors import InputError
from streetsafe.imagery.decoding import read_photo
from streetsafe.storage import judgements, photos
from streetsafe.workflows.inference.analysis import analyse_study
from streetsafe.workflows.ingestion.photo_import import import_photos
from streetsafe.workflows.results.study_scores import compute_study_results
from tests.support.edge_case_files import EXPECTED_REJECTION_REASONS

pytestmark = pytest.mark.slow


def read_greyscale(path):
    return np.asarray(read_photo(path, 400).views[0].convert("L"), float)


def test_import_reports_counts_and_is_idempotent(edge_case_photo_directory, study):
    first, second = import_photos(study, edge_case_photo_directory), import_photos(study, edge_case_photo_directory)
    assert set(first.refused) | set(first.set_aside) == set(EXPECTED_REJECTION_REASONS)
    assert list(first.set_aside) == ["all-black.jpg"]
    assert first.added == 15
    assert first.already_there == 2
    assert second.added == 0
    assert second.already_there == 18
    assert len(photos.read_photo_table(study)) == 16


def test_import_copies_files_and_deduplicates_names(edge_case_photo_directory, study, tmp_path):
    for index, name in enumerate(["clean.jpg", "UPPER.JPG"]):
        (camera_directory := tmp_path / str(index)).mkdir()
        shutil.copyfile(edge_case_photo_directory / name, camera_directory / "IMG_1.jpg")
        import_photos(study, camera_directory)
        shutil.rmtree(camera_directory)
    assert analyse_study(study).measured == 2
    assert photos.read_photo_table(study)["name"].tolist() == ["IMG_1.jpg", "IMG_1 (2).jpg"]


def test_low_quality_photos_are_corrected_or_rejected_and_restorable(edge_case_photo_directory, study, tmp_path):
    clean, page = Image.open(edge_case_photo_directory / "UPPER.JPG"), Image.new("RGB", (600, 800), "white")
    ImageDraw.Draw(page).multiline_text(
        (40, 40), "Minutes of the planning committee, item seven\n" * 30, "black", font_size=18
    )
    images = {
        "dim": clean.point(lambda v: v * 0.4),
        "dark": clean.point(lambda v: v * 0.12),
        "blurred": clean.filter(ImageFilter.GaussianBlur(8)),
        "page": page,
    }
    for name, image in images.items():
        image.save(tmp_path / f"{name}.png")
    reasons = {name: reason.split(":")[0] for name, reason in import_photos(study, tmp_path).set_aside.items()}
    assert reasons == {"dark.png": "too dark", "blurred.png": "blurred", "page.png": "no street"}
    assert read_greyscale(tmp_path / "dim.png").mean() > 1.3 * np.asarray(images["dim"].convert("L")).mean()
    photos.reinstate_photos(study, photos.read_photo_table(study).query("name == 'blurred.png'").index)
    analyse_study(study)
    assert set(compute_study_results(study).scored_photos["name"]) == {"dim.png", "blurred.png"}


def test_zip_import_decodes_gbk_filenames(edge_case_photo_directory, study, tmp_path):
    buffer, name = io.BytesIO(), "都江堰街景/幸福路.jpg".encode("gbk")
    with zipfile.ZipFile(buffer, "w") as archive:
        archive.write(edge_case_photo_directory / "clean.jpg", "x" * len(name))
    (tmp_path / "photos.zip").write_bytes(buffer.getvalue().replace(b"x" * len(name), name))
    import_photos(study, tmp_path / "photos.zip")
    assert photos.read_photo_table(study)["name"].tolist() == ["都江堰街景/幸福路.jpg"]


@pytest.mark.parametrize(
    ("name", "size", "expected_message"),
    [("../out.jpg", 9, "outside the zip file"), ("big.jpg", 310 << 20, "too large")],
)
def test_zip_traversal_and_oversized_entries_are_rejected(study, tmp_path, name, size, expected_message):
    with zipfile.ZipFile(tmp_path / "bad.zip", "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr(name, bytes(size))
    with pytest.raises(InputError, match=expected_message):
        import_photos(study, tmp_path / "bad.zip")
    assert photos.read_photo_table(study).empty


def test_deduplication_prefers_filename_referenced_by_table(edge_case_photo_directory, study, tmp_path):
    judgements.store_judgements(study, pd.Series({"IMG_1.jpg": 1.0}))
    for name in ("IMG_1 - Copy.jpg", "IMG_1.jpg"):
        shutil.copyfile(edge_case_photo_directory / "clean.jpg", tmp_path / name)
    import_photos(study, tmp_path)
    assert photos.read_photo_table(study).dropna(subset="file")["name"].tolist() == ["IMG_1.jpg"]
