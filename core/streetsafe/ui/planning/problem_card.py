"""Detail card of a problem with its photos, and the edit form for one or more problems."""

import math
from datetime import date
from functools import partial
from typing import Any

import pandas as pd
import streamlit as st

from streetsafe.i18n import join_sentences, tr
from streetsafe.planning.evidence import SITE_CHECK_REASONS
from streetsafe.planning.problem_changes import ProblemChanges
from streetsafe.planning.problem_states import DECISIONS, SOURCES, STATUSES
from streetsafe.planning.problem_types import get_problem_title
from streetsafe.ui import confirmation, session, text
from streetsafe.ui.planning import planning_cache, problem_form, problem_photos, problem_table
from streetsafe.ui.results import selection
from streetsafe.workflows.edits import delete_planner_problems
from streetsafe.workflows.planning.planning_tables import format_header
from streetsafe.workflows.planning.problem_edits import ProblemKey
from streetsafe.workflows.studies import Study

EDITABLE_FIELDS = ("note", "owner", "status", "revisit")
MEASUREMENT_FIELDS = ("severity", "metres", "quantity")


def _save_changes(
    study: Study, keys: list[ProblemKey], form_key: str, initial_values: dict[str, Any], decision: ProblemChanges
) -> None:
    """Store `decision`, and only the fields that differ from `initial_values`, to preserve concurrent edits."""
    session.apply_language()
    changes = dict(decision)
    for field, initial_value in initial_values.items():
        widget_value = st.session_state.get(session.make_key(f"{form_key}-{field}"))
        value = str(widget_value or "") if field in EDITABLE_FIELDS else widget_value
        # Of the measurements, only the quantity can be cleared.
        if value != initial_value and (value is not None or field == "quantity"):
            changes[field] = math.nan if value is None else value
    with text.catch_input_errors():
        planning_cache.update_problems(study, keys, changes)
        st.toast(tr("Saved"), icon=":material/check:", duration=2)


def _get_initial_values(problems: pd.DataFrame) -> dict[str, Any]:
    """Return the value that all `problems` share in each field, or else "" for text and None for a number."""
    rows = problems[[*EDITABLE_FIELDS, *MEASUREMENT_FIELDS]]
    is_shared = (rows.nunique(dropna=False) == 1) & rows.notna().all()
    blank_values = dict.fromkeys(EDITABLE_FIELDS, "") | dict.fromkeys(MEASUREMENT_FIELDS)
    return {field: rows[field].tolist()[0] if is_shared[field] else blank for field, blank in blank_values.items()}


def _render_summary(problem: pd.Series) -> None:
    text.render_bold(f"{problem['title']} · {get_problem_title(problem['condition'])}")
    summary = tr(
        "Found by: {source}. Photos: {photos:,}. Decision: {decision}.",
        source=tr(SOURCES[problem["source"]]),
        photos=len(problem["photos"]),
        decision=tr(DECISIONS[problem["decision"]]),
    )
    if problem["site_check"]:
        reason = tr(SITE_CHECK_REASONS[problem["site_check"]])
        summary = join_sentences(summary, tr("{reason}, so it is not priced until you confirm it.", reason=reason))
    st.caption(summary)


def _render_links(study: Study, problem: pd.Series) -> None:
    with st.container(horizontal=True):
        if st.button(tr("Show on the map"), icon=":material/map:", type="tertiary"):
            selection.open_on_map("stretches", problem["stretch"])
        if problem["source"] == "planner":
            question = tr(
                "Delete the problem “{problem}” on {stretch}, with its note?",
                problem=get_problem_title(problem["condition"]),
                stretch=problem["title"],
            )
            delete = partial(delete_planner_problems, study, [problem["problem"]])
            confirmation.render_confirm_button(
                tr("Delete"),
                question,
                delete,
                f"delete-{problem['problem']}",
                icon=":material/delete:",
                type="tertiary",
            )


def _render_form_fields(form_key: str, initial_values: dict[str, Any]) -> None:
    problem_form.render_measurement_fields(form_key, *(initial_values[field] for field in MEASUREMENT_FIELDS))
    revisit_key = session.make_key(f"{form_key}-revisit")
    # A date passed as the widget's default value cannot be cleared, so it is set through session state.
    st.session_state.setdefault(
        revisit_key, date.fromisoformat(initial_values["revisit"]) if initial_values["revisit"] else None
    )
    st.text_area(format_header("note"), initial_values["note"], key=session.make_key(f"{form_key}-note"), height=68)
    st.text_input(format_header("owner"), initial_values["owner"], key=session.make_key(f"{form_key}-owner"))
    status_column, revisit_column = st.columns(2)
    titles = {name: tr(title) for name, title in STATUSES.items()}
    index = list(titles).index(initial_values["status"]) if initial_values["status"] else None
    key = session.make_choice_key(f"{form_key}-status")
    status_column.selectbox(format_header("status"), titles, index, titles.__getitem__, key=key, placeholder="")
    revisit_column.date_input(format_header("revisit"), None, date.min, date.max, key=revisit_key, format="YYYY-MM-DD")


def render_problem_card(study: Study, problems: pd.DataFrame) -> None:
    """Render the card for `problems`: rows of the problem list with an added stretch `title` column."""
    keys = problem_table.get_problem_keys(problems)
    first_problem = problems.iloc[0]
    initial_values = _get_initial_values(problems)
    judged_photos = []
    form_key = f"problem-{hash((*keys, *initial_values.values()))}"
    if len(problems) == 1:
        _render_summary(first_problem)
        judged_photos = problem_photos.render_problem_photos(study, first_problem, "problem")
    else:
        text.render_bold(tr("{count:,} problems are selected", count=len(problems)))
        st.caption(tr("What you change here is changed for all of them."))

    def render_submit_button(label: str, decision: str | None, **options: Any) -> None:
        changes = {"decision": decision, "judged_photos": judged_photos} if decision else {}
        arguments = (study, keys, form_key, initial_values, changes)
        st.form_submit_button(
            label, key=session.make_key(f"{form_key}-{decision}"), on_click=_save_changes, args=arguments, **options
        )

    with st.form(session.make_key(form_key), border=False, enter_to_submit=False):
        with st.container(horizontal=True):
            decisions = set(problems["decision"])
            if decisions != {"confirmed"}:
                render_submit_button(tr("Confirm"), "confirmed", type="primary", icon=":material/check:")
            if decisions != {"dismissed"}:
                render_submit_button(tr("Dismiss the problem"), "dismissed", icon=":material/close:")
            if decisions != {"open"}:
                render_submit_button(tr("Mark as not checked"), "open", icon=":material/undo:")
        _render_form_fields(form_key, initial_values)
        render_submit_button(tr("Save"), None)
    if len(problems) == 1:
        _render_links(study, first_problem)
