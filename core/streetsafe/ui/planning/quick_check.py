"""The quick check: one unchecked problem at a time, with a large photo and one key for each answer."""

import pandas as pd
import streamlit as st

from streetsafe.i18n import gettext_noop, tr
from streetsafe.planning.evidence import SITE_CHECK_REASONS
from streetsafe.planning.problem_changes import UNSURE
from streetsafe.planning.problem_states import EXAMPLE_DECISIONS
from streetsafe.planning.problem_types import get_problem_title
from streetsafe.planning.site_visits import select_quick_checks
from streetsafe.planning.street_types import STREET_TYPES
from streetsafe.ui import session, text
from streetsafe.ui.planning import planning_cache, problem_photos
from streetsafe.workflows.planning.problem_list import get_problem_types
from streetsafe.workflows.studies import Study

# Digits, because a Chinese input method captures letter keys.
_ANSWERS = {
    "confirmed": (gettext_noop("Yes"), "1", ":material/check:"),
    "dismissed": (gettext_noop("No"), "2", ":material/close:"),
    UNSURE: (gettext_noop("Not sure"), "3", ":material/question_mark:"),
}


def _get_answered_keys() -> list[str]:
    return st.session_state.setdefault(session.make_key("quick-check-history"), [])


def _store_answer(study: Study, key: str, decision: str, judged_photos: list[int]) -> None:
    session.apply_language()
    with text.catch_input_errors():
        planning_cache.update_problems(study, [key], {"decision": decision, "judged_photos": judged_photos})
        _get_answered_keys().append(key)


def _undo_answer(study: Study) -> None:
    session.apply_language()
    with text.catch_input_errors():
        planning_cache.update_problems(study, _get_answered_keys()[-1:], {"decision": "open"})
    del _get_answered_keys()[-1:]


def _render_question(study: Study, problem: pd.Series, judged_photos: list[int]) -> None:
    st.subheader(text.escape_markdown(get_problem_title(problem["condition"])), anchor=False)
    stretch_title = session.get_stretches(study).format_title(problem["stretch"])
    length = tr("{metres:,.0f} m", metres=problem["metres"])
    st.text(" · ".join([stretch_title, tr(STREET_TYPES[problem["street_type"]]), length]))
    st.write(tr("Is this a problem here today?"))
    for decision, (label, shortcut, icon) in _ANSWERS.items():
        # The widget key names the problem, so a repeated key press cannot answer the next one unseen.
        st.button(
            tr(label),
            session.make_key(f"quick-check-{problem['problem']}-{decision}"),
            on_click=_store_answer,
            args=(study, problem["problem"], decision, judged_photos),
            icon=icon,
            shortcut=shortcut,
            width="stretch",
        )
    if problem["decision"] in EXAMPLE_DECISIONS:
        st.caption(tr("A model-labelled example confirms this problem. Your answer replaces it."))
    if problem["site_check"]:
        reason = tr(SITE_CHECK_REASONS[problem["site_check"]])
        st.caption(tr("{reason}. If you are not sure, it stays on the list to check on site.", reason=reason))


def render_quick_check(study: Study) -> None:
    queue = select_quick_checks(planning_cache.get_problems(study), get_problem_types(study))
    photo_column, answer_column = st.columns([7, 2], gap="medium")
    if queue.empty:
        photo_column.success(tr("No problem is left to check here."))
    else:
        with photo_column:
            judged_photos = problem_photos.render_problem_photos(study, queue.iloc[0], "quick-check")
        with answer_column:
            _render_question(study, queue.iloc[0], judged_photos)
    with answer_column:
        st.caption(tr("Left to check: {count:,}.", count=len(queue)))
        st.button(
            tr("Undo the last answer"),
            "quick-check-undo",
            on_click=_undo_answer,
            args=(study,),
            disabled=not _get_answered_keys(),
            type="tertiary",
            icon=":material/undo:",
        )
