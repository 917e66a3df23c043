"""The problem list with its filters, beside the card of the selected problems."""

from functools import partial

import pandas as pd
import streamlit as st

from streetsafe.i18n import tr
from streetsafe.planning.problem_states import PROBLEM_FILTERS, filter_problems
from streetsafe.planning.problem_types import get_problem_title
from streetsafe.ui import session
from streetsafe.ui.planning import planning_cache, problem_card, problem_table, refit_panel
from streetsafe.workflows.planning.audit_documents import add_stretch_titles, build_problem_document
from streetsafe.workflows.planning.planning_tables import format_header
from streetsafe.workflows.studies import Study


def _select_columns(problems: pd.DataFrame) -> list[str]:
    """Return the table's columns. `status` and `owner` are omitted until used, to leave room for the stretch's name."""
    is_tracked = (problems["status"] != "not_started") | (problems["owner"] != "")
    return ["title", "condition", "metres", "decision", *(["status", "owner"] if is_tracked.any() else [])]


def _render_filters(problems: pd.DataFrame) -> pd.DataFrame:
    """Render the filters, and return the matching rows of `problems`."""
    search_column, condition_column, view_column = st.columns(3)
    with search_column:
        matches = problem_table.render_search_filter(
            problems, tr("Street, owner or note"), "problem-search", ["title", "owner", "note"]
        )
    with condition_column:
        titles = {name: get_problem_title(name) for name in problems["condition"].value_counts().index}
        condition = problem_table.select_filter(tr("Problem"), {"": tr("All problems")} | titles, "problem-kind")
    with view_column:
        view_titles = {name: tr(title) for name, title in PROBLEM_FILTERS.items()}
        view = problem_table.select_filter(tr("Decision"), view_titles, "problem-view")
    return filter_problems(matches[matches["condition"] == condition] if condition else matches, view)


def render_problem_panel(study: Study) -> None:
    stretches = session.get_stretches(study)
    all_problems = add_stretch_titles(planning_cache.get_problems(study), stretches)
    if all_problems.empty:
        st.info(tr("The model sees no problems in this study's photos."))
        return
    left, right = st.columns([3, 2], gap="medium")
    with left:
        problems = _render_filters(all_problems)
        open_problems = filter_problems(problems, "open")
        with st.container(horizontal=True, vertical_alignment="center"):
            build_document = partial(build_problem_document, problems, session.get_results(study), stretches)
            problem_table.render_excel_download(
                study, tr("Download this list"), "problems", build_document, type="tertiary"
            )
            st.caption(
                tr(
                    "Problems listed: {listed:,} of {count:,}. Not checked yet: {open:,}.",
                    listed=len(problems),
                    count=len(all_problems),
                    open=len(open_problems),
                )
            )
        selected_problems = problem_table.render_problem_table(
            problems.set_axis(problems["problem"]),
            "problems",
            {column: format_header(column) for column in _select_columns(problems)},
        )
    with right:
        if problems.empty:
            st.info(tr("No problem matches these filters."))
        elif selected_problems.empty:
            problem_card.render_problem_card(study, (open_problems if len(open_problems) else problems).head(1))
        else:
            problem_card.render_problem_card(study, selected_problems)
    refit_panel.render_refit_panel(study)
