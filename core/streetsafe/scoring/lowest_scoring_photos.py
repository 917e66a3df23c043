"""Selection of the lowest-scoring photos, with deduplication of frames from a stationary camera."""

import numpy as np
import pandas as pd

from streetsafe.photo_features import SEGMENTATION_CLASSES
from streetsafe.scoring.study_results import StudyResults
from streetsafe.spatial.photo_matching import MAX_DISTANCE_METRES
from streetsafe.spatial.projections import project_to_earth_centred

MIN_HEADING_DIFFERENCE_DEGREES = 45
MIN_SCENE_DIFFERENCE = 0.2
"""Total variation distance between the class fractions of two images."""


def select_least_safe_photos(results: StudyResults, candidate_ids: pd.Index, count: int) -> pd.DataFrame:
    """Return up to `count` rows of `results.photos` from `candidate_ids`, lowest score first, without duplicates.

    Two photos of one spot are distinct only if both heading and class fractions differ, because the heading of a
    stationary camera is often wrong.
    """
    photos = results.reliable_photos.loc[
        results.reliable_photos.index.intersection(candidate_ids), ["score", "lat", "lon", "heading"]
    ]
    photos = photos.sort_values("score", kind="stable")
    coordinates = project_to_earth_centred(photos["lon"], photos["lat"])
    headings = photos["heading"].to_numpy()
    remaining = np.arange(len(photos))
    selected_ids: list[int] = []
    while len(remaining) and len(selected_ids) < count:
        current, remaining = remaining[0], remaining[1:]
        selected_ids.append(photos.index[current])
        neighbours = remaining[
            np.linalg.norm(coordinates[remaining] - coordinates[current], axis=1) <= MAX_DISTANCE_METRES
        ]
        class_fractions = results.features.loc[
            photos.index[[current, *neighbours]], list(SEGMENTATION_CLASSES)
        ].to_numpy()
        same_scene = np.abs(class_fractions[1:] - class_fractions[0]).sum(axis=1) / 2 < MIN_SCENE_DIFFERENCE
        same_direction = (
            np.abs((headings[neighbours] - headings[current] + 180) % 360 - 180) < MIN_HEADING_DIFFERENCE_DEGREES
        )
        remaining = remaining[~np.isin(remaining, neighbours[same_scene | same_direction])]
    return results.photos.loc[selected_ids]
