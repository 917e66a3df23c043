"""Voter management: exclusion of unreliable voters, and erasure of a voter's data on request."""

import streamlit as st

from streetsafe.i18n import tr
from streetsafe.survey.reliability import VOTER_FLAG_LABELS
from streetsafe.ui import confirmation, selection_table, session, table_layout, text
from streetsafe.ui.survey.survey_results import get_overview
from streetsafe.workflows.edits import erase_voter, set_voters_excluded
from streetsafe.workflows.queries import count_voter_votes
from streetsafe.workflows.studies import Study

_CODE_COLUMN_PIXELS = 150


def _render_voter_table(study: Study) -> None:
    flags = get_overview(study).voter_flags
    if flags.empty:
        st.info(tr("Nobody has voted on the voting site yet."))
        return
    is_flagged = flags[list(VOTER_FLAG_LABELS)].any(axis=1)
    flags = flags.loc[is_flagged.sort_values(ascending=False, kind="stable").index]
    st.write(
        tr(
            "Streetsafe flagged {flagged:,} of the voters as possibly unreliable. You have excluded {left:,}. "
            "Excluding a voter does not delete anything, and you can undo it.",
            flagged=is_flagged.sum(),
            left=flags["left_out"].sum(),
        )
    )
    columns = {"_index": tr("Code"), "votes": tr("Votes"), "left_out": tr("Excluded")} | {
        name: tr(title) for name, title in VOTER_FLAG_LABELS.items()
    }
    selected_voters = selection_table.render_selection_table(
        flags, "voters", table_layout.PAGE_WIDTH_PIXELS - _CODE_COLUMN_PIXELS, column_config=columns, height=280
    )
    with st.container(horizontal=True):
        for label, voter_codes, is_excluded in (
            (tr("Exclude all flagged voters"), is_flagged.index[is_flagged & ~flags["left_out"]], True),
            (tr("Exclude selected voters"), selected_voters, True),
            (tr("Include selected voters"), selected_voters, False),
            (tr("Include all voters"), flags.index[flags["left_out"]], False),
        ):
            st.button(
                label,
                on_click=set_voters_excluded,
                args=(study, voter_codes, is_excluded),
                disabled=voter_codes.empty,
            )


def _render_erasure_form(study: Study) -> None:
    code_key = session.make_key("voter-code")
    erased_key = session.make_key("voter-erased")
    with st.form("find-voter", border=False):
        entered_code = st.text_input(tr("Enter the code that the voter was given."), key=code_key).strip()
        st.form_submit_button(tr("Find the voter"))
    if not entered_code:
        return
    # Codes issued by the survey server are lower case, but imported voter ids can have any case.
    code = entered_code if count_voter_votes(study, entered_code) is not None else entered_code.lower()
    vote_count = count_voter_votes(study, code)
    if vote_count is None:
        if st.session_state.get(erased_key) == entered_code:
            st.success(tr("The voter's votes and answers have been erased."))
        else:
            st.error(tr("No voter has this code. Check the code and try again."))
        return

    def confirm_erasure() -> None:
        erase_voter(study, code)
        st.session_state[erased_key] = entered_code

    st.write(text.escape_markdown(tr("Votes cast by voter {code}: {count:,}.", code=code, count=vote_count)))
    question = tr(
        "Erase voter {code}, with their answers and all their votes ({count:,})? This cannot be undone.",
        code=code,
        count=vote_count,
    )
    confirmation.render_confirm_button(tr("Erase"), question, confirm_erasure, session.make_key(f"erase-{code}"))


def render_voter_panel(study: Study) -> None:
    _render_voter_table(study)
    with st.expander(tr("Erase a voter's data at their request"), key="erase-voter"):
        _render_erasure_form(study)
