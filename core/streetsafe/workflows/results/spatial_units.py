"""The aggregation levels of a study, and its scores at each."""

from functools import partial

from streetsafe.scoring.spatial_unit_scores import SpatialUnitScores, compute_unit_scores
from streetsafe.scoring.study_results import StudyResults
from streetsafe.storage import layers
from streetsafe.storage.database import Study


def list_available_levels(study: Study) -> list[str]:
    """Return the aggregation levels for which the study has geometry, in order of preference."""
    road_count = layers.count_layer_features(study, "roads")
    district_count = layers.count_layer_features(study, "districts")
    is_available = {"streets": road_count, "segments": road_count, "hexagons": True, "districts": district_count}
    return [level for level in is_available if is_available[level]]


def aggregate_scores(study: Study, results: StudyResults, level: str) -> SpatialUnitScores:
    """Aggregate the study's scores at `level`, one of `list_available_levels`."""
    return compute_unit_scores(results, level, partial(layers.read_layer, study))
