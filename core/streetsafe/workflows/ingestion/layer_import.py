"""Imports a GIS layer into a study: the area, roads, districts, population points or destinations."""

from dataclasses import dataclass
from pathlib import Path

import pandas as pd
import shapely

from streetsafe.errors import NO_ANSWERS, Answers, InputError
from streetsafe.files import format_source_name, require_existing_path
from streetsafe.i18n import Message, join_messages
from streetsafe.spatial import attribute_fields, road_attributes
from streetsafe.spatial.attribute_fields import NO_FIELD, VectorLayer
from streetsafe.spatial.distance_limits import extract_vertices
from streetsafe.spatial.gis_files import GeometryKind, read_shapes
from streetsafe.spatial.locations import read_points
from streetsafe.spatial.road_checks import check_roads
from streetsafe.storage import imports, layers
from streetsafe.storage.database import Study
from streetsafe.storage.examples import require_user_study
from streetsafe.tabular.tables import TABLE_SUFFIXES
from streetsafe.workflows.ingestion import distance_checks

_GEOMETRY_KINDS_BY_LAYER: dict[layers.LayerName, list[GeometryKind]] = {
    "area": ["polygons"],
    "roads": ["lines"],
    "districts": ["polygons"],
    **{layer: ["points", "polygons"] for layer in layers.POINT_LAYERS},
}


@dataclass(frozen=True)
class LayerImportSummary:
    feature_count: int
    note: Message
    """Message that names the attribute field that was read."""


def read_layer(
    layer: layers.LayerName,
    path: Path,
    datum: str = "wgs84",
    encoding: str | None = None,
    answers: Answers = NO_ANSWERS,
) -> VectorLayer:
    """Return the features in `path` whose geometry type is valid for `layer`, with all attribute fields."""
    require_existing_path(path)
    if layer in layers.POINT_LAYERS and path.suffix.lower() in TABLE_SUFFIXES:
        return read_points(path, datum, encoding, answers)
    return read_shapes(path, _GEOMETRY_KINDS_BY_LAYER[layer], datum, encoding)


def infer_layer_field(layer: layers.LayerName, features: VectorLayer) -> str | None:
    """Return the attribute field of the names or weights, `NO_FIELD`, or None if it is ambiguous."""
    return (
        attribute_fields.detect_weight_field(features.table)
        if layer == "weights"
        else attribute_fields.detect_name_field(features.table)
    )


def _format_field_note(layer: layers.LayerName, field: str) -> Message:
    if field == NO_FIELD and layer == "weights":
        return Message("No field of weights was read, so every feature has the same weight.")
    if field == NO_FIELD:
        return Message("No field of names was read, so the features have no names.")
    if layer == "weights":
        return Message('The weights were read from the field "{field}".', field=field)
    return Message('The names were read from the field "{field}".', field=field)


def _build_layer_rows(layer: layers.LayerName, features: VectorLayer, field: str) -> pd.DataFrame:
    """Return the stored columns `name` and `shape`, plus `weight` for weights, and `ROAD_ATTRIBUTES` for roads."""
    names = attribute_fields.read_names(
        features.table, attribute_fields.detect_name_field(features.table) if layer == "weights" else field
    )
    table = pd.DataFrame({"name": names, "shape": features.shapes})
    shapes = features.shapes.to_numpy()
    if layer == "weights":
        return table.assign(
            weight=attribute_fields.read_weights(features.table, field), shape=shapely.point_on_surface(shapes)
        )
    if layer == "roads":
        parts, row_indices = shapely.get_parts(shapes, return_index=True)
        table = table.join(road_attributes.read_road_attributes(features.table.cells))
        return table.iloc[row_indices].assign(shape=parts)[shapely.length(parts) > 0]
    return table


def import_layer(
    study: Study,
    layer: layers.LayerName,
    path: Path,
    datum: str = "wgs84",
    encoding: str | None = None,
    field: str | None = None,
    answers: Answers = NO_ANSWERS,
) -> LayerImportSummary:
    """Replace `layer` with the features in `path`. `field` is the attribute of the names or weights, or `NO_FIELD`."""
    require_user_study(study)
    features = read_layer(layer, path, datum, encoding, answers)
    field = attribute_fields.resolve_field(features.table, field) if field else infer_layer_field(layer, features)
    if field is None:
        raise InputError(
            Message(
                "It is not clear which field of {file} holds the weights. Choose one with --field: {fields}. To give "
                "every feature the same weight, use --field none.",
                file=path.name,
                fields=", ".join(features.table.cells),
            )
        )
    table = _build_layer_rows(layer, features, field)
    if layer == "roads":
        check_roads(table["shape"], path.name, answers)
    vertices = extract_vertices(table["shape"])
    # The area defines the study's location, so it is exempt from the distance check.
    if layer != "area":
        distance_checks.check_distance_to_study(
            study, vertices, path.name, answers, allow_partial=True, ignored_layer=layer
        )
    with imports.record_import(study, layer, format_source_name(path), datum) as importing:
        layers.store_layer(importing, layer, table)
    if layer == "roads":
        with study.edit_settings() as settings:
            settings.roads_credit = None
    note = join_messages(_format_field_note(layer, field), *features.notes)
    class_field = road_attributes.detect_class_field(features.table.cells) if layer == "roads" else None
    if class_field:
        note = join_messages(note, Message('The road classes were read from the field "{field}".', field=class_field))
    return LayerImportSummary(len(table), note)
