"""Aggregation of photo scores by stretch: scores, intervals, ranks, tiers and the extent of each condition."""

import numpy as np
import pandas as pd
import shapely

from streetsafe.learning.verdicts import classify_scores
from streetsafe.photo_status import USABLE_STATUSES
from streetsafe.scoring import tiers
from streetsafe.scoring.stretch_scores import SIGHT_DISTANCE_METRES, SPOT_LENGTH_METRES, StretchScores
from streetsafe.scoring.study_results import StudyResults
from streetsafe.scoring.view_selection import find_skewed_views, select_scoring_photos
from streetsafe.spatial import aggregation, lines
from streetsafe.spatial.stretch_assignment import StretchAssignment, assign_photos


def _compute_photo_positions(assignment: StretchAssignment, photo_ids: pd.Index) -> pd.DataFrame:
    """Return the columns `stretch`, `along` (metres) and `spot` for `photo_ids`, sorted by stretch and offset."""
    table = assignment.photos[assignment.photos.index.isin(photo_ids)].sort_values(["stretch", "along"], kind="stable")
    return table.assign(spot=table.groupby(["stretch", table["along"] // SPOT_LENGTH_METRES]).ngroup())


def _average_by_spot(photos: pd.DataFrame, positions: pd.DataFrame) -> pd.DataFrame:
    """Return the mean of each column of `photos` by spot, with the spot's stretch as `unit`."""
    stretch_by_spot = positions["stretch"].groupby(positions["spot"]).first()
    spots = photos.groupby(positions["spot"]).mean()
    return spots.assign(unit=stretch_by_spot.loc[spots.index])


def _compute_spot_coverage(spots: pd.DataFrame, lengths: pd.Series) -> pd.Series:
    """Return the metres of street nearest to each spot, capped at `SIGHT_DISTANCE_METRES` per direction."""
    offsets = spots["along"]
    metres_behind = (offsets.groupby(spots["unit"]).diff() / 2).fillna(offsets)
    metres_ahead = (-offsets.groupby(spots["unit"]).diff(-1) / 2).fillna(spots["unit"].map(lengths) - offsets)
    return metres_behind.clip(0, SIGHT_DISTANCE_METRES) + metres_ahead.clip(0, SIGHT_DISTANCE_METRES)


def _estimate_stretch_scores(spots: pd.DataFrame) -> pd.DataFrame:
    """Return `score`, `low`, `high` and `worst_tenth` for the stretches that have spots."""
    if spots.empty:
        return aggregation.estimate_unit_scores(spots).assign(worst_tenth=np.nan)
    posterior = aggregation.compute_posterior(spots[["unit", "along", "lat", "lon", "score"]])
    return posterior.summarise_scores().assign(
        worst_tenth=posterior.estimate_bottom_k_probability(tiers.compute_decile_size(len(posterior.index)))
    )


def aggregate_by_stretch(stretch_table: pd.DataFrame, results: StudyResults) -> StretchScores:
    """Assign the located photos of `results` to the stretches of `stretch_table`, and compute each stretch's score."""
    located_photos = results.photos[["lat", "lon", "taken", "status"]].dropna(subset="lat")
    usable_photos = located_photos[located_photos["status"].isin(USABLE_STATUSES)]
    assignment = assign_photos(stretch_table, usable_photos.sort_values("taken", kind="stable"))
    positions = _compute_photo_positions(assignment, results.reliable_photos.index)
    feature_names = [*results.feature_set.variables, *results.diagnosis.condition_names]
    photos = results.reliable_photos.loc[positions.index, ["lat", "lon", "score", *feature_names]].assign(
        along=positions["along"]
    )
    spots = _average_by_spot(photos, positions)
    is_skewed = find_skewed_views(results, positions.index)
    # A model of release 0.6.0 has no scene classifier, and its studies keep the scores that all their photos give.
    scoring_ids = select_scoring_photos(positions, is_skewed) if results.model.scene_classifier else positions.index
    scoring_spots = _average_by_spot(photos.loc[scoring_ids, ["lat", "lon", "score", "along"]], positions)
    skewed_fractions = is_skewed[scoring_ids].groupby(positions["stretch"]).mean()

    stretch_lines = assignment.table["line"].to_numpy()
    midpoints = lines.project_to_wgs84(lines.interpolate_points(stretch_lines, 0.5))
    table = (
        assignment.table[["name", "number", "near", "own_name", "shape"]]
        .rename_axis(None)
        .assign(
            lat=shapely.get_y(midpoints),
            lon=shapely.get_x(midpoints),
            length_m=lines.compute_lengths_metres(stretch_lines),
            on_road=assignment.table["roads"].notna(),
            photos=positions["stretch"].value_counts().reindex(assignment.table.index, fill_value=0),
            spots=scoring_spots["unit"].value_counts().reindex(assignment.table.index, fill_value=0),
            skewed_views=assignment.table.index.isin(skewed_fractions.index[skewed_fractions >= 0.5]),
        )
    )
    table = table.join(_estimate_stretch_scores(scoring_spots))
    table["verdict"] = classify_scores(table["score"])
    table["rank"] = table["score"].rank(method="first")
    table["tier"] = tiers.assign_tiers(table)
    table = table.join(spots.groupby("unit")[feature_names].mean())

    metres_per_photo = _compute_spot_coverage(spots, table["length_m"]) / positions["spot"].value_counts()
    coverage_metres = positions["spot"].map(metres_per_photo).astype(float).rename(None)
    condition_metres = (
        results.diagnosis.detected.loc[positions.index].mul(coverage_metres, axis=0).groupby(positions["stretch"]).sum()
    )
    return StretchScores(
        level="stretches",
        table=table,
        spots=scoring_spots[["lat", "lon", "score"]].assign(place=scoring_spots["unit"]),
        unit_by_photo=positions["stretch"],
        photo_offsets_metres=positions["along"],
        photo_coverage_metres=coverage_metres,
        condition_metres=condition_metres,
        successor_ids=assignment.successor_ids,
        can_rank=tiers.can_rank(table),
    )
