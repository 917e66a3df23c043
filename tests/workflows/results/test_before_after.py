import pytest

from streetsafe.inference.pipeline import load_pipeline
from streetsafe.storage import models
from streetsafe.workflows.results import before_after
from tests.support.frames import FRAME_PATHS


@pytest.mark.slow
def test_photo_difference_is_significant_only_for_different_scene(edge_case_photo_directory):
    networks, model, directory = load_pipeline(), models.load_bundled_model("refined"), edge_case_photo_directory
    original, reencoded = (networks.extract_features(directory / name) for name in ("clean.jpg", "web.webp"))
    different_scene = networks.extract_features(FRAME_PATHS[5])
    assert not before_after.compare_photos(original, reencoded, model, None)["real"].any()
    assert before_after.compare_photos(original, different_scene, model, None).at["sky", "real"]


@pytest.mark.parametrize(("name", "expected"), [("wall", "+0.0%"), ("cars", "+0.00"), ("score", "+0.00")])
def test_negative_change_rounds_to_positive_zero(name, expected):
    assert format(-0.00001, "+" + before_after.get_format_spec(name)) == expected
