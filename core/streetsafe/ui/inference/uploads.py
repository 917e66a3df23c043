"""Photo upload widget and inference on uploads. Files and features are stored only in session state."""

from dataclasses import dataclass, field

import streamlit as st
from streamlit.runtime.uploaded_file_manager import UploadedFile

from streetsafe.errors import InputError, PhotoError
from streetsafe.i18n import Message, tr
from streetsafe.inference.local import analyse_uploads
from streetsafe.inference.network_config import select_model_networks
from streetsafe.inference.pipeline import AnalysedPhoto
from streetsafe.learning.model import SafetyModel
from streetsafe.scoring.diagnosis import supports_inspection
from streetsafe.tabular.name_matching import PHOTO_SUFFIXES
from streetsafe.ui import text
from streetsafe.workflows.studies import Study

MAX_PHOTOS = 200
MAX_LISTED_NAMES = 5


@dataclass
class _UploadState:
    previous_files: list[UploadedFile] = field(default_factory=list)
    current_files: list[UploadedFile] = field(default_factory=list)


def render_photo_uploader(label: str, key: str, *, allow_multiple: bool = False) -> list[UploadedFile]:
    """Render a photo uploader, and return its files plus those uploaded on earlier visits to the page.

    Streamlit clears the widget when the user leaves the page, and it cannot be repopulated.
    """
    upload_state = st.session_state.setdefault(f"{key}-kept", _UploadState())
    if key not in st.session_state:
        upload_state.previous_files += upload_state.current_files
    if allow_multiple:
        upload_state.current_files = st.file_uploader(
            label, PHOTO_SUFFIXES, accept_multiple_files=True, key=key, max_upload_size=300
        )
    else:
        file = st.file_uploader(label, PHOTO_SUFFIXES, key=key, max_upload_size=300)
        upload_state.current_files = [file] if file else []
        if file:
            upload_state.previous_files.clear()
    if upload_state.previous_files:
        with st.container(horizontal=True, vertical_alignment="center"):
            names = tr(", ").join(file.name for file in upload_state.previous_files[:MAX_LISTED_NAMES]) + " …" * (
                len(upload_state.previous_files) > MAX_LISTED_NAMES
            )
            st.caption(text.escape_markdown(tr("Uploaded earlier: {names}", names=names)), width="content")
            st.button(
                tr("Clear"),
                f"{key}-clear",
                on_click=upload_state.previous_files.clear,
                type="tertiary",
                icon=":material/close:",
            )
    return upload_state.previous_files + upload_state.current_files


def extract_upload_features(
    study: Study, model: SafetyModel, files: list[UploadedFile], page: str
) -> list[AnalysedPhoto | PhotoError]:
    """Return the inference result or the `PhotoError` of each file. The session caches each `page`'s results."""
    if len(files) > MAX_PHOTOS:
        raise InputError(
            Message(
                "You can upload up to {max_photos} photos on this page. To add more, import them on the Study page.",
                max_photos=MAX_PHOTOS,
            )
        )
    networks = select_model_networks(model, study.settings.segmenter)
    inspect = supports_inspection(model)
    keys = [(file.file_id, networks, inspect) for file in files]
    results_by_page = st.session_state.setdefault("upload-results", {})
    cached_results = {key: result for results in results_by_page.values() for key, result in results.items()}
    uncached_contents = {
        key: file.getvalue() for key, file in zip(keys, files, strict=True) if key not in cached_results
    }
    if uncached_contents:
        with st.spinner(tr("Measuring photos")):
            outputs = analyse_uploads(list(uncached_contents.values()), networks, inspect=inspect)
        cached_results = cached_results | dict(zip(uncached_contents, outputs, strict=True))
    results_by_page[page] = {key: cached_results[key] for key in keys}
    return [cached_results[key] for key in keys]
