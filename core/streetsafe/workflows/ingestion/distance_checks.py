"""Distance checks that require confirmation before outlying positions are stored.

They often belong to another study.
"""

import pandas as pd

from streetsafe.arrays import FloatArray
from streetsafe.errors import Answers
from streetsafe.spatial.distance_limits import (
    compute_nearest_distances,
    extract_vertices,
    require_nearby_points,
    require_small_displacements,
)
from streetsafe.storage import layers, photos
from streetsafe.storage.database import Study


def has_positions(study: Study) -> bool:
    """Return whether `study` has any located photo or layer feature."""
    return photos.has_positions(study) or any(layers.count_layer_features(study, layer) for layer in layers.LAYER_NAMES)


def _compute_distances_to_study(
    study: Study, points: pd.DataFrame, ignored_photo_ids: pd.Index | None, ignored_layer: str | None
) -> FloatArray:
    """Return the metres from each of `points` to the study's nearest photo or feature; 0 if the study is empty."""
    located = photos.read_photo_table(study)[["lon", "lat"]].dropna()
    photo_points = [located if ignored_photo_ids is None else located[~located.index.isin(ignored_photo_ids)]]
    shapes = {layer: layers.read_layer(study, layer)["shape"] for layer in layers.LAYER_NAMES if layer != ignored_layer}
    study_points = pd.concat([*photo_points, *map(extract_vertices, shapes.values())])
    return compute_nearest_distances(points, study_points, shapes.get("area", []))


def check_distance_to_study(
    study: Study,
    points: pd.DataFrame,
    source: str,
    answers: Answers,
    *,
    allow_partial: bool = False,
    ignored_photo_ids: pd.Index | None = None,
    ignored_layer: str | None = None,
) -> None:
    """Raise `AnswerRequiredError` if any of `points` (`lat`, `lon`) is over `MAX_DISTANCE_METRES` from the study.

    `ignored_photo_ids` and `ignored_layer` exclude the data being replaced. With `allow_partial`, raise only if all
    points are that far, because a road or track may leave the city. The key "far" in `answers` skips the check.
    """
    if "far" in answers:
        return
    metres = _compute_distances_to_study(study, points, ignored_photo_ids, ignored_layer)
    require_nearby_points(points, metres, source, allow_partial=allow_partial)


def check_displacements(study: Study, positions: pd.DataFrame, source: str, answers: Answers) -> None:
    """Raise `AnswerRequiredError` if `positions` (by photo id) moves most located photos over
    `MAX_DISPLACEMENT_METRES`.

    This detects a table that describes other photos with the same names.
    """
    old_positions = photos.read_photo_table(study)[["lat", "lon"]].reindex(positions.index)
    if "far" not in answers:
        require_small_displacements(positions, old_positions, source)
