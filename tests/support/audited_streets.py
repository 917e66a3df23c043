"""A synthetic street with one photo every 20 m, whose diagnosis the test sets."""

from dataclasses import replace

import numpy as np
import pandas as pd

from streetsafe.scoring.diagnosis import Diagnosis
from streetsafe.storage import layers
from streetsafe.workflows.results.stretch_scores import compute_stretch_scores
from tests.support.planning import PlanningContext
from tests.support.synthetic_streets import add_photos_at, build_results_with_scores, create_line, create_locations


def store_street(study, start=0, end=540, name="Long Road", **attributes):
    """Replace the roads with one street, from `start` to `end` metres east. The default has three stretches."""
    road = {"name": name, "shape": create_line((start, 0), (end, 0)), **attributes}
    layers.store_layer(study, "roads", pd.DataFrame([road]))


def create_street(study, **attributes):
    """Store the default street, with the photos 1 to 27 at 10, 30, … 530 m."""
    store_street(study, **attributes)
    add_photos_at(study, np.arange(10, 540, 20), 3)
    return study


def get_vertex(east, north=0):
    """Return the (lat, lon) of a point in the street's coordinates."""
    return tuple(create_locations([east], north).iloc[0])


def diagnose_street(study, *, sideways=(), street_type=None, score=0.3, **photo_ids_by_condition):
    """Return a `PlanningContext` in which the model has only the given conditions, and sees each in its photos."""
    results = build_results_with_scores(study, score)
    index = results.photos.index
    detected = pd.DataFrame({name: index.isin(ids) for name, ids in photo_ids_by_condition.items()}, index)
    diagnosis = Diagnosis(
        detected * 0.9,
        detected,
        is_inspected=pd.Series(True, index),
        street_type=pd.Series(street_type, index, "str"),
        is_sideways=pd.Series(index.isin(sideways), index),
        is_whole_view_sideways=results.diagnosis.is_whole_view_sideways,
    )
    features = results.features.assign(road=0.2, vegetation=0.1, terrain=0.0, wall=0.0)
    results = replace(
        results, photos=results.photos.assign(**diagnosis.probabilities), diagnosis=diagnosis, features=features
    )
    return PlanningContext(study, results, compute_stretch_scores(study, results))
