"""Forms that generate the council report and the shared map."""

import streamlit as st

from streetsafe import i18n, settings
from streetsafe.i18n import gettext_noop, tr
from streetsafe.progress import ProgressUpdate
from streetsafe.reports.report_data import ReportData
from streetsafe.reports.report_texts import EDITIONS, format_file_name
from streetsafe.reports.shared_map_photos import get_default_photo_count
from streetsafe.ui import inputs, session, text
from streetsafe.ui.reporting import created_files
from streetsafe.workflows.reporting import documents
from streetsafe.workflows.reporting.report_data import load_report_data
from streetsafe.workflows.studies import Study

REPORT_FORMATS = {".docx": "Word", ".html": gettext_noop("Web page"), ".xlsx": gettext_noop("Ledger (Excel)")}


def _build_report_data(study: Study, edition: str) -> ReportData:
    return load_report_data(study, session.get_results(study), session.get_stretches(study), edition)


def select_language(key_prefix: str) -> str:
    """Render a selector for the output language. It defaults to the UI language and resets when that changes."""
    ui_language = i18n.current_language.get()
    return inputs.select_option(
        tr("Language of the file"), i18n.LANGUAGES, default=ui_language, key=f"{key_prefix}-language-{ui_language}"
    )


def select_edition() -> str:
    """Render the selector of the edition of both documents."""
    edition = inputs.select_option(tr("Edition"), EDITIONS, key=session.make_choice_key("report-edition"))
    st.caption(
        tr(
            "Only the internal edition has the owners and notes of problems. Faces and number plates are blurred in "
            "both, but a few may be missed, so look through a file before you pass it on."
        )
    )
    return edition


def render_report_panel(study: Study, edition: str) -> None:
    st.subheader(tr("Report for the council"))
    st.write(
        tr(
            "A decision sheet, a sheet for each package, the city health check indicators and the ledger of problems. "
            "It is marked as a draft until the programme is confirmed, has your own prices and fits the budget."
        )
    )
    with st.container(horizontal=True, gap="medium"):
        suffix = inputs.select_option(tr("Format"), REPORT_FORMATS, key=session.make_choice_key("report-format"))
        output_language = select_language("report")
    max_sites = st.number_input(
        tr("Number of least safe sites to list"),
        1,
        settings.MAX_REPORT_SITES,
        settings.DEFAULT_REPORT_SITES,
        key=session.make_key("report-sites"),
        width=240,
    )
    include_hexagons = st.checkbox(tr("Add an overview by hexagon"), key=session.make_key("report-hexagons"))
    if st.button(tr("Create the report"), type="primary"):
        with text.catch_input_errors(), st.spinner(tr("Writing the report")):
            level = "hexagons" if include_hexagons else None
            report_data = _build_report_data(study, edition)
            content = documents.render_report_file(report_data, suffix, output_language, max_sites, level)
            file_name = documents.format_report_name(study, edition, output_language, suffix)
            created_files.store_file(study, "report", file_name, content)
    created_files.render_files(study, "report")


def _create_shared_map(study: Study, edition: str, language: str, max_photos: int) -> None:
    progress_text = tr("Writing the map")
    progress_bar = st.progress(0.0, progress_text)

    def update_progress(step: ProgressUpdate) -> None:
        progress_bar.progress(step.done / step.total, progress_text)

    report_data = _build_report_data(study, edition)
    content = documents.render_shared_map_file(report_data, ".html", language, max_photos, update_progress)
    progress_bar.empty()
    file_name = format_file_name(study.file_stem, "map", edition, language, ".html")
    created_files.store_file(study, "map", file_name, content)


def render_share_panel(study: Study, edition: str) -> None:
    st.subheader(tr("Map to share"))
    st.write(
        tr(
            "One file with the map, search, filters and photos. A colleague opens it in a browser, on a computer or a "
            "phone, with no internet connection and no Streetsafe. It is always smaller than 25 MB."
        )
    )
    output_language = select_language("share")
    trusted_count = len(session.get_results(study).reliable_photos)
    max_photos = st.number_input(
        tr("Maximum number of photos"),
        0,
        settings.MAX_SHARED_PHOTOS,
        get_default_photo_count(trusted_count),
        step=50,
        key=session.make_key(f"share-photos-{trusted_count}"),
        help=tr("The photos of the least safe stretches are taken first. More photos take longer to blur."),
        width=240,
    )
    if st.button(tr("Create the map"), type="primary"):
        with text.catch_input_errors():
            _create_shared_map(study, edition, output_language, max_photos)
    created_files.render_files(study, "map")
