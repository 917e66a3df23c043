"""Import history of a study, with controls to undo an import or correct its datum or UTC offset."""

from functools import partial

import streamlit as st

from streetsafe.i18n import join_sentences, tr
from streetsafe.ui import confirmation, inputs, questions, session, table_layout, text
from streetsafe.workflows.ingestion import import_history
from streetsafe.workflows.queries import ImportRecord, list_imports
from streetsafe.workflows.studies import Study

_RESULT_MESSAGE_KEY = "import-list-done"


def _undo_import(study: Study, record: ImportRecord) -> None:
    import_history.undo_import(study, record.id)
    st.session_state[_RESULT_MESSAGE_KEY] = tr("Import {number} was undone.", number=record.id)


def _render_correction_form(study: Study, record: ImportRecord) -> None:
    key = session.make_key(f"correct-{record.id}")
    datum = utc_offset = None
    if record.utc_offset is not None:
        utc_offset = inputs.prompt_utc_offset(key, record.utc_offset)
    else:
        datum = inputs.select_datum(key, record.datum)
    is_unchanged = (datum or None) == record.datum and utc_offset == record.utc_offset
    is_submitted = st.button(tr("Correct the positions"), disabled=is_unchanged)
    apply_correction = partial(import_history.correct_import, study, record.id, datum, utc_offset)
    result_message = questions.run_with_prompts(study, f"{key}-{datum}", apply_correction, start=is_submitted)
    if result_message:
        st.session_state[_RESULT_MESSAGE_KEY] = result_message
        st.rerun()


def render_import_list(study: Study) -> None:
    message_placeholder = st.empty()
    if _RESULT_MESSAGE_KEY in st.session_state:
        message_placeholder.success(st.session_state.pop(_RESULT_MESSAGE_KEY))
    records = {record.id: record for record in list_imports(study)}
    if not records:
        st.info(tr("Your imports are listed here, so that you can undo or correct them. This study has none yet."))
        return
    table = import_history.build_history_table(list(records.values()))
    table_layout.render_fitted_table(table, row_height=table_layout.WRAPPED_ROW_HEIGHT_PIXELS)
    titles = {import_id: import_history.format_import_title(record) for import_id, record in records.items()}
    key = session.make_key(f"import-{len(records)}-{max(records)}")
    record = records[
        st.selectbox(
            tr("Import to undo or correct"), titles, format_func=titles.__getitem__, key=session.make_choice_key(key)
        )
    ]
    left, right = st.columns(2, gap="large")
    with left:
        loss_message = import_history.format_undo_warning(study, record)
        st.write(loss_message)
        confirmation.render_confirm_button(
            tr("Undo this import"),
            join_sentences(tr("Undo import {title}?", title=titles[record.id]), loss_message),
            partial(_undo_import, study, record),
            session.make_key(f"undo-{record.id}"),
            icon=":material/undo:",
        )
    if record.datum is not None or record.utc_offset is not None:
        with right, text.catch_input_errors():
            _render_correction_form(study, record)
