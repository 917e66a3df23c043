"""The priority of a problem: how unsafe its stretch feels, its severity, and who walks there."""

from collections.abc import Iterable, Mapping

import numpy as np
import pandas as pd
import shapely

from streetsafe.planning.programme_options import DESTINATION_LAYERS, Catchment
from streetsafe.planning.walk_profiles import MAX_MATCH_DISTANCE_METRES, compute_walk_profile
from streetsafe.scoring.stretch_scores import StretchScores
from streetsafe.spatial.projections import find_pairs_within

EXPOSURE_RADIUS_METRES = 300
"""Radius within which a population point contributes to a street's exposure."""
DETOUR_FACTOR = 1.3
"""The assumed ratio of walking distance to straight-line distance. Road layers omit most footpaths."""
UNSCORED_NEED = 0.5
CONFIRMED_WEIGHT = 2
PEDESTRIAN_COLUMNS = [*DESTINATION_LAYERS, "walk"]
"""The boolean columns that say who walks on a stretch."""


def compute_exposure(shapes: pd.Series, points: pd.DataFrame) -> pd.Series:
    """Return the total `weight` of the `points` within `EXPOSURE_RADIUS_METRES` of each of `shapes` (WGS 84)."""
    if points.empty or shapes.empty:
        return pd.Series(0.0, shapes.index)
    pairs = find_pairs_within(shapes.to_numpy(), points["shape"].to_numpy(), EXPOSURE_RADIUS_METRES)
    weights = points["weight"].to_numpy()[pairs["other"]]
    return pd.Series(np.bincount(pairs["shape"], weights, len(shapes)), shapes.index, float)


def is_within(shapes: pd.Series, other_shapes: Iterable[shapely.Geometry], max_distance_metres: float) -> pd.Series:
    """Return whether each of `shapes` lies within `max_distance_metres` of any of `other_shapes` (WGS 84)."""
    others = np.array(list(other_shapes), object)
    if shapes.empty or not len(others):
        return pd.Series(False, shapes.index)
    pairs = find_pairs_within(shapes.to_numpy(), others, max_distance_metres)
    return pd.Series(np.isin(np.arange(len(shapes)), pairs["shape"]), shapes.index)


def is_in_catchment(shapes: pd.Series, other_shapes: pd.Series, catchment: Catchment) -> pd.Series:
    """Return whether each of `shapes` is within the walking distance of `catchment` from any of `other_shapes`."""
    return is_within(shapes, other_shapes, catchment.walking_metres / DETOUR_FACTOR)


def _is_on_walk(stretches: StretchScores, routes: pd.Series) -> pd.Series:
    # A profile covers only photographed stretches, but a planner can add a problem to any stretch.
    unscored_shapes = stretches.table.loc[stretches.table["score"].isna(), "shape"]
    midpoints = shapely.line_interpolate_point(unscored_shapes, 0.5, normalized=True)
    is_on_walk = is_within(midpoints, routes, MAX_MATCH_DISTANCE_METRES).reindex(
        stretches.table.index, fill_value=False
    )
    for route in routes:
        is_on_walk[compute_walk_profile(route, stretches)["stretch"].dropna().unique()] = True
    return is_on_walk


def rerank_scores(scores: pd.Series, group_ratings: pd.Series) -> pd.Series:
    """Return `scores`, with those of the stretches in `group_ratings` reassigned in the order of their ratings.

    Votes give only an order, so this keeps rated and unrated stretches on one scale.
    """
    rated = pd.DataFrame({"rating": group_ratings, "score": scores}).dropna().sort_values(["rating", "score"])
    return pd.Series(np.sort(rated["score"]), rated.index).reindex(scores.index).fillna(scores)


def compute_stretch_factors(
    stretches: StretchScores,
    layers: Mapping[str, pd.DataFrame],
    catchments: Mapping[str, Catchment],
    routes: pd.Series,
    photo_ratings: pd.Series,
) -> pd.DataFrame:
    """Return `score`, `is_rated`, `population` (a percentile rank) and `PEDESTRIAN_COLUMNS` for each stretch.

    `layers` has the destination layers and "weights". `routes` are the walks that count. `photo_ratings` is a voter
    group's rating by photo id, and is empty if the model's scores set the need.
    """
    shapes = stretches.table["shape"]
    group_ratings = photo_ratings.groupby(stretches.unit_by_photo.reindex(photo_ratings.index)).mean()
    exposures = compute_exposure(shapes, layers["weights"])
    in_catchment = {
        name: is_in_catchment(shapes, layers[name]["shape"], catchments[name]) for name in DESTINATION_LAYERS
    }
    return pd.DataFrame(in_catchment).assign(
        walk=_is_on_walk(stretches, routes),
        population=exposures[exposures > 0].rank(pct=True).reindex(shapes.index, fill_value=0),
        score=rerank_scores(stretches.table["score"], group_ratings),
        is_rated=shapes.index.isin(group_ratings.index),
    )


def compute_priorities(problems: pd.DataFrame) -> pd.Series:
    """Return (1 − score) × severity × people × evidence, for problems joined with `compute_stretch_factors`.

    People is 1, plus 1 for each of `PEDESTRIAN_COLUMNS` that is set, plus `population`. Evidence is
    `CONFIRMED_WEIGHT` for a confirmed problem, and otherwise 1.
    """
    need = (1 - problems["score"]).fillna(UNSCORED_NEED)
    people = 1 + problems[PEDESTRIAN_COLUMNS].sum(axis=1) + problems["population"]
    evidence = np.where(problems["decision"] == "confirmed", CONFIRMED_WEIGHT, 1)
    return need * problems["severity"] * people * evidence
