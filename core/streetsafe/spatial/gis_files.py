"""Reads boundaries, districts, roads and points from GeoJSON, GeoPackage, KML, DXF, shapefiles and geodatabases."""

import re
from collections.abc import Sequence
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory
from typing import Any, Literal
from zipfile import BadZipFile, ZipFile

import numpy as np
import pandas as pd
import shapely

from streetsafe.arrays import FloatArray, GeometryArray
from streetsafe.errors import InputError
from streetsafe.i18n import Message, gettext_noop
from streetsafe.spatial.attribute_fields import VectorLayer, align_fields
from streetsafe.spatial.datums import DATUMS, convert_to_wgs84
from streetsafe.spatial.reference_systems import CoordinateSystem
from streetsafe.spatial.shapefiles import SHAPEFILE_SUFFIXES, read_shapefile
from streetsafe.tabular.cells import InputTable
from streetsafe.zip_archives import open_zip

_ARCHIVE_SUFFIXES = (".zip", ".kmz")
_SINGLE_FILE_SUFFIXES = (".geojson", ".gpkg", ".kml", ".dxf")
GIS_SUFFIXES = (*_SINGLE_FILE_SUFFIXES, ".json", ".shp", *_ARCHIVE_SUFFIXES)
MAX_BYTES = 2**30
GeometryKind = Literal["points", "lines", "polygons"]
_DIMENSIONS = {"points": 0, "lines": 1, "polygons": 2}
_KML_DISPLAY_FIELDS = [
    "timestamp",
    "begin",
    "end",
    "tessellate",
    "extrude",
    "visibility",
    "drawOrder",
    "altitudeMode",
    "icon",
]
_DXF_DISPLAY_FIELDS = ["PaperSpace", "SubClasses", "Linetype", "EntityHandle"]
_GEODATABASE_TABLE_PATTERN = re.compile(r"a[0-9a-f]{8}\.gdbtabl[ex]")
_NO_GEOMETRY_MESSAGES = {
    "points": gettext_noop("{file} contains no points. Choose a file that has points."),
    "lines": gettext_noop("{file} contains no lines. Choose a file in which the roads are lines."),
    "polygons": gettext_noop("{file} contains no polygons. Choose a file in which each area is a closed shape."),
}


def _extract_geodatabases(archive: ZipFile, members: dict[str, str], temporary_directory: Path) -> list[Path]:
    """Extract the tables of each File Geodatabase in `archive`. `members` maps lower-case names to member names."""
    directories: dict[PurePosixPath, Path] = {}
    for name, member in members.items():
        member_path = PurePosixPath(name)
        if _GEODATABASE_TABLE_PATTERN.fullmatch(member_path.name):
            directory = directories.setdefault(member_path.parent, temporary_directory / f"{len(directories)}.gdb")
            directory.mkdir(exist_ok=True)
            (directory / member_path.name).write_bytes(archive.read(member))
    return list(directories.values())


def _extract_gis_files(path: Path, temporary_directory: Path) -> list[Path]:
    """Extract a zip's GIS files to `temporary_directory` and return their paths.

    Member names are not used on disk, except the fixed names of geodatabase tables.
    """
    with open_zip(path) as archive:
        if sum(member.file_size for member in archive.infolist()) > MAX_BYTES:
            raise InputError(
                Message(
                    "{path} is larger than 1 GB when unzipped. Clip the data to your study area and try again.",
                    path=path.name,
                )
            )
        members = {name.lower(): name for name in archive.namelist() if "__MACOSX" not in name}
        layer_names = [name for name in members if name.endswith(".shp")]
        layer_names = layer_names or [name for name in members if name.endswith(_SINGLE_FILE_SUFFIXES)]
        extracted_paths = []
        for index, name in enumerate(layer_names):
            suffix = Path(name).suffix
            extracted_paths.append(temporary_directory / f"{index}{suffix}")
            for member_suffix in SHAPEFILE_SUFFIXES if suffix == ".shp" else [suffix]:
                member = members.get(name.removesuffix(suffix) + member_suffix)
                if member:
                    extracted_paths[-1].with_suffix(member_suffix).write_bytes(archive.read(member))
        return extracted_paths or _extract_geodatabases(archive, members, temporary_directory)


