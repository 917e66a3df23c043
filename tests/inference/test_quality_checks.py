import io

import numpy as np
import pandas as pd
import pytest
from PIL import Image

from streetsafe.errors import PhotoError
from streetsafe.inference.network_config import NetworkConfig
from streetsafe.inference.pipeline import load_pipeline
from streetsafe.photo_features import SEGMENTATION_CLASSES, QualityRecord
from streetsafe.rejection_reasons import RejectionReason
from streetsafe.scoring.camera_advice import format_camera_advice
from streetsafe.storage import photos
from streetsafe.vision.segmenter import Segmenter
from streetsafe.workflows.ingestion.file_import import import_and_analyse
from streetsafe.workflows.reporting.documents import render_report_file
from streetsafe.workflows.reporting.layer_export import build_layer_tables
from streetsafe.workflows.reporting.report_data import load_report_data
from streetsafe.workflows.results.photo_images import load_display_image
from streetsafe.workflows.results.study_scores import compute_study_results
from streetsafe.workflows.survey.voting import SurveySession
from tests.support.image_defects import add_dashboard, darken_image, encode_jpeg, load_street_image
from tests.support.pages import run_page


def run_inference(image, segmenter=None):
    return load_pipeline(NetworkConfig(segmenter)).extract_features(encode_jpeg(image))


def compute_image_difference(first, second):
    return np.abs(np.asarray(first.resize((32, 32)), float) - np.asarray(second.resize((32, 32)))).mean()


@pytest.fixture
def rotated_study(study, tmp_path):
    """A study of two photos rotated by 180 degrees."""
    for frame_index in (4, 9):
        load_street_image(frame_index).rotate(180).save(tmp_path / f"{frame_index}.jpg")
    import_and_analyse(study, [tmp_path])
    return study


def test_uncorrected_photo_is_segmented_once(monkeypatch):
    calls = []
    segment = Segmenter.segment_view
    monkeypatch.setattr(Segmenter, "segment_view", lambda self, view: calls.append(view) or segment(self, view))
    run_inference(load_street_image())
    assert len(calls) == 1


@pytest.mark.parametrize("angle", [90, 180, 270])
def test_rotated_photo_is_corrected_before_inference(angle):
    inference_result = run_inference(load_street_image().rotate(angle, expand=True))
    assert inference_result.features.quality_record.turn == 360 - angle
    assert compute_image_difference(inference_result.photo.concatenate_views(), load_street_image()) < 1


def test_vehicle_dashboard_is_cropped():
    assert run_inference(add_dashboard(load_street_image(), 0.25)).features.quality_record.vehicle == pytest.approx(
        0.26, abs=0.05
    )


def test_cropped_dashboard_area_counts_as_road():
    original_features = run_inference(load_street_image()).features.feature_vector
    cropped_features = run_inference(add_dashboard(load_street_image(), 0.25)).features.feature_vector
    expected = 0.75 * original_features[: len(SEGMENTATION_CLASSES)]
    expected[SEGMENTATION_CLASSES.index("road")] += 0.25
    np.testing.assert_allclose(cropped_features[: len(SEGMENTATION_CLASSES)], expected, atol=0.04)


@pytest.mark.parametrize(
    ("image", "rejection_reason"),
    [
        (darken_image(load_street_image()), RejectionReason.NIGHT),
        (load_street_image().crop((0, 0, 480, 240)), RejectionReason.NO_STREET),
        (add_dashboard(load_street_image(), 0.53), RejectionReason.OBSTRUCTED),
    ],
)
def test_uncorrectable_photo_is_rejected(image, rejection_reason):
    with pytest.raises(PhotoError) as exc_info:
        run_inference(image)
    assert exc_info.value.rejection_reason == rejection_reason


def test_quality_checks_work_with_custom_segmenter(ade_segformer_directory):
    assert (
        run_inference(load_street_image().rotate(180), str(ade_segformer_directory)).features.quality_record.turn == 180
    )


def test_score_command_reports_corrections_and_warnings(cli, tmp_path):
    load_street_image().rotate(180).save(tmp_path / "turned.jpg")
    row = pd.read_csv(io.StringIO(cli("score", tmp_path, "--model", "refined").out)).iloc[0]
    assert row["correction"] == "turned: it was upside down"
    assert row["problem"].startswith("tilted:")


@pytest.mark.slow
def test_study_returns_corrected_image(rotated_study):
    photo, row = next(photos.read_photo_table(rotated_study).iterrows())
    assert compute_image_difference(load_display_image(rotated_study, photo, row["file"]), load_street_image(4)) < 2


@pytest.mark.slow
def test_survey_serves_corrected_image(rotated_study):
    poll = SurveySession(rotated_study)
    survey_image = Image.open(io.BytesIO(poll.submit_answer(poll.register_voter({}), None).left_jpeg))
    assert min(compute_image_difference(survey_image, load_street_image(frame_index)) for frame_index in (4, 9)) < 2


@pytest.mark.slow
def test_export_includes_correction(rotated_study):
    layer = build_layer_tables(rotated_study, compute_study_results(rotated_study))["photos"]
    assert set(layer["correction"]) == {"turned: it was upside down"}


def test_map_and_report_warn_about_camera_tilt(ride_study):
    assert any("hold the camera level" in warning.value for warning in run_page(ride_study, "results/map").warning)
    assert "hold the camera level" in render_report_file(load_report_data(ride_study), ".html", "en", sites=1).decode()


def test_camera_advice_requires_majority_of_photos():
    quality_records = [QualityRecord(vehicle=0.2), QualityRecord(tilted=True), QualityRecord()]
    assert format_camera_advice(quality_records, 0) == []
    assert "visible in 3 of the 5 photos" in str(format_camera_advice(quality_records, 2)[0])
