"""Selects the location at which a provider is queried for each planned point.

Locations are held in memory. A stored point moves only when its photo is stored, so a failed download moves none.
"""

from functools import cached_property

import numpy as np
import pandas as pd
import shapely
from scipy.spatial import KDTree

from streetsafe.spatial import sampling
from streetsafe.spatial.projections import project_to_earth_centred
from streetsafe.storage import layers, photos
from streetsafe.storage.database import Study
from streetsafe.storage.photos import select_empty_points, select_filled_points
from streetsafe.workflows.ingestion import sampling_plan

MIN_SEPARATION_METRES = 30
"""A replacement closer than this to a queried location would get the same response."""
MAX_SNAP_METRES = 500
"""A point farther than this from every road is not queried: moving it would sample another location."""
BOUNDARY_INSET_DEGREES = 0.00001
"""About one metre. Locations are inset from the boundary so that rounding cannot move them outside it."""
LOCATION_COLUMNS = ["lat", "lon", "heading"]


def needs_roads(study: Study) -> bool:
    """Return whether `study` has no roads and has empty points with no heading (planned without roads)."""
    return select_empty_points(photos.read_photo_table(study))[
        "heading"
    ].isna().any() and not layers.count_layer_features(study, "roads")


def _is_inside_area(area: shapely.Geometry, points: pd.DataFrame) -> pd.Series:
    return pd.Series(shapely.contains_xy(area, points["lon"], points["lat"]), points.index)


def _compute_initial_locations(study: Study) -> pd.DataFrame:
    """Return each empty point's first query location, and `is_off_road` for those beyond `MAX_SNAP_METRES`.

    A point with no heading snaps to the nearest road in the area.
    """
    locations = select_empty_points(photos.read_photo_table(study))[LOCATION_COLUMNS]
    roads = layers.read_layer(study, "roads")["shape"].to_numpy()
    needs_snapping = locations["heading"].isna()
    boundary = sampling_plan.get_study_boundary(study)
    if boundary is not None:
        if study.settings.example == "dujiangyan":
            # A download by version 0.5.0 may have left points outside the city. Dropping their locations gets them
            # replaced.
            locations = locations[_is_inside_area(boundary, locations)]
        # Other points lie outside only if the area was changed after they were planned.
        needs_snapping = locations["heading"].isna() & _is_inside_area(boundary, locations)
        roads = sampling.clip_lines(roads, boundary.buffer(-BOUNDARY_INSET_DEGREES)) if needs_snapping.any() else roads
    if not (len(roads) and needs_snapping.any()):
        return locations.assign(is_off_road=False)
    planned = locations[needs_snapping]
    snapped = sampling.snap_to_roads(planned, roads).round(6)
    origins, targets = (project_to_earth_centred(points["lon"], points["lat"]) for points in (planned, snapped))
    is_too_far = np.linalg.norm(targets - origins, axis=1) > MAX_SNAP_METRES
    locations.update(snapped[~is_too_far])
    return locations.assign(is_off_road=locations.index.isin(planned.index[is_too_far]))


class QueryLocationSelector:
    """Supplies the query locations of a study's empty points during one download."""

    def __init__(self, study: Study) -> None:
        self._study = study
        locations = _compute_initial_locations(study)
        self._initial_locations = locations[LOCATION_COLUMNS]
        self.off_road_ids = locations.index[locations["is_off_road"]]
        """The empty points that are neither queried nor replaced."""

    @cached_property
    def _candidate_locations(self) -> pd.DataFrame:
        area = sampling_plan.get_study_boundary(self._study) or sampling_plan.get_study_area(self._study)
        return sampling_plan.generate_candidate_points(
            self._study, self._study.settings.spacing, area and area.buffer(-BOUNDARY_INSET_DEGREES)
        )

    def select_next_batch(self, excluded_locations: pd.DataFrame) -> pd.DataFrame:
        """Return `LOCATION_COLUMNS` by photo id. `excluded_locations` has `lat` and `lon` of queries with no photo.

        Replacements are returned only after every initial location has been queried.
        """
        table = photos.read_photo_table(self._study)
        empty_ids = select_empty_points(table).index.difference(self.off_road_ids)
        filled = select_filled_points(table).dropna(subset=["lat", "lon"])
        queried_locations = pd.concat([filled[["lat", "lon"]], excluded_locations])
        initial_locations = self._initial_locations[self._initial_locations.index.isin(empty_ids)]
        positions = pd.MultiIndex.from_frame(initial_locations[["lat", "lon"]])
        unqueried_locations = initial_locations[
            ~positions.isin(pd.MultiIndex.from_frame(queried_locations)) & ~positions.duplicated()
        ]
        if len(unqueried_locations) or empty_ids.empty:
            # Points that an earlier download skipped sort last, so that their failures cannot abort every later run.
            was_skipped = unqueried_locations.index < max(filled.index, default=0)
            return unqueried_locations.iloc[np.argsort(was_skipped, kind="stable")]
        replacements = self._select_replacements(len(empty_ids), queried_locations, len(filled))
        return replacements.set_axis(empty_ids[: len(replacements)])

    def _select_replacements(self, count: int, queried_locations: pd.DataFrame, hit_count: int) -> pd.DataFrame:
        """Return up to `count` evenly spaced new locations. The first `hit_count` `queried_locations` had a photo."""
        candidate_points = self._candidate_locations
        existing_coordinates = None
        if len(queried_locations):
            queried_tree = KDTree(project_to_earth_centred(queried_locations["lon"], queried_locations["lat"]))
            distances, nearest_indices = queried_tree.query(
                project_to_earth_centred(candidate_points["lon"], candidate_points["lat"])
            )
            # Prefer candidates whose nearest query had a photo. This avoids uncovered terrain such as mountains and
            # fields.
            is_near_hit = (distances > MIN_SEPARATION_METRES) & (nearest_indices < hit_count)
            candidate_points = candidate_points[is_near_hit if is_near_hit.any() else distances > MIN_SEPARATION_METRES]
            existing_coordinates = queried_locations["lon"].to_numpy(), queried_locations["lat"].to_numpy()
        selected_indices = sampling.sample_farthest_points(
            candidate_points["lon"].to_numpy(), candidate_points["lat"].to_numpy(), count, existing_coordinates
        )
        return candidate_points.iloc[selected_indices].round(6).reindex(columns=LOCATION_COLUMNS)
