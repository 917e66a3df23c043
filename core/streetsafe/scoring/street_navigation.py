"""Next and previous photo navigation along a street, including across stretch boundaries."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import shapely

from streetsafe.arrays import FloatArray, GeometryArray
from streetsafe.scoring.stretch_scores import StretchScores
from streetsafe.spatial.projections import project_to_earth_centred

MAX_JOIN_DISTANCE_METRES = 60
"""Maximum distance between the endpoints of two connected stretches."""
MAX_GAP_METRES = 1000
"""Maximum distance without photos that one step may cross along a street with the same name."""
MIN_TURN_COSINE = -0.7
"""The cosine of about 135 degrees. A sharper turn reverses the direction of travel."""
TURN_COST_METRES = 30
"""Penalty for a right-angle turn or a change of street, as an equivalent distance."""


@dataclass(frozen=True)
class StreetCursor:
    photo: int
    backwards: bool
    """Whether "next" is opposite to the vertex order of the photo's stretch."""


def create_cursor(stretches: StretchScores, photo: int) -> StreetCursor:
    """Return a cursor at `photo`, oriented in the import order of its stretch's photos."""
    if photo not in stretches.unit_by_photo.index:
        return StreetCursor(photo, False)
    photo_ids = stretches.get_photo_ids(stretches.unit_by_photo[photo])
    return StreetCursor(photo, bool(photo_ids[0] > photo_ids[-1]))


def get_ordered_photo_ids(stretches: StretchScores, cursor: StreetCursor) -> pd.Index:
    """Return the photo ids of the cursor's stretch, in the cursor's direction."""
    photo_ids = stretches.get_photo_ids(stretches.unit_by_photo[cursor.photo])
    return photo_ids[::-1] if cursor.backwards else photo_ids


def _get_vertex_coordinates(shapes: GeometryArray, vertex_index: int) -> FloatArray:
    return project_to_earth_centred(*shapely.get_coordinates(shapely.get_point(shapes, vertex_index)).T)


def _normalise_vectors(vectors: FloatArray) -> FloatArray:
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True).clip(1e-9)


def _find_next_stretch(stretches: StretchScores, stretch: int, *, from_start: bool) -> tuple[int, bool] | None:
    """Return the scored stretch that continues `stretch` at its start or end, and whether it is entered at its end."""
    table = stretches.table.loc[stretches.table["photos"] > 0, ["name", "shape"]]
    shapes = table["shape"].to_numpy()
    starts, ends = _get_vertex_coordinates(shapes, 0), _get_vertex_coordinates(shapes, -1)
    # Each stretch has two rows: one for each end by which it can be entered.
    entries, exits = np.concatenate([starts, ends]), np.concatenate([ends, starts])
    ids = np.tile(table.index, 2)
    current_index = table.index.get_loc(stretch) + from_start * len(table)
    directions = _normalise_vectors(exits - entries)
    offsets = entries - exits[current_index]
    distances = np.linalg.norm(offsets, axis=1)
    turn_cosines = directions @ directions[current_index]
    same_street = np.tile(table["name"] == table.at[stretch, "name"], 2)
    is_ahead = (
        same_street & (distances <= MAX_GAP_METRES) & (offsets @ directions[current_index] > 0) & (turn_cosines > 0)
    )
    is_candidate = (
        (ids != stretch) & (turn_cosines > MIN_TURN_COSINE) & ((distances <= MAX_JOIN_DISTANCE_METRES) | is_ahead)
    )
    if not is_candidate.any():
        return None
    costs = distances + TURN_COST_METRES * (1 - turn_cosines + ~same_street)
    best_index = int(np.where(is_candidate, costs, np.inf).argmin())
    return int(ids[best_index]), best_index >= len(table)


def move_cursor(stretches: StretchScores, cursor: StreetCursor, *, forwards: bool) -> StreetCursor | None:
    """Return a cursor at the next or previous photo along the street, or None if there is no such photo."""
    if cursor.photo not in stretches.unit_by_photo.index:
        return None
    photo_ids = get_ordered_photo_ids(stretches, cursor)
    next_index = photo_ids.get_loc(cursor.photo) + (1 if forwards else -1)
    if 0 <= next_index < len(photo_ids):
        return StreetCursor(int(photo_ids[next_index]), cursor.backwards)
    continuation = _find_next_stretch(
        stretches, stretches.unit_by_photo[cursor.photo], from_start=cursor.backwards == forwards
    )
    if continuation is None:
        return None
    stretch, enters_at_end = continuation
    return StreetCursor(int(stretches.get_photo_ids(stretch)[-1 if enters_at_end else 0]), enters_at_end == forwards)
