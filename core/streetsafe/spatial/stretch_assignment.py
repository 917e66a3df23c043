"""Assignment of photos to stretches. A `shape` is in WGS 84 and a `line` in Mercator."""

from dataclasses import dataclass

import pandas as pd
import shapely

from streetsafe.spatial import lines
from streetsafe.spatial.projections import create_points
from streetsafe.spatial.stretch_geometry import MAX_SNAP_DISTANCE_METRES, SAME_STREET_METRES

MIN_TRAVELLED_SPAN_METRES = 40
"""A stretch counts as travelled if its photos span at least this distance."""


@dataclass(frozen=True)
class StretchAssignment:
    table: pd.DataFrame
    """The active stretches by id: the stored columns plus `line`."""
    successor_ids: dict[int, int]
    photos: pd.DataFrame
    """The `stretch` and offset in metres (`along`) of each assigned photo, by id."""


def _snap_to_stretches(table: pd.DataFrame, points: pd.Series, max_distance_metres: float) -> pd.DataFrame:
    """Return the nearest `stretch`, with `along` and `off` in metres, for points within `max_distance_metres`."""
    nearest_indices = lines.find_nearest(points.to_numpy(), table["line"].to_numpy(), max_distance_metres)
    points, nearest = points[nearest_indices >= 0], table.iloc[nearest_indices[nearest_indices >= 0]]
    offsets_metres = lines.compute_offsets_metres(nearest["line"].to_numpy(), points.to_numpy())
    distances_metres = shapely.distance(nearest["line"].to_numpy(), points.to_numpy()) / lines.compute_scale_factors(
        points.to_numpy()
    )
    return pd.DataFrame({"stretch": nearest.index, "along": offsets_metres, "off": distances_metres}, points.index)


def _snap_photos(table: pd.DataFrame, points: pd.Series) -> pd.DataFrame:
    """Return `stretch` and `along` for each photo within snapping distance of a stretch.

    At a junction, a ride's photo can be closer to a side street than to the centre line of its own road. Photos on a
    stretch that was not travelled are therefore reassigned to a travelled stretch at a similar distance.
    """
    # The extra metre allows for the rounding of stored coordinates.
    assignments = _snap_to_stretches(table, points, MAX_SNAP_DISTANCE_METRES + 1)
    offsets_metres = assignments.groupby("stretch")["along"]
    span_metres = offsets_metres.max() - offsets_metres.min()
    travelled_ids = span_metres.index[span_metres >= MIN_TRAVELLED_SPAN_METRES]
    reassigned = _snap_to_stretches(
        table.loc[travelled_ids],
        points[assignments.index[~assignments["stretch"].isin(travelled_ids)]],
        MAX_SNAP_DISTANCE_METRES,
    )
    reassigned = reassigned[reassigned["off"] <= assignments.loc[reassigned.index, "off"] + SAME_STREET_METRES]
    return pd.concat([assignments.drop(reassigned.index), reassigned]).drop(columns="off")


def assign_photos(stretches: pd.DataFrame, photos: pd.DataFrame) -> StretchAssignment:
    """Assign `photos` (`lat`, `lon`) to the active rows of `stretches` (`shape`, `retired`, `heir`)."""
    active = stretches[~stretches["retired"]]
    active = active.assign(line=lines.project_to_mercator(active["shape"].to_numpy()))
    points = pd.Series(lines.project_to_mercator(create_points(photos)), photos.index, object)
    return StretchAssignment(active, stretches["heir"].dropna().astype(int).to_dict(), _snap_photos(active, points))
