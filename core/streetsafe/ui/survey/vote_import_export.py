"""Import and CSV export of vote and label tables."""

from functools import partial

import streamlit as st
from streamlit.runtime.uploaded_file_manager import UploadedFile

from streetsafe.errors import Answers
from streetsafe.i18n import tr
from streetsafe.tabular import tables
from streetsafe.ui import inputs, questions, session, table_preview, text
from streetsafe.ui.ingestion import import_results
from streetsafe.workflows.ingestion import table_import
from streetsafe.workflows.ingestion.import_summary import ImportSummary
from streetsafe.workflows.reporting import layer_export
from streetsafe.workflows.studies import Study

_COLUMNS = (
    "left",
    "right",
    "winner",
    "voter",
    "gender",
    "age",
    "residence",
    "seconds",
    "question",
    "photo",
    "label",
    "score",
    "probability",
)


def _import_table(
    study: Study, file: UploadedFile, encoding: str | None, table_answers: Answers, answers: Answers
) -> ImportSummary:
    with inputs.save_temporary_copy(file) as path:
        return table_import.import_votes_or_labels(study, path, encoding, {**table_answers, **answers})


def render_import_export(study: Study) -> None:
    left, right = st.columns(2, gap="large")
    with left, text.catch_input_errors():
        file = st.file_uploader(
            tr("A table of votes (columns: left, right, winner) or of labels (columns: photo, and label or score)"),
            tables.TABLE_SUFFIXES,
            key=session.make_key("vote-table"),
        )
        encoding = inputs.select_encoding(file)
        read_preview = partial(table_import.preview_votes_or_labels, study, encoding.name)
        table_answers = table_preview.select_columns("votes", file, encoding, _COLUMNS, read_preview) if file else None
        is_submitted = st.button(tr("Import"), disabled=table_answers is None)
        if file and table_answers is not None:
            run_import = partial(_import_table, study, file, encoding.name, table_answers)
            import_summary = questions.run_with_prompts(study, file.file_id, run_import, start=is_submitted)
            if import_summary:
                st.session_state[session.make_key("imported")] = import_summary
                st.rerun()
        stored_summary = st.session_state.pop(session.make_key("imported"), None)
        if stored_summary:
            import_results.render_import_summary(stored_summary)
        st.caption(tr("To undo an import, open “Imports” on the Study page."))
    for name, label in {"votes": tr("Download the votes"), "labels": tr("Download the labels")}.items():
        right.download_button(
            label,
            partial(layer_export.build_survey_csv, study, name),
            f"{study.file_stem}-{name}.csv",
            on_click="ignore",
            icon=":material/download:",
        )
    right.caption(
        tr("The file of votes holds every stored vote. Its “counted” column is 1 for those that count in the ratings.")
    )
