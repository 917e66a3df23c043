"""Sampling plan: sets a study's area, fetches its roads, and generates evenly spaced planned points."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import shapely

from streetsafe.errors import NO_ANSWERS, Answers, InputError
from streetsafe.i18n import Message, gettext_noop
from streetsafe.progress import ProgressCallback, ProgressUpdate, ignore_progress
from streetsafe.spatial import osm, sampling
from streetsafe.storage import examples, imports, layers, photos
from streetsafe.storage.database import Study
from streetsafe.storage.locking import StudyOperation, with_study_lock
from streetsafe.storage.photos import select_filled_points
from streetsafe.workflows.ingestion.layer_import import import_layer

DEFAULT_SPACING_METRES = 50


def set_area_by_name(study: Study, place_name: str) -> str:
    """Set the area to the OpenStreetMap boundary of `place_name`, and return the full name of the match."""
    name, shape = osm.fetch_boundary(place_name)
    with imports.record_import(study, "area", f"OpenStreetMap: {name}") as importing:
        layers.store_layer(importing, "area", pd.DataFrame({"name": [name], "shape": [shape]}))
    return name


def set_area_by_vertices(study: Study, vertices: list[tuple[float, float]]) -> None:
    """Set the area to a polygon. `vertices` are (lon, lat) pairs in WGS 84."""
    shape = shapely.make_valid(shapely.Polygon(vertices), method="structure") if len(vertices) > 2 else None
    if shape is None or not shape.area:
        raise InputError(Message("An area needs at least three corners that are not in a straight line."))
    with imports.record_import(study, "area", "") as importing:
        layers.store_layer(importing, "area", pd.DataFrame({"shape": [shape]}))


def get_study_boundary(study: Study) -> shapely.Geometry | None:
    """Return the polygon that planned points must lie in, or None if `study` has none."""
    if layers.count_layer_features(study, "area"):
        return get_study_area(study)
    if study.settings.example == "dujiangyan":
        # The city's boundary has no licence and cannot be bundled. These distances yield a polygon inside it.
        return sampling.compute_covered_area(
            examples.read_planned_points("dujiangyan"), buffer_metres=1300, inset_metres=2300, margin_metres=200
        )
    return None


def get_study_area(study: Study) -> shapely.Geometry | None:
    """Return the area layer's union or, if it is empty, the buffered convex hull of the study's points, or None."""
    area = layers.read_layer(study, "area")
    if len(area):
        return shapely.union_all(area["shape"].to_numpy())
    points = photos.read_photo_table(study)[["lon", "lat"]].dropna().to_numpy()
    return shapely.multipoints(points).convex_hull.buffer(0.002) if len(points) else None


@with_study_lock(StudyOperation.IMPORT)
def import_osm_roads(study: Study, progress: ProgressCallback = ignore_progress) -> int:
    """Replace the roads layer with OpenStreetMap roads, and return the number of road segments."""
    examples.require_user_study(study)
    area = get_study_area(study)
    if area is None:
        raise InputError(Message("This study has no area yet. Choose its area on the Study page first."))
    progress(ProgressUpdate(gettext_noop("Downloading roads from OpenStreetMap"), 0, 0))
    roads = osm.fetch_roads(area)
    with imports.record_import(study, "roads", "OpenStreetMap") as importing:
        layers.store_layer(importing, "roads", roads)
    with study.edit_settings() as settings:
        settings.roads_credit = layers.OSM_ATTRIBUTION
    return len(roads)


def set_area_and_roads(
    study: Study,
    area: str | Path | None,
    roads: Path | None,
    datum: str = "wgs84",
    encoding: str | None = None,
    *,
    may_fetch: bool = True,
    answers: Answers = NO_ANSWERS,
) -> list[Message]:
    """Set the area from a place name or a file, ensure that the study has roads, and return notes on the lookups.

    If `roads` is None and `may_fetch` is true, roads are fetched from OpenStreetMap when the study has none, or has
    OpenStreetMap roads for an earlier area. User-imported roads are preserved.
    """
    notes = []
    if isinstance(area, Path):
        import_layer(study, "area", area, datum, encoding)
    elif area:
        notes.append(Message("Area: {name}", name=set_area_by_name(study, area)))
    roads_outdated = area and study.settings.roads_credit
    if roads:
        notes.append(import_layer(study, "roads", roads, datum, encoding, answers=answers).note)
    elif may_fetch and (roads_outdated or not layers.count_layer_features(study, "roads")):
        notes.append(Message("Road segments from OpenStreetMap: {count}", count=import_osm_roads(study)))
    return notes


def generate_candidate_points(study: Study, spacing: float, area: shapely.Geometry | None) -> pd.DataFrame:
    """Return candidate points `spacing` metres apart within `area`: along the roads, or on a grid if there are none."""
    roads = layers.read_layer(study, "roads")
    if len(roads):
        points = sampling.sample_along_roads(roads["shape"].to_numpy(), spacing)
        return points if area is None else points[shapely.contains_xy(area, points["lon"], points["lat"])]
    if area is None:
        raise InputError(Message("This study has no area yet. Choose its area on the Study page first."))
    return sampling.sample_grid(area, spacing)


@dataclass(frozen=True)
class SamplingPlanSummary:
    """Numbers of candidate points (`possible`) and of new planned points (`planned`). Jobs serialise it to JSON."""

    possible: int
    planned: int


@with_study_lock(StudyOperation.IMPORT)
def plan_points(
    study: Study,
    spacing: float = DEFAULT_SPACING_METRES,
    count: int | None = None,
    progress: ProgressCallback = ignore_progress,
    *,
    refresh_roads: bool = False,
) -> SamplingPlanSummary:
    """Plan `count` points in total, or all candidates if it is None, and return the candidate and new point counts.

    Points that already have a photo are preserved and count towards `count`. `spacing` is in metres. With
    `refresh_roads`, the roads are first fetched from OpenStreetMap.
    """
    if not 5 <= spacing <= 5000 or (count is not None and count < 1):
        raise InputError(
            Message("The spacing must be between 5 and 5,000 metres, and the number of points must be at least 1.")
        )
    if refresh_roads:
        import_osm_roads(study, progress)
    progress(ProgressUpdate(gettext_noop("Placing the points"), 0, 0))
    candidate_points = generate_candidate_points(study, spacing, get_study_boundary(study))
    if candidate_points.empty:
        raise InputError(
            Message(
                "No points could be placed in the area. Check that the area contains roads and that both use the "
                "right coordinate system (datum), or choose a smaller spacing."
            )
        )
    filled = select_filled_points(photos.read_photo_table(study))
    new_point_count = max(0, min(count or len(candidate_points), len(candidate_points)) - len(filled))
    existing_coordinates = (filled["lon"].to_numpy(), filled["lat"].to_numpy()) if len(filled) else None
    selected_points = candidate_points.iloc[
        sampling.sample_farthest_points(
            candidate_points["lon"].to_numpy(),
            candidate_points["lat"].to_numpy(),
            new_point_count,
            existing_coordinates,
        )
    ]
    numbers = np.arange(len(selected_points)) + photos.get_next_point_number(study)
    with imports.record_import(study, "plan", "") as importing:
        photos.replace_plan(
            importing, selected_points.round(6).assign(name=[f"point-{number:03}" for number in numbers])
        )
    with study.edit_settings() as settings:
        settings.spacing = spacing
    return SamplingPlanSummary(len(candidate_points), len(selected_points))
