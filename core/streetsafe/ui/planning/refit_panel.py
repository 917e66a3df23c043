"""Offers to refit the study's conditions to the planner's decisions, with a preview and an undo."""

import streamlit as st

from streetsafe.i18n import tr
from streetsafe.scoring.explanations import get_term_title
from streetsafe.ui import session, text
from streetsafe.workflows.planning import readout_refits
from streetsafe.workflows.planning.readout_refits import RefitPreview
from streetsafe.workflows.queries import read_correction_revision
from streetsafe.workflows.results.photo_images import create_thumbnail
from streetsafe.workflows.studies import Study

EXAMPLE_PHOTO_COUNT = 6


@st.cache_resource(max_entries=2, show_spinner=False)
def _load_preview(_study: Study, version: object) -> RefitPreview:
    return readout_refits.preview_refit(_study, session.get_results(_study))


def _render_changed_photos(study: Study, preview: RefitPreview) -> None:
    """Render the photos whose probability changes most, among those that gain or lose a condition."""
    results = session.get_results(study)
    names = preview.changes.index
    is_changed = preview.diagnosis.detected[names] != results.diagnosis.detected[names]
    shifts = (preview.diagnosis.probabilities[names] - results.diagnosis.probabilities[names]).where(is_changed)
    shifts = shifts[is_changed.any(axis=1)].stack().dropna()
    with st.grid(EXAMPLE_PHOTO_COUNT, min_column_width=150, gap="xsmall"):
        for photo_id, name in shifts.abs().nlargest(EXAMPLE_PHOTO_COUNT).index:
            title = get_term_title(name)
            is_gained = shifts[photo_id, name] > 0
            caption = tr("Newly seen: {name}", name=title) if is_gained else tr("No longer seen: {name}", name=title)
            if thumbnail := create_thumbnail(study, photo_id, results.photos.at[photo_id, "file"]):
                st.image(thumbnail, text.escape_markdown(caption), width="stretch")


def _render_preview(study: Study) -> None:
    preview = _load_preview(study, session.get_problems_version(study))
    if not preview.has_changes:
        st.info(tr("Learning from your decisions now would change no photo."))
        return
    headings = {
        "confirmed": tr("Photos that you confirmed"),
        "dismissed": tr("Photos that you dismissed"),
        "detected": tr("Seen now"),
        "gained": tr("Newly seen"),
        "lost": tr("No longer seen"),
    }
    st.dataframe(preview.changes.rename(index=get_term_title, columns=headings).rename_axis(tr("Condition")))
    _render_changed_photos(study, preview)
    arguments = (study, session.get_results(study), preview)
    st.button(tr("Apply these changes"), on_click=readout_refits.apply_refit, args=arguments, type="primary")


def render_refit_panel(study: Study) -> None:
    """Render an expander with the preview and the undo. Its content is computed only while it is open."""
    label = tr("Let the model learn from my decisions")
    expander = st.expander(label, key=session.make_choice_key("refit"), on_change="rerun")
    if not expander.open:
        return
    results = session.get_results(study)
    with expander, text.catch_input_errors():
        st.caption(
            tr(
                "The problems that you confirm, dismiss or add on a photo can correct what the model sees in this "
                "study's other photos. Scores and your decisions stay as they are."
            )
        )
        if revision := read_correction_revision(study, results.model):
            with st.container(horizontal=True, vertical_alignment="center"):
                st.caption(tr("Times that it has learned in this study: {count:,}.", count=revision), width="content")
                arguments = (study, results, revision)
                st.button(
                    tr("Undo the last"), f"undo-refit-{revision}", on_click=readout_refits.undo_refit, args=arguments
                )
        _render_preview(study)
