"""Walks, such as a route to school: map matching to stretches, score profiles and unphotographed length."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import shapely

from streetsafe.i18n import tr
from streetsafe.learning.verdicts import round_score
from streetsafe.scoring.stretch_scores import SIGHT_DISTANCE_METRES, StretchScores
from streetsafe.spatial import lines
from streetsafe.spatial.walk_routes import WalkRoute

MAX_STEP_METRES = 10
"""Maximum length of the steps into which a route is split for matching."""
MAX_MATCH_DISTANCE_METRES = 30
"""Maximum distance between a step and its matched stretch."""
MIN_PARALLEL_FRACTION = 0.6
"""Minimum fraction of a step's length that must run along a stretch. It excludes street crossings."""


@dataclass(frozen=True)
class Walk:
    name: str
    shape: WalkRoute
    weighted: bool
    profile: pd.DataFrame
    """The segments in order: `from_m`, `to_m`, `shape`, `stretch`, `score`, `low`, `high` and `verdict`.

    The last five are missing for an unphotographed segment.
    """

    @property
    def _segment_lengths(self) -> pd.Series:
        return self.profile["to_m"] - self.profile["from_m"]

    @property
    def length_m(self) -> float:
        return float(self._segment_lengths.sum())

    @property
    def unphotographed_m(self) -> float:
        return float(self._segment_lengths[self.profile["score"].isna()].sum())

    @property
    def unsafe_m(self) -> float:
        return float(self._segment_lengths[self.profile["verdict"] == "unsafe"].sum())

    @property
    def least_safe_stretch_id(self) -> int | None:
        """The id of the stretch with the lowest score, or None if no segment has a photo."""
        scored = self.profile.dropna(subset="score")
        return int(scored.at[scored["score"].idxmin(), "stretch"]) if len(scored) else None

    def format_summary(self, stretches: StretchScores) -> str:
        """Return a translated summary of the walk's lengths and its least safe stretch."""
        if self.least_safe_stretch_id is None:
            return tr("The walk is {length:,.0f} m long, and no photo shows any of it.", length=self.length_m)
        return tr(
            "The walk is {length:,.0f} m long. Of that, {unsafe:,.0f} m feel unsafe, and {missing:,.0f} m "
            "({share:.0%}) have no photo. Its weakest stretch is {title}, with a score of {score:.2f}.",
            length=self.length_m,
            unsafe=self.unsafe_m,
            missing=self.unphotographed_m,
            share=self.unphotographed_m / self.length_m,
            title=stretches.format_title(self.least_safe_stretch_id),
            score=round_score(stretches.table.at[self.least_safe_stretch_id, "score"]),
        )


def _match_steps_to_stretches(steps: np.typing.NDArray[np.object_], stretches: StretchScores) -> pd.Series:
    """Return, for each Mercator step, the nearest parallel stretch with a photo within `SIGHT_DISTANCE_METRES`."""
    scored_stretches = stretches.table.dropna(subset="score")
    streets = lines.project_to_mercator(scored_stretches["shape"].to_numpy())
    step_indices, street_indices = shapely.STRtree(streets).query(
        steps, "dwithin", MAX_MATCH_DISTANCE_METRES * lines.compute_scale_factors(steps)
    )
    start, end = (
        lines.compute_offsets_metres(streets[street_indices], lines.interpolate_points(steps[step_indices], fraction))
        for fraction in (0, 1)
    )
    distances = shapely.distance(lines.interpolate_points(steps[step_indices], 0.5), streets[street_indices])
    pairs = pd.DataFrame(
        {
            "step": step_indices,
            "stretch": scored_stretches.index[street_indices],
            "along": (start + end) / 2,
            "apart": distances,
        }
    )
    # A step that crosses the end of a stretch overlaps the next one, so the fractions are summed.
    parallel_fractions = pd.Series(np.abs(end - start) / lines.compute_lengths_metres(steps[step_indices]))
    pairs = pairs[
        (parallel_fractions >= MIN_PARALLEL_FRACTION / 2)
        & (parallel_fractions.groupby(step_indices).transform("sum") >= MIN_PARALLEL_FRACTION)
    ]
    photos = pd.DataFrame({"stretch": stretches.unit_by_photo, "along": stretches.photo_offsets_metres, "seen": True})
    photos = photos[photos["stretch"].isin(pairs["stretch"])].sort_values("along")
    pairs = pd.merge_asof(
        pairs.sort_values("along"),
        photos,
        on="along",
        by="stretch",
        direction="nearest",
        tolerance=float(SIGHT_DISTANCE_METRES),
    )
    nearest = pairs.dropna(subset="seen").sort_values("apart").drop_duplicates("step")
    return nearest.set_index("step")["stretch"].reindex(range(len(steps)))


def compute_walk_profile(route: WalkRoute, stretches: StretchScores) -> pd.DataFrame:
    """Return `Walk.profile` for a route in WGS 84."""
    # Simplify first: a few metres of GPS jitter would lengthen the track and distort its step directions.
    parts = shapely.simplify(lines.project_to_mercator(shapely.get_parts(route)), MAX_STEP_METRES / 2)
    pieces = lines.split_lines(parts, MAX_STEP_METRES)
    steps = pieces["piece"].to_numpy()
    stretch_ids = _match_steps_to_stretches(steps, stretches)
    segment_ids = ((stretch_ids.fillna(-1).diff() != 0) | (pieces["line"].diff() != 0)).cumsum() - 1
    lengths = pd.Series(lines.compute_lengths_metres(steps)).groupby(segment_ids).sum()
    points, step_indices = shapely.get_coordinates(steps, return_index=True)
    shapes = lines.project_to_wgs84(shapely.linestrings(points, indices=segment_ids.to_numpy()[step_indices]))
    profile = pd.DataFrame({"from_m": lengths.cumsum() - lengths, "to_m": lengths.cumsum(), "shape": shapes})
    profile["stretch"] = stretch_ids.groupby(segment_ids).first().astype("Int64")
    return profile.rename_axis(None).join(stretches.table[["score", "low", "high", "verdict"]], on="stretch")


def build_profile_table(saved_routes: list[Walk], stretches: StretchScores) -> pd.DataFrame:
    """Return a row for each segment of each walk, with its `walk` and the `name` of its stretch."""
    columns = ["walk", "from_m", "to_m", "stretch", "name", "score", "low", "high", "verdict", "shape"]
    if not saved_routes:
        return pd.DataFrame(columns=columns)
    table = pd.concat([walk.profile.assign(walk=walk.name) for walk in saved_routes], ignore_index=True)
    titles = stretches.format_titles(pd.Index(table["stretch"].dropna().unique(), int))
    return table.assign(name=table["stretch"].map(titles)).round({"from_m": 0, "to_m": 0})[columns]