def _read_drawing(path: Path, display_name: str, datum: str, kinds: Sequence[GeometryKind]) -> Any:
    """Return the model space of the DXF file `path`. Closed lines are polygons if `kinds` has these."""
    import pyogrio

    if datum in DATUMS:
        raise InputError(
            Message(
                "{name} is a drawing, which does not name its coordinate system. Enter the coordinate system (datum), "
                "such as EPSG:4547.",
                name=display_name,
            )
        )
    layer = pyogrio.read_dataframe(str(path), on_invalid="fix")
    if "polygons" in kinds:
        layer.geometry = layer.geometry.mask(layer.geometry.is_ring, shapely.build_area(layer.geometry.to_numpy()))
    return layer[layer["PaperSpace"] != 1].drop(columns=_DXF_DISPLAY_FIELDS, errors="ignore")


def _read_layers(
    path: Path, display_name: str, datum: str, kinds: Sequence[GeometryKind], encoding: str | None
) -> list[Any]:
    """Return each layer of `path` as a GeoDataFrame. `encoding` applies only to shapefiles."""
    import pyogrio

    suffix = path.suffix.lower()
    if suffix in _ARCHIVE_SUFFIXES:
        with TemporaryDirectory(ignore_cleanup_errors=True) as temporary_directory:
            return [
                layer
                for file in _extract_gis_files(path, Path(temporary_directory))
                for layer in _read_layers(file, display_name, datum, kinds, encoding)
            ]
    if suffix == ".shp":
        return [read_shapefile(path, display_name, encoding)]
    if suffix == ".dxf":
        return [_read_drawing(path, display_name, datum, kinds)]
    # Layers are read by index, because two KML <Folder> elements can have the same name.
    layer_indices = [index for index, (_, geometry) in enumerate(pyogrio.list_layers(path)) if geometry]
    layers = [pyogrio.read_dataframe(str(path), index, on_invalid="fix") for index in layer_indices]
    return [layer.drop(columns=_KML_DISPLAY_FIELDS if suffix == ".kml" else [], errors="ignore") for layer in layers]


def _build_attribute_table(layers: list[Any], display_name: str) -> InputTable:
    """Return the fields of all layers as text."""
    frames = [pd.DataFrame(layer.drop(columns=layer.geometry.name)) for layer in layers]
    frames = [frame.loc[:, frame.dtypes != "object"].convert_dtypes().astype("str").fillna("") for frame in frames]
    frames = [table.cells for table in align_fields([InputTable(display_name, frame) for frame in frames])]
    cells = pd.concat(frames, ignore_index=True).fillna("").apply(lambda column: column.str.strip())
    return InputTable(display_name, cells.set_axis(cells.index + 1), ".")


def _remove_origin_vertices(shape: shapely.Geometry) -> shapely.MultiLineString:
    """Return the lines in `shape` without their vertices at 0, 0."""
    parts = [vertices[vertices.any(axis=1)] for vertices in map(shapely.get_coordinates, shapely.get_parts(shape))]
    return shapely.MultiLineString([vertices for vertices in parts if len(vertices) > 1])


def _repair_lines(layer: Any) -> tuple[Any, int]:
    """Return `layer` without line vertices at 0, 0, which stand for a missing position, and the repaired line count."""
    shapes = layer.geometry.to_numpy().copy()
    vertices, shape_indices = shapely.get_coordinates(shapes, return_index=True)
    indices = np.unique(shape_indices[~vertices.any(axis=1)])
    indices = indices[shapely.get_dimensions(shapes[indices]) == _DIMENSIONS["lines"]]
    for index in indices:
        shapes[index] = _remove_origin_vertices(shapes[index])
    return layer.set_geometry(shapes, crs=layer.crs) if len(indices) else layer, len(indices)


def _validate_crs_bounds(x: FloatArray, y: FloatArray, datum: str, display_name: str) -> None:
    crs = CoordinateSystem(datum)
    if crs.covers_native_points(x, y).any():
        return
    if crs.covers_native_points(y, x).any():
        raise InputError(
            Message(
                "The coordinates in {name} fit {datum} only if X and Y are swapped. Swap them in the file.",
                name=display_name,
                datum=datum,
            )
        )
    raise InputError(
        Message(
            "The coordinates in {name} lie outside the area of {datum}. Check that you chose the right coordinate "
            "system (datum).",
            name=display_name,
            datum=datum,
        )
    )


