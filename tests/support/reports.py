"""Report fixtures: report data of a street grid, and a ride study with named streets."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import shapely

from streetsafe.planning.default_rules import DEFAULT_RULES
from streetsafe.storage import layers
from streetsafe.workflows.planning import problem_edits
from streetsafe.workflows.reporting.report_data import load_report_data
from streetsafe.workflows.results.study_scores import compute_study_results
from tests.support import synthetic_streets
from tests.support.frames import RIDE_PHOTO_COUNT
from tests.support.injection_strings import INJECTION_NAMES


@pytest.fixture
def ride_with_streets(ride_study):
    """The ride study, split into four streets whose names need escaping."""
    points = compute_study_results(ride_study).mappable_photos[["lon", "lat"]].to_numpy()
    photos_per_street = RIDE_PHOTO_COUNT // 4
    lines = [
        shapely.LineString(points[start : start + photos_per_street + 1])
        for start in range(0, RIDE_PHOTO_COUNT, photos_per_street)
    ]
    layers.store_layer(ride_study, "roads", pd.DataFrame({"name": INJECTION_NAMES, "shape": lines}))
    return ride_study


@pytest.fixture
def ranked_report_data(study):
    """Report data for 20 lit streets. Only Street 0 and Street 1 are unsafe, and they have no vegetation."""
    results = synthetic_streets.create_street_grid(study, [0.1, 0.2, *np.linspace(0.65, 0.9, 18)], noise_std=0.02)
    vegetation = np.where(results.photos["score"] < 0.45, 0, 0.3)
    features = results.features.assign(vegetation=vegetation, terrain=0)
    diagnosis = replace(
        results.diagnosis,
        probabilities=results.diagnosis.probabilities.assign(lamps=0.9),
        detected=results.diagnosis.detected.assign(lamps=True),
    )
    return load_report_data(study, replace(results, features=features, diagnosis=diagnosis))


@pytest.fixture
def update_problems(study, ranked_report_data):
    """A function that records changes on the first `count` problems, and returns fresh report data of `edition`."""
    results, stretches = ranked_report_data.results, ranked_report_data.stretches

    def update(count=None, edition="public", **changes):
        keys = ranked_report_data.problems["problem"].iloc[:count].tolist()
        problem_edits.update_problems(study, results, stretches, keys, changes)
        return load_report_data(study, results, stretches, edition)

    return update


@pytest.fixture
def own_prices(study):
    with study.edit_settings() as settings:
        settings.rules = [replace(rule, placeholder=False) for rule in DEFAULT_RULES]
