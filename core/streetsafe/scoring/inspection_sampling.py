"""Selects the photos of a study to inspect: a few per stretch, spread along it."""

import pandas as pd

from streetsafe.scoring.stretch_scores import StretchScores

PHOTOS_PER_STRETCH = 4


def select_inspection_sample(stretches: StretchScores, is_inspected: pd.Series) -> pd.Index:
    """Return the ids of the photos that still need inspection, those of the lowest-scoring stretch first.

    Each stretch's photographed length is cut into `PHOTOS_PER_STRETCH` equal bins. A bin with no inspected photo
    contributes the photo nearest to its centre. In a stretch with no more photos than bins, each photo is a bin.
    """
    stretch_ids = stretches.unit_by_photo
    is_dense = stretch_ids.map(stretches.table["photos"]) > PHOTOS_PER_STRETCH
    lengths = stretches.photo_coverage_metres.loc[stretch_ids.index].where(is_dense, 1)
    groups = lengths.groupby(stretch_ids)
    positions = PHOTOS_PER_STRETCH * (groups.cumsum() - lengths / 2) / groups.transform("sum")
    candidates = pd.DataFrame(
        {
            "rank": stretch_ids.map(stretches.table["rank"]),
            "bin": positions // 1,
            "centre_distance": (positions % 1 - 0.5).abs(),
            "is_pending": ~is_inspected.loc[stretch_ids.index],
        }
    )
    ordered = candidates.sort_values(["rank", "bin", "is_pending", "centre_distance"])
    representatives = ordered.drop_duplicates(["rank", "bin"])
    return representatives.index[representatives["is_pending"]]
