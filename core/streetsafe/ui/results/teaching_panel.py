"""Gallery section in which a planner teaches a new condition: marking photos, answering proposals, and precision."""

from collections.abc import Callable
from functools import partial

import pandas as pd
import streamlit as st

from streetsafe.i18n import gettext_noop, tr
from streetsafe.imagery.decoding import encode_thumbnail
from streetsafe.parallel import map_parallel
from streetsafe.scoring import photo_search
from streetsafe.scoring.explanations import get_term_title
from streetsafe.scoring.teaching import MIN_POSITIVE_LABELS, TeachingState
from streetsafe.ui import confirmation, inputs, session, text
from streetsafe.ui.results import contact_sheet
from streetsafe.workflows.planning import taught_conditions
from streetsafe.workflows.queries import list_taught_conditions, read_taught_labels
from streetsafe.workflows.results.photo_images import load_display_image
from streetsafe.workflows.studies import Study

_STEP_TITLES = {
    "mark": gettext_noop("Mark photos"),
    "answer": gettext_noop("Answer the model's proposals"),
    "review": gettext_noop("Review my answers"),
}
PROPOSAL_SIDE_PIXELS = 640


def _get_current_condition(study: Study) -> str | None:
    name = st.session_state.get(session.make_key("taught-condition"))
    return name if name in list_taught_conditions(study) else None


def create_marking_control(study: Study) -> Callable[[int], object] | None:
    """Return a `render_control` for a contact sheet that marks photos for the condition being taught, if any."""
    name = _get_current_condition(study)
    if name is None:
        return None
    labels = read_taught_labels(study, name)
    title = text.escape_markdown(get_term_title(name))

    def store_mark(photo_id: int, is_marked: bool) -> None:
        # Unmarking a proposed photo answers "no". Unmarking any other only withdraws the mark.
        unmarked_label = False if labels["was_detected"].get(photo_id, False) else None
        taught_conditions.label_photos(study, session.get_results(study), name, {photo_id: is_marked or unmarked_label})

    def render_checkbox(photo_id: int) -> None:
        is_marked = bool(labels["is_present"].get(photo_id, False))
        key = session.make_key(f"mark-{photo_id}-{is_marked}-{name}")
        st.checkbox(title, is_marked, key=key, on_change=store_mark, args=(photo_id, not is_marked))

    return render_checkbox


def _select_condition(study: Study) -> str | None:
    """Render the selector of taught conditions and the form for a new one. Return the selected name, if any."""
    key = session.make_key("taught-condition")
    row = st.container(horizontal=True, vertical_alignment="bottom")
    selector = row.container(width=260)
    with row.form("new-condition", border=False, width="content"), text.catch_input_errors():
        fields = st.container(horizontal=True, vertical_alignment="bottom")
        title = fields.text_input(
            tr("Name of a new condition"),
            placeholder=inputs.format_example(tr("Street vendors")),
            width=260,
            key=inputs.get_form_key("condition-title"),
        )
        if fields.form_submit_button(tr("Start teaching")):
            st.session_state[key] = taught_conditions.create_taught_condition(study, session.get_results(study), title)
            inputs.reset_form("condition-title")
            st.rerun()
    st.session_state[key] = _get_current_condition(study)
    names = list_taught_conditions(study)
    return selector.selectbox(
        tr("Condition being taught"),
        names,
        None,
        {name: get_term_title(name) for name in names}.__getitem__,
        key=key,
        placeholder=tr("None"),
        persist_state="session",
    )


def _render_status(state: TeachingState) -> None:
    precision = state.estimate_precision()
    text.render_metrics(
        {
            tr("Your yes"): f"{state.positive_count:,}",
            tr("Your no"): f"{len(state.labels) - state.positive_count:,}",
            tr("Other photos that the model finds"): f"{len(state.detected_ids):,}",
            tr("Precision"): f"{precision.value:.0%}" if precision else tr("Not measured yet"),
        }
    )
    if precision:
        message = tr(
            "You said yes to {right:,} of the last {count:,} photos that the model had found before it saw your "
            "answer. The likely range of its precision is {low:.0%} to {high:.0%}. It may miss other photos.",
            right=int(state.test_answers.sum()),
            count=len(state.test_answers),
            low=precision.low,
            high=precision.high,
        )
        st.caption(message)


