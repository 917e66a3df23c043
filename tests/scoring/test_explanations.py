"""Score explanations from the bundled models on the Wuhan example."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.special import logit

from streetsafe.inference.local import analyse_uploads
from streetsafe.inference.network_config import select_model_networks
from streetsafe.learning.attribution import compute_baseline
from streetsafe.learning.model import load_model
from streetsafe.planning.problem_types import find_condition
from streetsafe.scoring.explanations import compute_evidence, format_verdict_explanation, get_term_title
from streetsafe.storage import models, registry
from streetsafe.vision.conditions import CONDITIONS
from streetsafe.workflows.results.assessments import assess_stored_photo, assess_upload
from streetsafe.workflows.results.study_scores import compute_study_results
from tests.support import frames


@pytest.fixture(scope="module", params=["detailed", "refined"])
def wuhan_results(request):
    return compute_study_results(registry.open_study("Wuhan"), models.load_bundled_model(request.param))


@pytest.mark.slow
def test_named_reasons_cover_80_percent_of_unsafe_photos():
    results = compute_study_results(registry.open_study("Wuhan"), models.load_bundled_model("detailed"))
    unsafe_ids = results.scored_photos.index[results.scored_photos["verdict"] == "unsafe"]
    evidence = compute_evidence(results.model, results.feature_set.select_rows(unsafe_ids), results.diagnosis)
    assert np.mean([bool(evidence.select_reasons(photo, -1)) for photo in unsafe_ids]) >= 0.8


@pytest.mark.slow
def test_reasons_exclude_implausible_phrases(wuhan_results):
    verdicts = wuhan_results.scored_photos["verdict"][::2]
    evidence = compute_evidence(
        wuhan_results.model, wuhan_results.feature_set.select_rows(verdicts.index), wuhan_results.diagnosis
    )
    sentences = pd.Series([format_verdict_explanation(evidence, photo, verdict) for photo, verdict in verdicts.items()])
    assert not sentences.str.contains("many cars|little blank wall|overall look").any()


@pytest.mark.slow
def test_contributions_sum_to_score_logit(wuhan_results):
    for photo, score in wuhan_results.scored_photos["score"][::50].items():
        contributions = assess_stored_photo(registry.open_study("Wuhan"), wuhan_results, photo).compute_contributions()
        assert contributions.sum() + compute_baseline(wuhan_results.model.reward) == pytest.approx(
            logit(score), abs=1e-4
        )


def test_condition_rewards_match_declared_signs(wuhan_results):
    signs = [CONDITIONS[name].sign for name in wuhan_results.model.condition_names]
    assert list(np.sign(wuhan_results.model.reward.conditions.rewards)) == signs


def test_heat_map_mean_matches_condition_logit(installed_detailed_network):
    model = models.load_bundled_model("detailed")
    (upload,) = analyse_uploads([frames.FRAME_PATHS[0].read_bytes()], select_model_networks(model, None))
    assessment = assess_upload(upload, model)
    name = model.condition_names[0]
    probability = model.predict_condition_probabilities(assessment.feature_set)[name].iloc[0]
    assert assessment.compute_heat_map(name).mean() == pytest.approx(logit(probability), abs=0.02)


def test_format_2_model_keeps_its_title_for_hoarding():
    released_model = load_model(Path(__file__).parents[1] / "fixtures/format-2/study/models/5e1e8d8cd472")
    assert get_term_title("hoarding", released_model) == "Hoardings or building works"
    assert get_term_title("hoarding") == "Hoardings"
    assert find_condition("Hoardings or building works") == "hoarding"
