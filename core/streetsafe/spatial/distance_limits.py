"""Limits on the distance of imported positions from existing ones."""

from collections.abc import Iterable

import numpy as np
import pandas as pd
import shapely
from scipy.spatial import KDTree

from streetsafe.arrays import FloatArray
from streetsafe.errors import AnswerRequiredError, UserQuestion
from streetsafe.i18n import Message, join_messages
from streetsafe.spatial.projections import project_to_earth_centred

MAX_DISTANCE_METRES = 50_000
"""Limit on the distance to the study's nearest photo or feature. The districts of one city are within it."""
MAX_DISPLACEMENT_METRES = 2_000
"""Limit on the displacement of an existing photo. A Chinese datum correction is within it."""
MAX_PREVIEW_POINTS = 2_000
"""Maximum number of positions that a `UserQuestion` carries for its map."""
_EARTH_RADIUS_METRES = 6_371_000


def _convert_to_cartesian(points: pd.DataFrame) -> FloatArray:
    return project_to_earth_centred(points["lon"], points["lat"])


def _convert_chords_to_arcs(chords: FloatArray) -> FloatArray:
    return 2 * _EARTH_RADIUS_METRES * np.arcsin(np.minimum(1, chords / (2 * _EARTH_RADIUS_METRES)))


def extract_vertices(shapes: pd.Series) -> pd.DataFrame:
    """Return `lon` and `lat` of every vertex of `shapes`."""
    return pd.DataFrame(shapely.get_coordinates(shapes.to_numpy(object)), columns=["lon", "lat"])


def compute_nearest_distances(
    points: pd.DataFrame, study_points: pd.DataFrame, areas: Iterable[shapely.Geometry]
) -> FloatArray:
    """Return the metres from each of `points` to the nearest of `study_points`; 0 inside `areas` or with none."""
    if study_points.empty or points.empty:
        return np.zeros(len(points))
    metres = _convert_chords_to_arcs(
        KDTree(_convert_to_cartesian(study_points)).query(_convert_to_cartesian(points), eps=0.01)[0]
    )
    for area in areas:
        metres[shapely.contains_xy(area, points["lon"], points["lat"])] = 0
    return metres


def _build_confirmation_error(message: Message, points: pd.DataFrame) -> AnswerRequiredError:
    advice = Message("Check that the file belongs to this study, and that its coordinate system (datum) is right.")
    preview_points = points[["lat", "lon"]].iloc[:: 1 + len(points) // MAX_PREVIEW_POINTS].to_numpy().tolist()
    return AnswerRequiredError(
        UserQuestion(
            "far", join_messages(message, advice), {"yes": Message("Use these positions anyway")}, preview_points
        )
    )


def require_nearby_points(points: pd.DataFrame, metres: FloatArray, source: str, *, allow_partial: bool) -> None:
    """Raise `AnswerRequiredError` if any of `metres` (all, with `allow_partial`) exceeds `MAX_DISTANCE_METRES`."""
    is_far = metres > MAX_DISTANCE_METRES
    if not is_far.any() or (allow_partial and not is_far.all()):
        return
    nearest = points.iloc[np.where(is_far, metres, np.inf).argmin()]
    count_message = (
        None
        if is_far.all()
        else Message("This is so for {count:,} of {total:,} positions.", count=is_far.sum(), total=len(is_far))
    )
    message = Message(
        "{source} has positions that are at least {km:,.0f} km from the rest of the study, for example at latitude "
        "{lat:.4f}, longitude {lon:.4f}.",
        source=source,
        km=metres[is_far].min() // 1000,
        lat=nearest["lat"],
        lon=nearest["lon"],
    )
    raise _build_confirmation_error(join_messages(message, count_message), points[is_far])


def require_small_displacements(positions: pd.DataFrame, old_positions: pd.DataFrame, source: str) -> None:
    """Raise `AnswerRequiredError` if most `positions` are over `MAX_DISPLACEMENT_METRES` from `old_positions`."""
    has_position = old_positions["lat"].notna().to_numpy()
    if not has_position.any():
        return
    metres = _convert_chords_to_arcs(
        np.linalg.norm(
            _convert_to_cartesian(positions[has_position]) - _convert_to_cartesian(old_positions[has_position]), axis=1
        )
    )
    exceeds_limit = metres > MAX_DISPLACEMENT_METRES
    if exceeds_limit.mean() > 0.5:
        message = Message(
            "{source} would move {count:,} of the photos that already have a position, by about {km:,.0f} km.",
            source=source,
            count=exceeds_limit.sum(),
            km=np.median(metres[exceeds_limit]) / 1000,
        )
        raise _build_confirmation_error(message, positions[has_position][exceeds_limit])
