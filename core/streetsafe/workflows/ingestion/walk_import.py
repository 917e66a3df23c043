"""Imports walks from a track or GIS file, or from vertices drawn on the map."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from streetsafe.errors import NO_ANSWERS, Answers
from streetsafe.files import format_source_name, require_existing_path
from streetsafe.spatial.distance_limits import extract_vertices
from streetsafe.spatial.walk_routes import (
    build_route,
    normalise_walk_name,
    read_routes,
    validate_routes,
)
from streetsafe.storage import imports, walks
from streetsafe.storage.database import Study
from streetsafe.workflows.ingestion import distance_checks


def save_drawn_walk(study: Study, name: str, vertices: Sequence[tuple[float, float]]) -> str:
    """Save a walk through the (lat, lon) `vertices`, and return its normalised name."""
    routes = {normalise_walk_name(name): build_route(vertices)}
    validate_routes(routes)
    walks.add_walks(study, routes)
    return next(iter(routes))


def import_walks(
    study: Study,
    path: Path,
    datum: str = "wgs84",
    encoding: str | None = None,
    name: str | None = None,
    answers: Answers = NO_ANSWERS,
) -> list[str]:
    """Save the walks in `path`, and return their names. `name` defaults to the feature names, then the file stem."""
    require_existing_path(path)
    routes = read_routes(path, datum, encoding, name)
    validate_routes(routes)
    distance_checks.check_distance_to_study(
        study, extract_vertices(pd.Series(routes)), path.name, answers, allow_partial=True
    )
    with imports.record_import(study, "walk", format_source_name(path), datum) as importing:
        walks.add_walks(importing, routes)
    return list(routes)
