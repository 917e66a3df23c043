"""Aggregation of scores by spatial unit (street, segment, hexagon, district), and hot spot detection."""

from collections.abc import Callable
from dataclasses import dataclass

import pandas as pd
import shapely

from streetsafe.errors import InputError
from streetsafe.i18n import Message, gettext_noop, tr
from streetsafe.learning import attribution
from streetsafe.learning.datasets import FeatureSet
from streetsafe.learning.verdicts import classify_scores, round_score
from streetsafe.scoring.explanations import NO_EXCLUDED_TERMS, ExcludedTerms, ScoreEvidence
from streetsafe.scoring.study_results import StudyResults
from streetsafe.spatial import aggregation, spatial_units
from streetsafe.spatial.hot_spots import detect_hot_spots

AGGREGATION_LEVELS = {
    "stretches": gettext_noop("Stretches"),
    "hexagons": gettext_noop("Hexagons"),
    "districts": gettext_noop("Districts"),
}
"""The levels offered in the UI. Exports also have "streets" and "segments"."""

MIN_DETECTION_FRACTION = 1 / 3
"""A spatial unit has a condition if it is detected in at least this fraction of the unit's photos."""


@dataclass(frozen=True)
class SpatialUnitScores:
    level: str
    table: pd.DataFrame
    """`name`, `shape`, `lat`, `lon`, `photos`, `spots`, `score`, `low`, `high`, `verdict` and the feature means."""
    spots: pd.DataFrame
    """`lat`, `lon`, `score` and `place` (the unit id, or -1 outside all units)."""
    unit_by_photo: pd.Series
    """The unit id of each photo that is inside a unit, indexed by photo id."""

    def get_photo_ids(self, unit_id: int) -> pd.Index:
        """Return the ids of the photos in the unit `unit_id`."""
        return self.unit_by_photo.index[self.unit_by_photo == unit_id]

    def format_title(self, unit_id: int) -> str:
        """Return the unit's name or, if it has none, a numbered label."""
        name = self.table.at[unit_id, "name"]
        if self.level == "hexagons":
            return tr("Area {number}", number=unit_id + 1)
        return name if isinstance(name, str) else tr("Unnamed {number}", number=unit_id + 1)


def compute_unit_scores(
    results: StudyResults, level: str, read_layer: Callable[[str], pd.DataFrame]
) -> SpatialUnitScores:
    """Aggregate `results` at `level`. `read_layer` returns the layer "districts" or "roads", if `level` needs it."""
    photos = results.reliable_photos.dropna(subset="lat")
    feature_names = [*results.feature_set.variables, *results.diagnosis.condition_names]
    spot_by_photo = spatial_units.assign_spot_ids(photos)
    spots = photos[["lat", "lon", "score", *feature_names]].groupby(spot_by_photo).mean()
    if level == "hexagons":
        partition = spatial_units.build_hexagon_units(spots)
    elif level == "districts":
        partition = spatial_units.build_district_units(spots, read_layer("districts"))
    else:
        partition = (spatial_units.build_street_units if level == "streets" else spatial_units.build_segment_units)(
            spots, read_layer("roads")
        )
    unit_by_photo = pd.Series(partition.unit_indices[spot_by_photo.to_numpy(int)], photos.index)
    centres = shapely.point_on_surface(partition.table["shape"].to_numpy())
    table = partition.table.assign(lat=shapely.get_y(centres), lon=shapely.get_x(centres))
    table["photos"] = unit_by_photo.value_counts().reindex(table.index, fill_value=0)
    assigned_spots = spots[["lat", "lon", "score"]].assign(unit=partition.unit_indices)[partition.unit_indices >= 0]
    table["spots"] = assigned_spots["unit"].value_counts().reindex(table.index, fill_value=0)
    blocks = assigned_spots.groupby(["unit", spatial_units.assign_block_ids(assigned_spots)]).mean()
    table = table.join(aggregation.estimate_unit_scores(blocks.reset_index("unit")))
    table["verdict"] = classify_scores(table["score"])
    table = table.join(spots[feature_names].groupby(partition.unit_indices).mean())
    return SpatialUnitScores(
        level,
        table,
        spots[["lat", "lon", "score"]].assign(place=partition.unit_indices),
        unit_by_photo[unit_by_photo >= 0],
    )


def find_clusters(hexagons: SpatialUnitScores) -> pd.DataFrame:
    """Return the hexagons with their `z`, `p` and `cluster`."""
    scores = hexagons.spots["score"].to_numpy()
    cells = hexagons.spots["place"].to_numpy()
    return hexagons.table.join(
        detect_hot_spots(scores, cells, spatial_units.find_hexagon_neighbours(hexagons.table["name"]))
    )


def format_negative_reasons(
    results: StudyResults,
    unit_scores: SpatialUnitScores,
    unit_ids: pd.Index,
    excluded_terms: ExcludedTerms = NO_EXCLUDED_TERMS,
) -> list[str]:
    """Return, for each of `unit_ids`, the three main negative reasons of its mean photo, and its other problems."""
    reward = results.model.reward
    unit_by_photo = unit_scores.unit_by_photo[unit_scores.unit_by_photo.isin(unit_ids)]
    variables = unit_scores.table.loc[unit_ids, list(results.feature_set.variables)]
    by_variable = attribution.compute_contributions(reward.drop_embedding_terms(), FeatureSet(variables))
    by_condition = (
        reward.compute_condition_terms(results.feature_set.select_rows(unit_by_photo.index))
        .groupby(unit_by_photo)
        .mean()
    )
    diagnosis = results.diagnosis.select_rows(unit_by_photo.index)
    assessed_counts = diagnosis.probabilities.groupby(unit_by_photo).count()
    detected = diagnosis.detected.groupby(unit_by_photo).sum() / assessed_counts >= MIN_DETECTION_FRACTION
    evidence = ScoreEvidence(results.model, by_variable.join(by_condition), variables, detected)
    return [evidence.format_adverse_terms(unit_id, 3, excluded_terms.get(unit_id, ())) for unit_id in unit_ids]


def format_score_summary(unit_row: pd.Series) -> str:
    """Return a spatial unit's score, interval and photo count as translated text."""
    if not unit_row["photos"]:
        return tr("No data")
    return tr(
        "Score {score:.2f} (likely range: {low:.2f} to {high:.2f}). Number of photos: {photos:,}.",
        score=round_score(unit_row["score"]),
        low=unit_row["low"],
        high=unit_row["high"],
        photos=unit_row["photos"],
    )


def require_layer(name: str | None, names: list[str]) -> None:
    """Raise `InputError` unless `name` is None or one of `names`."""
    if name not in (None, *names):
        raise InputError(
            Message(
                'The study has no layer named "{layer}". Choose one of these: {names}.',
                layer=name,
                names=", ".join(names),
            )
        )
