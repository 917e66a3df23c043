import numpy as np
import pandas as pd
import pytest

from streetsafe.plotting.map_filters import MapFilter, compute_colouring, select_representative_photo
from streetsafe.scoring import stretch_formatting
from streetsafe.storage import registry
from streetsafe.workflows.results.stretch_scores import compute_stretch_scores
from streetsafe.workflows.results.study_scores import compute_study_results


@pytest.fixture(scope="module")
def results():
    return compute_study_results(registry.open_study("Wuhan"))


@pytest.fixture(scope="module")
def stretches(results):
    return compute_stretch_scores(registry.open_study("Wuhan"), results)


def test_rank_colour_classes_are_equal_sized():
    table = pd.DataFrame({"score": np.linspace(0.31, 0.34, 50)})
    assert compute_colouring(table, "rank").classes.tolist() == np.repeat(range(5), 10).tolist()


def test_equal_scores_get_middle_colour():
    assert set(compute_colouring(pd.DataFrame({"score": [0.3] * 10}), "rank").classes) == {2}


def test_unreliable_score_has_no_rank():
    table = pd.DataFrame({"score": [0.1, 0.5, np.nan], "unfamiliar": [True, False, False]})
    assert compute_colouring(table, "rank").classes.tolist() == [5, 2, 5]


@pytest.mark.slow
def test_condition_filter_selects_stretches_with_detections(results, stretches):
    filter_mask = MapFilter(condition="hoarding").compute_row_mask(results, stretches.table, stretches)
    expected_ids = stretches.condition_metres.index[stretches.condition_metres["hoarding"] > 0]
    assert len(expected_ids) > 10
    assert set(filter_mask.index[filter_mask]) == set(expected_ids)


@pytest.mark.slow
def test_filters_combine_by_intersection(results):
    photos = results.mappable_photos
    filter_mask = MapFilter(("unsafe",), (0.2, 1), "hoarding", tuple(range(200))).compute_row_mask(
        results, photos, None
    )
    expected = (photos["verdict"] == "unsafe") & (photos["score"] >= 0.2) & results.diagnosis.detected["hoarding"]
    assert set(filter_mask.index[filter_mask]) == {photo for photo in expected.index[expected] if photo < 200}


@pytest.mark.slow
def test_initial_photo_matches_filter(results):
    photo_ids = results.scored_photos["score"].nsmallest(3).index
    assert select_representative_photo(results, photo_ids) == photo_ids[0]
    assert select_representative_photo(results, photo_ids, photo_ids[1:]) == photo_ids[1]


@pytest.mark.parametrize(("photo_count", "reason"), [(1, "One photo says little"), (8, "combines its 8 photos")])
def test_photo_and_stretch_score_difference_is_explained(photo_count, reason):
    message = stretch_formatting.format_score_difference(
        pd.Series({"score": 0.31, "photos": photo_count}, dtype=object), 0.13
    )
    assert "scores 0.13 and its stretch 0.31" in message
    assert reason in message


def test_equal_rounded_scores_have_no_explanation():
    assert stretch_formatting.format_score_difference(pd.Series({"score": 0.312, "photos": 1}), 0.308) == ""


def test_rank_is_omitted_for_too_few_stretches():
    stretch = pd.Series({"rank": 1, "skewed_views": False, "low": 0.3, "high": 0.9, "worst_tenth": 1})
    assert stretch_formatting.format_rank_summary(stretch, 1) == "Likely range of the score: 0.30 to 0.90."


@pytest.mark.parametrize(("probability", "expected"), [(0, "<1%"), (0.5, "50%"), (0.996, ">99%")])
def test_probability_format_excludes_0_and_100_percent(probability, expected):
    assert stretch_formatting.format_probability(probability) == expected
