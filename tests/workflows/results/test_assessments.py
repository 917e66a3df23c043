import pytest
from scipy.special import expit, logit

from streetsafe.inference.pipeline import load_pipeline
from streetsafe.learning.attribution import compute_baseline
from streetsafe.storage import models
from streetsafe.workflows.results import assessments
from tests.support.frames import FRAME_PATHS


def test_heat_map_mean_matches_residual_and_contributions_sum_to_logit():
    model = models.load_bundled_model("refined")
    assessment = assessments.assess_upload(load_pipeline().extract_features(FRAME_PATHS[0]), model)
    assert assessment.compute_heat_map("cues").mean() == pytest.approx(
        assessment.compute_contributions()["Unexplained"], abs=0.01
    )
    assert assessment.compute_contributions().sum() + compute_baseline(model.reward) == pytest.approx(
        logit(assessment.prediction["score"])
    )
    assert assessment.format_explanation().startswith("It ")


def test_effects_are_in_score_units():
    model = models.load_bundled_model("refined")
    assessment = assessments.assess_upload(load_pipeline().extract_features(FRAME_PATHS[0]), model)
    assert expit(compute_baseline(model.reward)) + assessment.compute_score_effects().sum() == pytest.approx(
        assessment.prediction["score"]
    )
