from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from streetsafe.scoring.lowest_scoring_photos import select_least_safe_photos
from streetsafe.storage import models
from streetsafe.workflows.results.study_scores import compute_study_results
from tests.support import synthetic_photos


def count_listed_photos(study, lat, heading):
    """Return how many of four photos are listed. Each contains one class; the first two have the same class."""
    synthetic_photos.populate_study(
        study, 4, labels=None, locations=pd.DataFrame({"lat": lat, "lon": 103.6, "heading": heading})
    )
    results = compute_study_results(study, models.load_bundled_model("refined"))
    class_fractions = results.features * 0
    class_fractions[["road", "sky", "building"]] = np.eye(3)[[0, 0, 1, 2]]
    return len(select_least_safe_photos(replace(results, features=class_fractions), results.scored_photos.index, 10))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("lat", "heading", "expected_count"),
    [
        (31 + np.arange(4) * 2e-5, [10, 12, 355, 10], 1),
        (31 + np.arange(4) * 2e-5, [0, 90, 180, 270], 3),
        (31 + np.arange(4) * 1e-3, [10, 10, 10, 10], 4),
        (np.full(4, np.nan), [10, 10, 10, 10], 4),
    ],
    ids=["waiting at a light", "looking around", "driving on", "with no position"],
)
def test_least_safe_list_deduplicates_views(study, lat, heading, expected_count):
    assert count_listed_photos(study, lat, heading) == expected_count
