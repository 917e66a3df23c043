"""The form that exports layers for a GIS or a spreadsheet."""

from pathlib import Path
from tempfile import TemporaryDirectory

import streamlit as st

from streetsafe.i18n import gettext_noop, tr
from streetsafe.spatial.export_systems import EXPORT_SYSTEMS
from streetsafe.ui import inputs, session, text
from streetsafe.ui.reporting import created_files
from streetsafe.workflows.reporting import layer_export
from streetsafe.workflows.studies import Study

EXPORT_FORMATS = {".gpkg": "GeoPackage", ".xlsx": "Excel", ".geojson": "GeoJSON", ".csv": "CSV"}
LAYER_TITLES = {
    "photos": gettext_noop("Photos"),
    "stretches": gettext_noop("Stretches"),
    "projects": gettext_noop("Projects"),
    "packages": gettext_noop("Packages"),
}


def _select_coordinate_system() -> str:
    titles = EXPORT_SYSTEMS | {"epsg": gettext_noop("EPSG code")}
    choice = inputs.select_option(tr("Coordinate system (datum)"), titles, key=session.make_choice_key("export-datum"))
    if choice != "epsg":
        return choice
    return st.text_input(tr("EPSG code"), placeholder="EPSG:4547", key=session.make_key("export-epsg"), width=240)


def _create_export(study: Study, suffix: str, layer: str | None, system_name: str) -> None:
    with st.spinner(tr("Writing the file")), TemporaryDirectory(ignore_cleanup_errors=True) as temporary_directory:
        output_path = Path(temporary_directory, "export" + suffix)
        system = layer_export.export_study(study, output_path, system_name, layer)
        file_name = "-".join(filter(None, [study.file_stem, layer, system.replace(":", "")])) + suffix
        created_files.store_file(study, "export", file_name, output_path.read_bytes())


def render_export_panel(study: Study) -> None:
    st.subheader(tr("Data"))
    st.write(
        tr(
            "GeoPackage and Excel files contain every layer, and so your notes and owners too. GeoJSON and CSV files "
            "contain one layer."
        )
    )
    suffix = inputs.select_option(tr("Format"), EXPORT_FORMATS, key=session.make_choice_key("export-format"))
    layer = None
    if suffix not in layer_export.MULTI_LAYER_SUFFIXES:
        layer = inputs.select_option(tr("Layer"), LAYER_TITLES, key=session.make_choice_key("export-layer"))
    system_name = _select_coordinate_system()
    if st.button(tr("Create the file")):
        with text.catch_input_errors():
            _create_export(study, suffix, layer, system_name)
    created_files.render_files(study, "export")