def _convert_layer_to_wgs84(layer: Any, datum: str, display_name: str) -> GeometryArray:
    """Return the geometries of `layer` in WGS 84. `datum` applies unless the file declares a projected CRS."""
    if layer.crs is not None and layer.crs.is_projected:
        layer, datum = layer.to_crs(4326), datum if datum in DATUMS else "wgs84"
    shapes = shapely.force_2d(layer.geometry.to_numpy())
    coordinates = shapely.get_coordinates(shapes)
    if datum not in DATUMS:
        _validate_crs_bounds(coordinates[:, 0], coordinates[:, 1], datum, display_name)
    x, y = np.abs(coordinates).max(0)
    if datum in DATUMS and max(x, y) > 360:
        raise InputError(
            Message(
                "The coordinates in {name} are not in degrees, and the file does not name its coordinate system. "
                "Enter the coordinate system (datum), such as EPSG:32648.",
                name=display_name,
            )
        )
    if datum in DATUMS and y > 90:
        raise InputError(
            Message(
                "{name} has a latitude of {y:.2f}, which is out of range. Are latitude and longitude swapped?",
                name=display_name,
                y=y,
            )
        )
    return shapely.transform(shapes, lambda xy: np.column_stack(convert_to_wgs84(xy[:, 0], xy[:, 1], datum)))


def read_shapes(
    path: Path, kinds: Sequence[GeometryKind], datum: str = "wgs84", encoding: str | None = None
) -> VectorLayer:
    """Return the features of the geometry `kinds` from all layers of `path`, in WGS 84."""
    from pyogrio.errors import DataLayerError, DataSourceError

    is_geodatabase = path.suffix.lower() == ".gdb" and path.is_dir()
    is_supported = is_geodatabase or (path.suffix.lower() in GIS_SUFFIXES and path.is_file())
    if (
        not is_supported
        or sum(file.stat().st_size for file in (path.iterdir() if is_geodatabase else [path])) > MAX_BYTES
    ):
        raise InputError(
            Message(
                "{path} must be a GeoJSON, GeoPackage, KML, KMZ or DXF file, a zipped shapefile or a File Geodatabase, "
                "and must not be larger than 1 GB.",
                path=path.name,
            )
        )
    try:
        layers = _read_layers(path, path.name, datum, kinds, encoding)
    except (DataSourceError, DataLayerError, UnicodeError, BadZipFile) as error:
        raise InputError(
            Message(
                "{path} cannot be read. Export it again from your GIS software, and include all the files that belong "
                "to it.",
                path=path.name,
            )
        ) from error
    if not layers and path.suffix.lower() == ".zip":
        raise InputError(
            Message(
                "{path} holds no shapefile, File Geodatabase, GeoJSON, GeoPackage, KML or DXF file. Export the data in "
                "one of these formats.",
                path=path.name,
            )
        )
    matching_layers = []
    repaired_count = 0
    for layer, layer_repaired_count in map(_repair_lines, layers):
        repaired_count += layer_repaired_count
        shapes = layer.geometry.to_numpy()
        is_requested = np.isin(shapely.get_dimensions(shapes), [_DIMENSIONS[kind] for kind in kinds])
        is_requested &= ~shapely.is_empty(shapes)
        if is_requested.any():
            matching_layers.append(layer[is_requested])
    if not matching_layers:
        raise InputError(Message(_NO_GEOMETRY_MESSAGES[kinds[0]], file=path.name))
    shapes = np.concatenate([_convert_layer_to_wgs84(layer, datum, path.name) for layer in matching_layers])
    table = _build_attribute_table(matching_layers, path.name)
    note = Message("Lines from which a point at 0, 0 was removed: {count:,}.", count=repaired_count)
    valid_shapes = pd.Series(shapely.make_valid(shapes, method="structure"), table.cells.index)
    return VectorLayer(valid_shapes, table, (note,) if repaired_count and "lines" in kinds else ())
