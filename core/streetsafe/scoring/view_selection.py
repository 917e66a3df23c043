"""Selects the photos that count towards a stretch's score. Tilted and sideways views shift scores."""

import pandas as pd

from streetsafe.scoring.study_results import StudyResults

MIN_LEVEL_SPOTS = 3
"""Level views replace the others on a stretch if they cover this many of its spots, or at least half of them."""


def find_skewed_views(results: StudyResults, photo_ids: pd.Index) -> pd.Series:
    """Return whether each of `photo_ids` is tilted, or faces the roadside and is not a panorama."""
    records = results.quality_records
    is_tilted = photo_ids.isin([photo_id for photo_id, record in records.items() if record.tilted])
    is_panorama = photo_ids.isin([photo_id for photo_id, record in records.items() if record.panorama])
    is_sideways = results.diagnosis.is_whole_view_sideways.reindex(photo_ids, fill_value=False)
    return (is_sideways & ~is_panorama) | is_tilted


def select_scoring_photos(positions: pd.DataFrame, is_skewed: pd.Series) -> pd.Index:
    """Return the ids in `positions` (`stretch` and `spot` by photo id), less skewed views where level ones suffice."""
    spot_counts = positions.groupby("stretch")["spot"].nunique()
    level_spot_counts = positions[~is_skewed].groupby("stretch")["spot"].nunique()
    has_enough = level_spot_counts >= (spot_counts[level_spot_counts.index] / 2).clip(upper=MIN_LEVEL_SPOTS)
    return positions.index[~(is_skewed & positions["stretch"].isin(has_enough.index[has_enough]))]