def _render_actions(study: Study, name: str, state: TeachingState) -> None:
    results = session.get_results(study)
    with st.container(horizontal=True, vertical_alignment="center"):
        if name in results.diagnosis.readouts.taught:
            if st.button(tr("Stop using it")):
                taught_conditions.deactivate_taught_condition(study, results, name)
                st.rerun()
            hint = tr("It is in this study's filters, problem list and exports.")
        else:
            if st.button(tr("Use it in this study"), type="primary", disabled=not state.can_activate):
                taught_conditions.activate_taught_condition(study, results, name)
                st.rerun()
            hint = "" if state.can_activate else tr("It needs {count} photos that show it.", count=MIN_POSITIVE_LABELS)
        question = tr(
            'Delete the condition "{name}" and your {count:,} answers?',
            name=get_term_title(name),
            count=len(state.labels),
        )
        delete_condition = partial(taught_conditions.delete_taught_condition, study, name)
        confirmation.render_confirm_button(tr("Delete"), question, delete_condition, f"delete-taught-{name}")
        st.caption(hint)


def _store_answers(study: Study, name: str, key_by_photo: dict[int, str], detected_ids: pd.Index) -> None:
    answers = {photo_id: st.session_state.get(key) for photo_id, key in key_by_photo.items()}
    labels = {photo_id: answer == "yes" for photo_id, answer in answers.items() if answer}
    taught_conditions.label_photos(study, session.get_results(study), name, labels, detected_ids)


@st.cache_data(max_entries=100, show_spinner=False)
def _load_proposal_images(_study: Study, directory: str, files: dict[int, str]) -> list[object]:
    def load_image(photo_id: int) -> bytes | None:
        image = load_display_image(_study, photo_id, files[photo_id])
        return encode_thumbnail(image, PROPOSAL_SIDE_PIXELS) if image else None

    return list(map_parallel(load_image, files))


def _render_proposals(study: Study, name: str, state: TeachingState) -> None:
    photo_ids = state.propose_photos()
    if photo_ids.empty:
        st.info(tr("The model has nothing to propose. Mark some photos that show the condition."))
        return
    files = session.get_results(study).photos.loc[photo_ids, "file"].to_dict()
    images = _load_proposal_images(study, str(study.directory), files)
    key_by_photo = {photo_id: session.make_key(f"answer-{photo_id}-{name}") for photo_id in files}
    titles = {"yes": tr("Yes"), "no": tr("No")}
    with st.form("proposals", border=False):
        st.write(text.escape_markdown(tr('Which of these photos show "{name}"?', name=get_term_title(name))))
        with st.grid(4, min_column_width=220, gap="xsmall"):
            for key, image in zip(key_by_photo.values(), images, strict=True):
                with st.container(border=True, gap="xsmall"):
                    if isinstance(image, bytes):
                        st.image(image, width="stretch")
                    st.segmented_control(
                        tr("Answer"), titles, format_func=titles.__getitem__, key=key, label_visibility="collapsed"
                    )
        arguments = (study, name, key_by_photo, state.detected_ids)
        st.form_submit_button(tr("Save and propose more"), on_click=_store_answers, args=arguments, type="primary")


def render_teaching_section(study: Study) -> None:
    st.caption(
        tr(
            "Teach the model to find a problem of your own. Mark a few photos that show it, here or in any other view "
            "of the Gallery, and then answer its proposals. No score changes."
        )
    )
    name = _select_condition(study)
    if name is None:
        return
    results = session.get_results(study)
    state = taught_conditions.load_teaching_state(study, results, name)
    _render_status(state)
    _render_actions(study, name, state)
    step = inputs.select_option(
        tr("Step"), _STEP_TITLES, key=session.make_choice_key("teaching-step"), label_visibility="collapsed"
    )
    if step == "answer":
        _render_proposals(study, name, state)
        return
    photo_ids = photo_search.sort_by_score(results).index if step == "mark" else state.labels.index[::-1]
    control = create_marking_control(study)
    contact_sheet.render_contact_sheet(study, photo_ids, f"teaching-{step}", render_control=control)
