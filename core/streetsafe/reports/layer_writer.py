"""Writes layers as GeoPackage, GeoJSON, Excel or CSV. A layer is a frame with a `shape` column."""

import errno
import io
import os
import warnings
from collections.abc import Mapping
from itertools import pairwise
from pathlib import Path

import pandas as pd
import shapely
from PIL import ImageColor

from streetsafe.i18n import tr
from streetsafe.plotting import palette
from streetsafe.reports.html_writer import TEMPLATE_ENVIRONMENT
from streetsafe.reports.xlsx_writer import encode_workbook
from streetsafe.spatial.hot_spots import CLUSTERS
from streetsafe.tabular import tables

SUFFIXES = (".gpkg", ".geojson", ".csv", ".xlsx")
WGS84_CODE = "EPSG:4326"
Layers = Mapping[str, pd.DataFrame]


def _write_features(frame: pd.DataFrame, target: Path | io.BytesIO, name: str, note: str, *, crs: str | None) -> None:
    """Add a layer to a GeoPackage file or, if the target is in memory, write it as GeoJSON."""
    import geopandas

    in_memory = isinstance(target, io.BytesIO)
    frame = frame[frame["shape"].notna()]
    features = geopandas.GeoDataFrame(frame.drop(columns="shape"), geometry=frame["shape"].to_numpy(), crs=crs)
    # GCJ-02 and BD-09 have no CRS code, and must not be labelled WGS 84.
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        features.to_file(
            target,
            driver="GeoJSON" if in_memory else "GPKG",
            layer=name,
            layer_options={"DESCRIPTION": note},
            dataset_options={} if in_memory else {"VERSION": "1.2"},
        )


def _build_qgis_style(name: str, frame: pd.DataFrame) -> dict[str, object]:
    """Return a row of QGIS's `layer_styles` table, from which it takes a layer's default style."""
    dimension = int(shapely.get_dimensions(frame["shape"].to_numpy()).max(initial=0))
    if "cluster" in frame:
        colours = {"unsafe": palette.UNSAFE, "none": palette.NO_DATA, "safe": palette.SAFE}
        rules = [(f"cluster = '{cluster}'", colour, tr(CLUSTERS[cluster])) for cluster, colour in colours.items()]
    elif "chosen" in frame:
        dimension = 1
        rules = [("chosen", palette.SAFE, tr("Funded")), ("NOT chosen", palette.HIGHLIGHT, tr("Not funded"))]
    else:
        scale = palette.build_score_scale()
        expressions = [f"score >= {low} AND score < {high}" for low, high in pairwise([0, *scale.breaks, 2])]
        rules = [
            (expression, *entry)
            for expression, entry in zip(
                [*expressions, "score IS NULL"], scale.build_legend(tr("No data")), strict=True
            )
        ]
    rules = [
        (expression, ",".join(map(str, ImageColor.getrgb(colour))) + ",255", label)
        for expression, colour, label in rules
    ]
    qml = TEMPLATE_ENVIRONMENT.get_template("style.qml").render(dimension=dimension, rules=rules)
    layer_fields = {"f_table_catalog": "", "f_table_schema": "", "f_table_name": name, "f_geometry_column": "geom"}
    default_fields = {"styleSLD": "", "useAsDefault": True, "description": "", "owner": "", "ui": ""}
    # QGIS orders its style query by `update_time`, and loads no style if the column is missing.
    return {**layer_fields, "styleName": name, "styleQML": qml, **default_fields, "update_time": pd.NaT}


def _write_geopackage(layers: Layers, path: Path, note: str, *, crs: str | None) -> None:
    import pyogrio

    try:
        for name, frame in layers.items():
            _write_features(frame, path, name, note, crs=crs)
            # GDAL writes the spatial index last, and does not report it if the disk fills then.
            if not pyogrio.read_info(path, name)["capabilities"]["fast_spatial_filter"]:
                raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        pyogrio.write_dataframe(
            pd.DataFrame([_build_qgis_style(*layer) for layer in layers.items()]), path, "layer_styles"
        )
    except (pyogrio.errors.DataSourceError, pyogrio.errors.DataLayerError) as error:
        raise OSError(str(error)[:200]) from error


def write_layers(layers: Layers, path: Path, note: str, *, crs: str | None = WGS84_CODE) -> None:
    """Write `layers` in the format of the suffix of `path`. GeoJSON and CSV take exactly one layer.

    `note` is the layer description, or the "about" sheet in Excel. `crs` is the EPSG code of the shapes, if any.
    """
    if path.suffix.lower() == ".csv":
        (frame,) = layers.values()
        path.write_bytes(tables.encode_csv(frame.drop(columns="shape")))
    elif path.suffix.lower() == ".xlsx":
        path.write_bytes(encode_workbook({name: frame.drop(columns="shape") for name, frame in layers.items()}, note))
    elif path.suffix.lower() == ".geojson":
        # GDAL does not report a failure to write the end of a file, so Python writes it.
        ((name, frame),) = layers.items()
        content = io.BytesIO()
        _write_features(frame, content, name, note, crs=crs)
        path.write_bytes(content.getbuffer())
    else:
        _write_geopackage(layers, path, note, crs=crs)
