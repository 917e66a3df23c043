"""Upload form that imports a table of complaint or incident records."""

from pathlib import Path

import streamlit as st

from streetsafe.errors import Answers
from streetsafe.i18n import tr
from streetsafe.spatial.complaint_tables import read_complaints
from streetsafe.tabular import tables
from streetsafe.tabular.previews import TablePreview
from streetsafe.ui import inputs, questions, session, table_preview, text
from streetsafe.workflows.ingestion.complaint_import import ComplaintImportResult, import_complaints
from streetsafe.workflows.studies import Study

IMPORT_RESULT_KEY = "records-imported"
_COLUMNS = ("lat", "lon", "coordinates", "date", "category")


def render_complaint_upload(study: Study) -> None:
    left, right = st.columns([3, 2], gap="large")
    with right:
        st.info(
            tr(
                "Streetsafe keeps only the position, the date and the category of each record. Callers' names, "
                "numbers and words are never stored. Reports and exports show only counts."
            )
        )
        st.caption(tr("To undo an import, open “Imports” on the Study page."))
    with left, text.catch_input_errors():
        label = tr("An Excel or CSV table with columns for latitude, longitude, date and category")
        file = st.file_uploader(label, tables.TABLE_SUFFIXES, key="record-file")
        datum = inputs.select_datum("record-datum")
        encoding = inputs.select_encoding(file)

        def read_preview(path: Path, answers: Answers) -> TablePreview:
            return read_complaints(path, datum, encoding.name, answers).preview

        table_answers = (
            table_preview.select_columns("records", file, encoding, _COLUMNS, read_preview, datum) if file else None
        )
        is_submitted = st.button(
            tr("Import the records"), "import-records", type="primary", disabled=table_answers is None
        )
        if file and table_answers is not None:

            def run_import(answers: Answers) -> ComplaintImportResult:
                with inputs.save_temporary_copy(file) as path:
                    return import_complaints(study, path, datum, encoding.name, {**table_answers, **answers})

            question_key = f"{file.file_id}-{datum}-{table_answers}"
            import_result = questions.run_with_prompts(study, question_key, run_import, start=is_submitted)
            if import_result:
                st.session_state[session.make_key(IMPORT_RESULT_KEY)] = import_result
                st.rerun()


def render_import_result() -> None:
    """Render the result of the import in the previous run, if there was one."""
    import_result: ComplaintImportResult | None = st.session_state.pop(session.make_key(IMPORT_RESULT_KEY), None)
    if import_result:
        st.success(text.escape_markdown(import_result.headline))
        st.text("\n".join(map(str, import_result.notes)))
