"""Export of a study's results to GeoPackage, GeoJSON, Excel and CSV."""

from functools import cache
from pathlib import Path

import pandas as pd

from streetsafe.files import write_atomically
from streetsafe.i18n import tr
from streetsafe.planning.problem_states import select_outstanding_problems
from streetsafe.reports.export_columns import (
    build_photo_layer,
    build_stretch_layer,
    convert_layer_datum,
)
from streetsafe.reports.layer_writer import SUFFIXES, WGS84_CODE, write_layers
from streetsafe.reports.problem_layer import build_problem_layer
from streetsafe.reports.programme_layers import build_package_layer, build_project_layer
from streetsafe.scoring.spatial_unit_scores import find_clusters, require_layer
from streetsafe.scoring.stretch_scores import StretchScores
from streetsafe.scoring.study_results import DISCLAIMER, StudyResults
from streetsafe.spatial.datums import DATUMS
from streetsafe.spatial.export_systems import resolve_export_system
from streetsafe.spatial.reference_systems import CoordinateSystem
from streetsafe.storage import complaint_records
from streetsafe.storage.database import Study
from streetsafe.tabular.tables import encode_csv
from streetsafe.workflows.planning.complaint_comparison import locate_complaints
from streetsafe.workflows.planning.problem_list import build_problem_list
from streetsafe.workflows.planning.programme import build_programme
from streetsafe.workflows.results import spatial_units
from streetsafe.workflows.results.stretch_scores import compute_stretch_scores
from streetsafe.workflows.results.study_scores import compute_study_results
from streetsafe.workflows.survey.vote_tables import build_vote_export
from streetsafe.workflows.training.labels import build_label_export

MULTI_LAYER_SUFFIXES = (".gpkg", ".xlsx")
_SURVEY_TABLES = {"votes": build_vote_export, "labels": build_label_export}


def _load_stretch_layer(
    study: Study, results: StudyResults, stretches: StretchScores, problems: pd.DataFrame
) -> pd.DataFrame:
    complaints = locate_complaints(study, stretches).records if complaint_records.count_complaint_rows(study) else None
    return build_stretch_layer(results, stretches, select_outstanding_problems(problems), complaints)


def build_layer_tables(
    study: Study, results: StudyResults, datum: str = "wgs84", layer_name: str | None = None
) -> dict[str, pd.DataFrame]:
    """Return all of the study's layers, or only `layer_name`, in `datum` and each with a `shape` column."""
    levels = spatial_units.list_available_levels(study)
    located_names = ["stretches", *levels, "hot_spots", "problems", "projects", "packages"]
    names = ["photos", *(located_names if results.reliable_photos["lat"].notna().any() else [])]
    require_layer(layer_name, names)
    aggregate_level = cache(lambda level: spatial_units.aggregate_scores(study, results, level))
    # GIS formats ignore the case of column names, so a taught condition such as "Score" needs a prefix.
    taught_columns = {name: f"taught_{name}" for name in results.diagnosis.readouts.taught}
    load_stretches = cache(lambda: compute_stretch_scores(study, results))
    load_problems = cache(lambda: build_problem_list(study, results, load_stretches()))
    load_programme = cache(lambda: build_programme(study, results, load_stretches(), problems=load_problems()))
    layers = {}
    for name in [layer_name] if layer_name else names:
        if name == "photos":
            frame = build_photo_layer(results)
        elif name == "stretches":
            frame = _load_stretch_layer(study, results, load_stretches(), load_problems())
        elif name == "problems":
            frame = build_problem_layer(load_problems(), load_stretches())
        elif name == "projects":
            frame = build_project_layer(load_programme(), results, load_stretches())
        elif name == "packages":
            frame = build_package_layer(load_programme(), load_stretches())
        elif name == "hot_spots":
            frame = find_clusters(aggregate_level("hexagons"))[
                ["name", "lat", "lon", "score", "z", "p", "cluster", "shape"]
            ]
        else:
            frame = aggregate_level(name).table
        layers[name] = convert_layer_datum(frame, datum).rename(columns=taught_columns)
    return layers


def get_export_suffixes(layer: str | None) -> tuple[str, ...]:
    """Return the file suffixes that `layer` can be exported to."""
    return (".csv",) if layer in _SURVEY_TABLES else SUFFIXES


def build_survey_csv(study: Study, name: str) -> bytes:
    """Return the study's "votes" or "labels" as a CSV file."""
    return encode_csv(_SURVEY_TABLES[name](study))


def export_study(study: Study, output_path: Path, datum: str = "wgs84", layer: str | None = None) -> str:
    """Write `layer` to `output_path`, and return `datum` as `resolve_export_system` resolves it.

    The default is all layers for GeoPackage or Excel, and otherwise the photos.
    """
    if layer in _SURVEY_TABLES:
        with write_atomically(output_path) as temporary_path:
            temporary_path.write_bytes(build_survey_csv(study, layer))
        return datum
    results = compute_study_results(study)
    positions = results.photos[["lon", "lat"]].dropna()
    datum = resolve_export_system(datum, positions["lon"].to_numpy(), positions["lat"].to_numpy())
    is_multi_layer = output_path.suffix.lower() in MULTI_LAYER_SUFFIXES
    layers = build_layer_tables(study, results, datum, layer or (None if is_multi_layer else "photos"))
    system_title = DATUMS.get(datum) or f"{CoordinateSystem(datum).name} ({datum})"
    note = f"{tr(DISCLAIMER)} {results.model.card.name}; {system_title}. {study.settings.roads_credit or ''}"
    crs = WGS84_CODE if datum == "wgs84" else None if datum in DATUMS else datum
    with write_atomically(output_path) as temporary_path:
        write_layers(layers, temporary_path, note.strip(), crs=crs)
    return datum
