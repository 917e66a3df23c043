"""Coverage gaps for `where-to-ride`: stretches of a study's roads with no photos, or only outdated ones."""

import math
from dataclasses import dataclass
from datetime import date

import numpy as np
import pandas as pd
import shapely

from streetsafe.errors import InputError
from streetsafe.i18n import Message, gettext_noop, join_messages
from streetsafe.scoring.stretch_scores import StretchScores
from streetsafe.scoring.study_results import StudyResults

GAP_REASON_TITLES = {"no_photo": gettext_noop("No photo"), "old_photos": gettext_noop("Only old photos")}
NO_ROADS_MESSAGE = gettext_noop(
    "This study has no roads yet, so Streetsafe cannot say which streets still need photos."
)
GAP_COLUMNS = ["stretch", "name", "reason", "latest", "length_m", "lat", "lon"]


@dataclass(frozen=True)
class CoverageGaps:
    table: pd.DataFrame
    """`GAP_COLUMNS`, `street` and `shape` (WGS 84), sorted by street. `reason` is a key of `GAP_REASON_TITLES`."""
    covered_shapes: pd.Series
    """Geometries of the road stretches that have a recent photo."""
    notes: list[Message]

    def format_headline(self) -> Message:
        """Return a message with the number of uncovered stretches and their kilometres by reason."""
        if self.table.empty:
            return Message("Every stretch of the study's roads has a recent photo.")
        kilometres = (
            self.table.groupby("reason")["length_m"].sum().reindex(list(GAP_REASON_TITLES), fill_value=0) / 1000
        )
        return Message(
            "Stretches to ride: {count:,} of {total:,}. With no photo: {none:,.1f} km. With only old photos: "
            "{old:,.1f} km.",
            count=len(self.table),
            total=len(self.table) + len(self.covered_shapes),
            none=kilometres["no_photo"],
            old=kilometres["old_photos"],
        )


def _pad_dates_to_period_end(dates: pd.Series) -> pd.Series:
    """Pad partial ISO `dates` to the end of their period (2017 becomes 2017-12-31), as sortable strings."""
    suffixes = dates.str.len().map({4: "-12-31", 7: "-31"}).fillna("").astype("str")
    return dates.str[:10] + suffixes


def compute_coverage_gaps(
    results: StudyResults, stretches: StretchScores, area_shapes: pd.Series, max_age_years: float, today: date | None
) -> CoverageGaps:
    """Return the road stretches within `area_shapes`, if any, with no scored photo from the last `max_age_years`.

    A photo with no date counts as recent.
    """
    if not (math.isfinite(max_age_years) and 0 <= max_age_years <= 100):
        raise InputError(Message("The age of an old photo must be between 0 and 100 years."))
    roads = stretches.table.loc[stretches.table["on_road"], ["name", "number", "length_m", "lat", "lon", "shape"]]
    if roads.empty:
        advice = Message("Import a file of roads, or get them from OpenStreetMap with `where-to-ride --get-roads`.")
        raise InputError(join_messages(Message(NO_ROADS_MESSAGE), advice))
    if len(area_shapes):
        area = shapely.union_all(area_shapes.to_numpy())
        roads = roads[shapely.contains_xy(area, roads["lon"], roads["lat"])]
    if roads.empty:
        raise InputError(Message("None of the study's roads lies in its area. Check the area and the roads."))
    cutoff_date = f"{pd.Timestamp(today or date.today()) - pd.Timedelta(days=365.25 * max_age_years):%Y-%m-%d}"
    capture_dates = results.photos.loc[stretches.unit_by_photo.index, "taken"]
    recent_stretch_ids = stretches.unit_by_photo[~(_pad_dates_to_period_end(capture_dates) < cutoff_date)]
    is_covered = roads.index.isin(recent_stretch_ids)
    table = roads[~is_covered].sort_values(["name", "number"])
    titles = stretches.format_titles(table.index)
    latest_dates = capture_dates.str[:10].groupby(stretches.unit_by_photo).max().reindex(table.index).astype("str")
    table = table.assign(
        stretch=table.index,
        street=table["name"].fillna(titles),
        name=titles,
        latest=latest_dates,
        reason=np.where(latest_dates.isna(), "no_photo", "old_photos"),
    )
    pending_note = Message(
        "Photos that are not measured yet do not count here: {count:,}.", count=results.pending_count
    )
    notes = [pending_note] if results.pending_count else []
    return CoverageGaps(table[[*GAP_COLUMNS, "street", "shape"]], roads.loc[is_covered, "shape"], notes)
