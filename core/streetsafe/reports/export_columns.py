"""The export columns of the `photos` and `stretches` layers."""

from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd
import shapely

from streetsafe.arrays import FloatArray
from streetsafe.i18n import tr
from streetsafe.imagery.corrections import format_corrections
from streetsafe.photo_status import PhotoStatus
from streetsafe.planning.problem_types import get_problem_title
from streetsafe.rejection_reasons import RejectionReason
from streetsafe.scoring.score_table import VARIABLES_ONLY_WARNING
from streetsafe.scoring.stretch_scores import StretchScores
from streetsafe.scoring.study_results import StudyResults
from streetsafe.scoring.tiers import TIERS
from streetsafe.spatial.datums import DATUMS, LonLatArrays, convert_from_wgs84
from streetsafe.spatial.reference_systems import CoordinateSystem
from streetsafe.tabular.tables import map_unique_values, round_for_export


def add_point_geometry(table: pd.DataFrame) -> pd.DataFrame:
    """Return the table with a `shape` column: a point at `lon` and `lat`, or None where there is no position."""
    return table.assign(shape=np.where(table["lat"].notna(), shapely.points(table[["lon", "lat"]].to_numpy()), None))


def build_photo_layer(results: StudyResults) -> pd.DataFrame:
    """Return the `photos` layer. To add a column to the export, add it here."""
    table = results.photos[results.photos["status"] != PhotoStatus.NAMED].rename(columns={"name": "photo"})
    variables_only_warnings = pd.Series(VARIABLES_ONLY_WARNING, results.variables_only_ids, "str")
    tilted_ids = [photo for photo, quality_record in results.quality_records.items() if quality_record.tilted]
    warnings = variables_only_warnings.combine_first(pd.Series(RejectionReason.TILTED.message, tilted_ids, "str"))
    table["problem"] = results.rejection_reasons.combine_first(warnings)
    table["correction"] = pd.Series(
        {photo: format_corrections(quality_record) for photo, quality_record in results.quality_records.items()},
        dtype="str",
    )
    table["model"] = pd.Series(results.model.card.name, results.scored_photos.index, "str")
    variables = results.model.card.thresholds.names
    columns = ["photo", "lat", "lon", "score", "verdict", *variables, "state", "problem"]
    columns += [
        "heading",
        "taken",
        "author",
        "licence",
        "policy",
        "model",
        "correction",
        *results.diagnosis.condition_names,
    ]
    table = table[columns].join(results.diagnosis.build_view_table())
    return add_point_geometry(table)


def build_stretch_layer(
    results: StudyResults, stretches: StretchScores, problems: pd.DataFrame, complaints: pd.DataFrame | None
) -> pd.DataFrame:
    """Return the `stretches` layer, sorted by rank, with the same translated labels as the UI.

    `problems` are the outstanding problems. `complaints` has each record's `stretch`; None omits the `records` column.
    """
    table = stretches.table.rename(columns={"name": "street"})
    titles = map_unique_values(problems["condition"], get_problem_title)
    table = table.assign(
        id=table.index,
        name=stretches.format_titles(),
        rank=table["rank"].astype("Int64"),
        tier=table["tier"].map({name: tr(title) for name, title in TIERS.items()}).astype("str"),
        length_m=table["length_m"].round(),
        problems=titles.groupby(problems["stretch"])
        .agg(tr("; ").join)
        .reindex(table.index, fill_value="")
        .astype("str"),
    )
    columns = ["id", "name", "street", "rank", "tier", "score", "low", "high", "worst_tenth", "verdict", "length_m"]
    columns += ["problems", "photos", "spots", "on_road", "lat", "lon", "street_type", "skewed_views"]
    if complaints is not None:
        table["records"] = complaints["stretch"].value_counts()
        table["records"] = table["records"].fillna(0).astype(int)
        columns.append("records")
    mean_columns = [*results.model.card.thresholds.names, *results.diagnosis.condition_names]
    return table.sort_values("rank")[[*columns, *mean_columns, "shape"]]


def convert_layer_datum(layer: pd.DataFrame, datum: str) -> pd.DataFrame:
    """Return `layer` converted from WGS 84 to `datum`, a key of `DATUMS` or an EPSG code, and rounded for export.

    `lat` and `lon` stay in WGS 84 if the system is projected, and the columns `easting` and `northing` are added.
    """
    system = None if datum in DATUMS else CoordinateSystem(datum)
    convert: Callable[[FloatArray, FloatArray], LonLatArrays] = (
        system.convert_from_wgs84 if system else partial(convert_from_wgs84, datum=datum)
    )
    x, y = convert(layer["lon"].to_numpy(float), layer["lat"].to_numpy(float))
    shapes = shapely.transform(layer["shape"].to_numpy(), lambda xy: np.column_stack(convert(xy[:, 0], xy[:, 1])))
    columns = {"easting": x, "northing": y} if system and system.is_projected else {"lon": x, "lat": y}
    return round_for_export(layer.assign(**columns, shape=shapes))
