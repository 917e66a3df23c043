"""Repeat photography: the spots to photograph again, and the pairing of later photos with those of a baseline."""

from datetime import date

import numpy as np
import pandas as pd

from streetsafe.i18n import gettext_noop, tr
from streetsafe.planning.baseline import Baseline, get_localised_column
from streetsafe.planning.site_visits import order_by_nearest_neighbour
from streetsafe.scoring.study_results import StudyResults
from streetsafe.spatial.photo_matching import match_photos

SPOT_SPACING_METRES = 40
PERIOD_DAYS = 30
"""Later photos within this many days are taken to share a season."""
_COMPASS_POINTS = (
    gettext_noop("north"), gettext_noop("north-east"), gettext_noop("east"), gettext_noop("south-east"),
    gettext_noop("south"), gettext_noop("south-west"), gettext_noop("west"), gettext_noop("north-west"),
)  # fmt: skip


def build_photo_table(results: StudyResults, ratings: pd.Series) -> pd.DataFrame:
    """Return `digest`, `lat`, `lon`, `heading`, `day`, `score`, `unfamiliar`, `rating` and `feature_source` by id.

    It has the scored, located photos. A month or a year maps to its first `day`. A panorama has no `heading`. Scores of
    one model are comparable only within one `feature_source`.
    """
    columns = ["digest", "lat", "lon", "heading", "taken", "score", "unfamiliar", "segmenter"]
    photos = results.scored_photos[columns].dropna(subset="lat")
    panorama_ids = [photo for photo, record in results.quality_records.items() if record.panorama]
    suffixes = np.where(photos.index.isin(results.variables_only_ids), " (variables only)", "")
    return photos.drop(columns=["taken", "segmenter"]).assign(
        heading=photos["heading"].mask(photos.index.isin(panorama_ids)),
        day=pd.to_datetime(photos["taken"].str[:10], format="ISO8601", errors="coerce"),
        rating=ratings.reindex(photos.index).astype(float),
        feature_source=photos["segmenter"].astype("str") + suffixes,
    )


def _format_heading(heading: float) -> str:
    if np.isnan(heading):
        return ""
    direction = tr(_COMPASS_POINTS[round(heading / 45) % 8])
    return tr("face {direction} ({heading}°)", direction=direction, heading=round(heading) % 360)


def list_repeat_spots(baseline: Baseline) -> pd.DataFrame:
    """Return `number`, `stretch`, `name`, `lat`, `lon` and `heading` of the spots to photograph, in visiting order.

    Nothing marks a spot as treated, so that the photographer treats both groups alike.
    """
    photos = baseline.photos.sort_values("day", kind="stable", na_position="first")
    spots = photos.groupby(["stretch", photos["along"] // SPOT_SPACING_METRES]).tail(1)
    centres = spots.groupby("stretch")[["lat", "lon"]].mean()
    route = centres.index[order_by_nearest_neighbour(centres)] if len(centres) else centres.index
    # Photo ids follow the direction in which a stretch was first travelled.
    spots = spots.iloc[np.lexsort((spots.index, route.get_indexer(spots["stretch"])))].reset_index(drop=True)
    titles = spots["stretch"].map(get_localised_column(baseline.stretches, "title"))
    names = [
        " · ".join(filter(None, [str(index + 1), _format_heading(heading), title]))
        for index, heading, title in zip(spots.index, spots["heading"], titles, strict=True)
    ]
    return spots.assign(number=spots.index + 1, name=names)[["number", "stretch", "name", "lat", "lon", "heading"]]


def select_later_photos(photos: pd.DataFrame, baseline: Baseline) -> pd.DataFrame:
    """Return the rows of `photos` (from `build_photo_table`) that were taken after the adoption."""
    is_later = photos["day"] > pd.Timestamp(baseline.summary.adopted)
    return photos[is_later & ~photos["digest"].isin(baseline.photos["digest"])]


def count_photos_between(photos: pd.DataFrame, after: date, until: date) -> int:
    """Return the number of `photos` (from `build_photo_table`) taken after `after`, up to and including `until`."""
    return int(photos["day"].between(pd.Timestamp(after), pd.Timestamp(until), inclusive="right").sum())


def rescore_baseline_photos(baseline: Baseline, photos: pd.DataFrame) -> pd.DataFrame:
    """Return `baseline.photos` with the scores of `photos` (from `build_photo_table`). Any that it lacks is dropped."""
    columns = ["score", "unfamiliar", "feature_source"]
    return baseline.photos.drop(columns=columns).join(photos.set_index("digest")[columns], on="digest", how="inner")


def _assign_periods(days: pd.Series) -> pd.Series:
    """Return the first day of the period of each of `days`. A period spans at most `PERIOD_DAYS`."""
    starts: dict[pd.Timestamp, pd.Timestamp] = {}
    start = days.min()
    for day in days.drop_duplicates().sort_values():
        start = day if (day - start).days >= PERIOD_DAYS else start
        starts[day] = start
    return days.map(starts)


def pair_repeat_photos(earlier: pd.DataFrame, later: pd.DataFrame) -> pd.DataFrame:
    """Pair `earlier` (as `Baseline.photos`) with the `later` photos of each period.

    Return `stretch`, `period`, `lat`, `lon`, and `digest`, `day`, `score` and `rating` with the suffixes `_before` and
    `_after`.
    """
    earlier, later = earlier[~earlier["unfamiliar"]], later[~later["unfamiliar"]]
    periods = _assign_periods(later["day"])
    matches = [
        match_photos(earlier[earlier["feature_source"] == source], photos)
        for (_, source), photos in later.groupby([periods, "feature_source"])
    ]
    ids = pd.concat(matches or [match_photos(earlier, later)], ignore_index=True)
    columns = ["digest", "day", "score", "rating"]
    before = earlier[columns].add_suffix("_before").join(earlier[["stretch", "lat", "lon"]])
    after = later[columns].add_suffix("_after").assign(period=periods)
    return ids.join(before, on="before").join(after, on="after").drop(columns=["before", "after"])
