"""The Verdict tab of the Check a photo page: verdict and reasons for uploaded photos."""

import pandas as pd
import streamlit as st
from streamlit.runtime.uploaded_file_manager import UploadedFile

from streetsafe import i18n
from streetsafe.errors import PhotoError
from streetsafe.i18n import tr
from streetsafe.inference.pipeline import AnalysedPhoto
from streetsafe.learning.model import SafetyModel
from streetsafe.learning.verdicts import VERDICTS, round_score
from streetsafe.study_titles import format_study_title
from streetsafe.ui import session, table_layout, text
from streetsafe.ui.inference import uploads
from streetsafe.ui.results import photo_card, verdict_diagram
from streetsafe.ui.training import model_panel
from streetsafe.workflows.inference.model_selection import select_upload_model
from streetsafe.workflows.ingestion import photo_import, study_creation
from streetsafe.workflows.results import assessments
from streetsafe.workflows.studies import MAX_NAME_LENGTH, Study, is_example


@st.cache_data(max_entries=2 * uploads.MAX_PHOTOS, show_spinner=False, scope="session")
def _build_table_row(
    _study: Study, _model: SafetyModel, _result: AnalysedPhoto, file_name: str, version: object
) -> tuple[object, ...]:
    upload_assessment = assessments.assess_upload(_result, _model, _study)
    verdict = tr(VERDICTS[upload_assessment.prediction["verdict"]])
    return (
        file_name,
        round_score(upload_assessment.prediction["score"]),
        verdict,
        upload_assessment.format_warnings(),
        upload_assessment.format_explanation(),
    )


def _select_upload(
    study: Study, model: SafetyModel, files: list[UploadedFile], valid_results: dict[int, AnalysedPhoto]
) -> int:
    """Return the index of the upload to display. With several uploads, render their table and a selector."""
    if len(valid_results) == 1:
        return next(iter(valid_results))
    version = session.get_scores_version(study), model.card.embedding, i18n.current_language.get()
    rows = [
        _build_table_row(study, model, result, files[index].name, (files[index].file_id, version))
        for index, result in valid_results.items()
    ]
    table_layout.render_fitted_table(
        pd.DataFrame(rows, columns=[tr("Name"), tr("Score"), tr("Verdict"), tr("Remarks"), tr("Reason")]),
        row_height=table_layout.WRAPPED_ROW_HEIGHT_PIXELS,
    )
    return st.selectbox(
        tr("Show details for"),
        valid_results,
        format_func=lambda n: f"{n + 1}. {files[n].name}",
        key=session.make_choice_key("upload-shown"),
        persist_state="session",
    )


def _render_verdict(study: Study, model: SafetyModel, file: UploadedFile, result: AnalysedPhoto) -> None:
    assessment = assessments.assess_upload(result, model, study)
    text.render_bold(file.name)
    verdict_diagram.render_verdict_diagram(assessment)
    if len(assessment.views) > 1:
        st.caption(photo_card.format_panorama_note(assessment))
    photo_card.render_headline(assessment)
    # The file is stored, and not its features, because those depend on the model.
    st.session_state[session.make_key("upload")] = file
    st.subheader(tr("What raises and lowers the score"))
    chart_column, heat_map_column = st.columns([3, 2], gap="medium")
    with chart_column:
        photo_card.render_reward_chart(assessment)
    with heat_map_column:
        photo_card.render_heat_map(assessment, photo_card.select_heat_map(assessment, key=file.file_id))


def _render_add_form(study: Study, model: SafetyModel, file: UploadedFile, result: AnalysedPhoto) -> None:
    with st.expander(tr("Add this photo to a study")), st.form("add", border=False), text.catch_input_errors():
        capture = result.photo.capture
        if capture.lat is None:
            st.caption(
                tr(
                    "This photo does not contain a GPS position. Enter its position in WGS 84, or place it on the map "
                    "later on the Study page."
                )
            )
        with st.container(horizontal=True, vertical_alignment="bottom"):
            lat = st.number_input(tr("Latitude"), -90.0, 90.0, capture.lat, format="%.6f", key=f"lat-{file.file_id}")
            lon = st.number_input(tr("Longitude"), -180.0, 180.0, capture.lon, format="%.6f", key=f"lon-{file.file_id}")
            if is_example(study):
                new_study_name = st.text_input(tr("Name of a new study"), max_chars=MAX_NAME_LENGTH, key="upload-study")
                label = tr("Add to a new study")
            else:
                new_study_name = ""
                label = tr("Add to {study}", study=format_study_title(study.name))
            is_submitted = st.form_submit_button(text.escape_markdown(label), type="primary")
        if is_submitted:
            photo_import.require_complete_position(lat, lon)
            target_study = study_creation.create_user_study(new_study_name) if is_example(study) else study
            summary = photo_import.add_upload(
                target_study,
                file.name,
                file.getvalue(),
                result.features,
                model,
                lat,
                lon,
            )
            if target_study != study:
                st.toast(summary.format_headline())
                session.switch_study(target_study)
            st.success(summary.format_headline())


def render_upload_panel(study: Study) -> None:
    model, fallback_notes = select_upload_model(study)
    model_panel.render_fallback_notice(fallback_notes)
    files = uploads.render_photo_uploader(tr("Street photos"), "photos", allow_multiple=True)
    if not files:
        st.info(tr("Upload one or more photos, taken in daylight and looking along the street."))
        return
    inference_results = dict(
        zip(range(len(files)), uploads.extract_upload_features(study, model, files, "check"), strict=True)
    )
    for upload_index, result in inference_results.items():
        if isinstance(result, PhotoError):
            st.warning(text.escape_markdown(f"{files[upload_index].name}: {result}"))
    valid_results = {
        number: result for number, result in inference_results.items() if not isinstance(result, PhotoError)
    }
    if not valid_results:
        return
    index = _select_upload(study, model, files, valid_results)
    _render_verdict(study, model, files[index], valid_results[index])
    _render_add_form(study, model, files[index], valid_results[index])
