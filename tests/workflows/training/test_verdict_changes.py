import numpy as np
import pandas as pd
import pytest

from streetsafe.scoring.verdict_changes import find_verdict_changes, format_change_summary
from streetsafe.storage import models
from streetsafe.workflows.results.study_scores import compute_study_results
from streetsafe.workflows.training import verdict_changes
from tests.support import synthetic_photos

FIRST_SCORES = pd.Series({1: 0.2, 2: 0.5, 3: 0.9, 4: 0.3, 5: 0.1})
SECOND_SCORES = pd.Series({1: 0.44, 2: 0.56, 3: 0.1, 4: 0.7})


def test_changed_verdicts_are_sorted_by_score_difference():
    assert find_verdict_changes(FIRST_SCORES, SECOND_SCORES).index.tolist() == [3, 4, 2]


def test_summary_counts_both_directions_and_uncompared_photos():
    summary = format_change_summary(find_verdict_changes(FIRST_SCORES, SECOND_SCORES), 4, 5, "Old")
    assert "3 of 4 photos. Safer: 2. Less safe: 1. The other photos (1)" in summary


@pytest.mark.slow
def test_alternative_model_scores_match_study_results(study):
    paper_model = models.load_bundled_model("paper")
    scores = verdict_changes.compute_model_scores(
        study, compute_study_results(synthetic_photos.populate_study(study, 40)), paper_model
    )
    np.testing.assert_allclose(scores, compute_study_results(study, paper_model).scored_photos["score"])


@pytest.mark.slow
def test_photo_without_embedding_has_no_score(study):
    results = compute_study_results(synthetic_photos.populate_study(study, 40))
    assert verdict_changes.compute_model_scores(study, results, models.load_bundled_model("detailed")).empty
