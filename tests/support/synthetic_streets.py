"""Synthetic streets in a local metric coordinate system, with photos whose scores the test sets."""

from dataclasses import replace

import numpy as np
import pandas as pd
import shapely
from pyproj import Transformer

from streetsafe.learning.verdicts import classify_scores
from streetsafe.storage import layers
from streetsafe.workflows.results.study_scores import compute_study_results
from tests.support import synthetic_photos

_METRES_TO_WGS84 = Transformer.from_crs("+proj=tmerc +lat_0=31 +lon_0=103.6", 4326, always_xy=True)


def create_line(*vertices):
    """Return a WGS 84 line through `vertices`, each (east, north) in metres."""
    return shapely.transform(shapely.LineString(vertices), _METRES_TO_WGS84.transform, interleaved=False)


def create_locations(east, north):
    """Return a table of `lat` and `lon` for the offsets `east` and `north`, in metres."""
    lon, lat = _METRES_TO_WGS84.transform(*np.broadcast_arrays(np.asarray(east, float), north))
    return pd.DataFrame({"lat": lat, "lon": lon})


def store_roads(study, *named_lines):
    layers.store_layer(study, "roads", pd.DataFrame(named_lines, columns=["name", "shape"]))


def add_photos_at(study, east, north, seed=0):
    return synthetic_photos.populate_study(
        study, len(create_locations(east, north)), seed, labels=None, locations=create_locations(east, north)
    )


def build_results_with_scores(study, scores):
    """Return the results of `study` with its scores replaced by `scores`, in photo order."""
    results = compute_study_results(study)
    scores = pd.Series(scores, results.photos.index).clip(0, 1)
    return replace(
        results, photos=results.photos.assign(score=scores, verdict=classify_scores(scores), unfamiliar=False)
    )


def create_street_grid(study, true_scores, noise_std=0.05, spacing_metres=30):
    """Add one 180 m street per value of `true_scores`, in rows of ten, and return the results of its photos."""
    street_indices = np.arange(len(true_scores))
    east, north = street_indices % 10 * 500, street_indices // 10 * 500
    store_roads(
        study, *((f"Street {n}", create_line((east[n], north[n]), (east[n] + 180, north[n]))) for n in street_indices)
    )
    offsets = np.arange(spacing_metres / 2, 180, spacing_metres)
    add_photos_at(study, (east[:, None] + offsets).ravel(), north.repeat(len(offsets)) + 5)
    scores = np.repeat(true_scores, len(offsets))
    return build_results_with_scores(study, scores + np.random.default_rng(0).normal(0, noise_std, len(scores)))
