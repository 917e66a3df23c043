"""Editor for the expert reward table. Edits apply to the page before they are saved."""

import pandas as pd
import streamlit as st

from streetsafe.errors import InputError
from streetsafe.i18n import join_sentences, tr
from streetsafe.learning.expert import DEFAULT_EXPERT_TABLE, SIGN_SOURCES
from streetsafe.scoring import explanations
from streetsafe.study_titles import format_study_title
from streetsafe.ui import confirmation, session, text
from streetsafe.workflows.studies import Study
from streetsafe.workflows.training import expert_tables


def _render_table_editor(saved_table: pd.DataFrame, model_variables: list[str]) -> pd.DataFrame:
    titles = [
        explanations.get_term_title(name)
        if name in model_variables
        else tr("{variable} (not used)", variable=explanations.get_term_title(name))
        for name in saved_table.index
    ]
    display_table = saved_table.assign(title=titles, source=[tr(SIGN_SOURCES[name]) for name in saved_table.index])
    columns = {
        "title": st.column_config.TextColumn(tr("Variable"), disabled=True),
        "threshold": st.column_config.NumberColumn(tr("Threshold"), required=True),
        "reward": st.column_config.NumberColumn(tr("Reward"), required=True),
        "source": st.column_config.TextColumn(tr("Source of the starting sign"), disabled=True, width="large"),
    }
    reset_count = st.session_state.get("expert-resets", 0)
    key = session.make_key(f"expert-{reset_count}-{saved_table.to_numpy().tobytes().hex()}")
    # Drop the index, because the table's menu can reveal a hidden one.
    rows = display_table[list(columns)].reset_index(drop=True)
    edited_table = st.data_editor(rows, hide_index=True, column_config=columns, height="content", key=key)
    return edited_table[["threshold", "reward"]].astype(float).set_axis(saved_table.index)


def _reset_expert_table(study: Study) -> None:
    expert_tables.save_expert_table(study, DEFAULT_EXPERT_TABLE)
    st.session_state["expert-resets"] = st.session_state.get("expert-resets", 0) + 1


def render_expert_editor(study: Study, model_variables: list[str]) -> pd.DataFrame:
    """Render the editor. Return the edited table, or the saved table if the edits fail validation."""
    saved_table = expert_tables.read_expert_table(study)
    st.caption(
        tr(
            "A photo above the threshold gets the reward, and a photo below it gets the same amount with the opposite "
            "sign. Enter shares as numbers from 0 to 1. The figures above follow each change immediately."
        )
    )
    message_container = st.container()
    table = _render_table_editor(saved_table, model_variables)
    try:
        expert_tables.validate_expert_table(table)
    except InputError as error:
        fallback_notice = tr("The figures use the saved table until you correct this.")
        message_container.error(text.escape_markdown(join_sentences(str(error), fallback_notice)))
        table = saved_table
    has_unsaved_changes = not table.equals(saved_table)
    with st.container(horizontal=True, vertical_alignment="center"):
        if st.button(tr("Save"), type="primary", disabled=not has_unsaved_changes):
            expert_tables.save_expert_table(study, table)
            st.rerun()
        confirmation.render_confirm_button(
            tr("Reset to the starting values"),
            tr(
                'Reset the expert\'s table in "{study}"? The values that you entered will be lost.',
                study=format_study_title(study.name),
            ),
            lambda: _reset_expert_table(study),
            session.make_key("reset-expert"),
        )
        if has_unsaved_changes:
            st.caption(tr("Your changes are not saved yet."))
    return table
