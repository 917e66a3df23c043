"""Panel that imports and previews a study's GIS layers: roads, districts and weights."""

import numpy as np
import pandas as pd
import shapely
import streamlit as st
from streamlit.runtime.uploaded_file_manager import UploadedFile

from streetsafe.errors import Answers
from streetsafe.i18n import gettext_noop, tr
from streetsafe.plotting import maps, palette
from streetsafe.spatial.attribute_fields import NO_FIELD, format_field_previews
from streetsafe.spatial.gis_files import GIS_SUFFIXES
from streetsafe.tabular import tables
from streetsafe.ui import inputs, jobs, map_panel, questions, session, text
from streetsafe.workflows.ingestion import layer_import
from streetsafe.workflows.queries import POINT_LAYERS, LayerName, count_layer_features, read_layer
from streetsafe.workflows.studies import Study

_DESTINATION_HELP = gettext_noop(
    "A file of points or polygons, or a table with lat and lon columns. Work within walking distance gets a higher "
    "priority in the programme."
)
LAYERS: dict[LayerName, tuple[str, str]] = {
    "roads": (
        gettext_noop("Roads"),
        gettext_noop("A file of lines with a name field. The stretches follow these roads and take their names."),
    ),
    "districts": (
        gettext_noop("Districts"),
        gettext_noop("A file of polygons with a name field. Scores are summarised for each district."),
    ),
    "schools": (gettext_noop("Schools"), _DESTINATION_HELP),
    "care_homes": (gettext_noop("Care homes"), _DESTINATION_HELP),
    "stops": (gettext_noop("Transit stops"), _DESTINATION_HELP),
    "weights": (
        gettext_noop("Population"),
        gettext_noop(
            "A file of points or polygons, or a table with lat and lon columns. A population field is optional. "
            "Places near these features get a higher priority."
        ),
    ),
}
IMPORT_RESULT_KEY = "layer-added"


def _select_field(layer: LayerName, file: UploadedFile, datum: str, encoding: inputs.EncodingChoice) -> str | None:
    """Render a selector for the name or weight field. Return None if `file` is invalid or no field is selected."""
    cache_key = f"{file.file_id}-{datum}-{encoding.name}"
    if st.session_state.get("layer-fields", {}).get("reading") != cache_key:
        features = None
        with text.catch_input_errors(), inputs.save_temporary_copy(file) as path, encoding.prompt_on_error():
            features = layer_import.read_layer(layer, path, datum, encoding.name)
        if features is None:
            return None
        st.session_state["layer-fields"] = {
            "reading": cache_key,
            "titles": format_field_previews(features.table),
            "likely": layer_import.infer_layer_field(layer, features),
        }
    cached_fields = st.session_state["layer-fields"]
    titles = cached_fields["titles"] | {
        NO_FIELD: tr("None: the same weight for all") if layer == "weights" else tr("No names")
    }
    return st.selectbox(
        tr("Field with the weights") if layer == "weights" else tr("Field with the names"),
        titles,
        index=list(titles).index(cached_fields["likely"]) if cached_fields["likely"] else None,
        format_func=titles.__getitem__,
        placeholder=tr("Choose a field"),
        key=session.make_choice_key(f"layer-field-{cache_key}"),
    )


def render_layer_panel(study: Study) -> None:
    left, right = st.columns([2, 3], gap="large")
    with left, text.catch_input_errors():
        titles = {name: tr(title) for name, (title, _) in LAYERS.items()}
        layer = st.selectbox(tr("Layer"), titles, format_func=titles.__getitem__, key=session.make_choice_key("layer"))
        suffixes = [*GIS_SUFFIXES, *(tables.TABLE_SUFFIXES if layer in POINT_LAYERS else ())]
        file = st.file_uploader(tr(LAYERS[layer][1]), suffixes, key=f"layer-{layer}")
        datum = inputs.select_datum("layer-datum")
        encoding = inputs.select_encoding(file)
        field = _select_field(layer, file, datum, encoding) if file else None
        button_label = tr("Replace the layer") if count_layer_features(study, layer) else tr("Add the layer")
        is_submitted = st.button(button_label, disabled=not field)
        if file and field:

            def run_import(answers: Answers) -> layer_import.LayerImportSummary:
                with inputs.save_temporary_copy(file) as path:
                    return layer_import.import_layer(study, layer, path, datum, encoding.name, field, answers)

            stored_layer = questions.run_with_prompts(study, f"{file.file_id}-{datum}", run_import, start=is_submitted)
            if stored_layer:
                # Rerun, because the step list and the button above were rendered before the layer was stored.
                st.session_state[IMPORT_RESULT_KEY] = stored_layer.note
                st.rerun()
        if IMPORT_RESULT_KEY in st.session_state:
            st.success(text.escape_markdown(st.session_state.pop(IMPORT_RESULT_KEY)))
        if layer == "roads" and st.button(
            tr("Get the roads from OpenStreetMap"), disabled=jobs.is_running(study, "roads")
        ):
            jobs.start_job(study, "roads")
        jobs.render_job_panel(study, "roads", int)
        st.caption(tr("To undo an import, open “Imports” on the Study page."))
    with right:
        table = read_layer(study, layer)
        points = session.get_results(study).mappable_photos
        map_layers = [maps.build_point_layer(points, np.zeros(len(points), int), [palette.PHOTOGRAPHED])]
        if len(table) and layer in POINT_LAYERS:
            centres = shapely.point_on_surface(table["shape"].to_numpy())
            positions = pd.DataFrame(shapely.get_coordinates(centres), columns=["lon", "lat"])
            map_layers.append(maps.build_point_layer(positions, np.zeros(len(table), int), [palette.FOREGROUND]))
        elif len(table):
            map_layers.append(maps.build_outline_layer(table["shape"].to_numpy()))
        map_panel.render_map(study, "layer-map", map_panel.get_study_bounds(study), map_layers)
        st.caption(tr("Number of features in this layer: {count:,}.", count=len(table)))
