"""Panel in which a planner labels photos as safe or unsafe without a survey."""

import streamlit as st

from streetsafe.i18n import tr
from streetsafe.imagery.decoding import encode_thumbnail
from streetsafe.ui import session
from streetsafe.ui.notices import require_photo_files
from streetsafe.workflows.edits import set_judgement
from streetsafe.workflows.queries import read_judgements
from streetsafe.workflows.results import photo_images
from streetsafe.workflows.studies import Study


def render_labelling_panel(study: Study) -> None:
    require_photo_files(study)
    labelled_ids = st.session_state.setdefault(session.make_key("rated"), [])
    skipped_ids = st.session_state.setdefault(session.make_key("skipped"), [])
    stored_labels = read_judgements(study)
    analysed_photos = session.get_results(study).processed_photos
    unlabelled_photos = analysed_photos.loc[analysed_photos["file"].notna(), ["digest", "file"]].drop(
        [*stored_labels.index, *skipped_ids], errors="ignore"
    )

    def save_label(photo_id: int, is_safe: bool) -> None:
        set_judgement(study, photo_id, is_safe)
        labelled_ids.append(photo_id)

    def undo_label(photo_id: int) -> None:
        if photo_id in labelled_ids:
            labelled_ids.remove(photo_id)
            set_judgement(study, photo_id, None)

    st.caption(
        tr(
            "You have rated {count:,} of the photos so far. The model's score is hidden so that it does not influence "
            "you.",
            count=len(stored_labels),
        )
    )
    with st.container(horizontal=True):
        if len(unlabelled_photos):
            # Ordering by digest is pseudo-random and stable across reloads.
            photo_id = unlabelled_photos["digest"].idxmin()
            st.button(tr("Feels safe"), f"safe-{photo_id}", on_click=save_label, args=(photo_id, True), shortcut="1")
            st.button(
                tr("Feels unsafe"), f"unsafe-{photo_id}", on_click=save_label, args=(photo_id, False), shortcut="2"
            )
            st.button(tr("Skip"), on_click=skipped_ids.append, args=(photo_id,))
        last_photo_id = labelled_ids[-1] if labelled_ids else None
        st.button(
            tr("Undo"),
            f"undo-{last_photo_id}",
            on_click=undo_label,
            args=(last_photo_id,),
            disabled=not labelled_ids,
            type="tertiary",
        )
    if unlabelled_photos.empty:
        st.success(tr("There are no more photos to rate."))
        return
    image = photo_images.load_display_image(study, photo_id, unlabelled_photos.at[photo_id, "file"])
    if image:
        st.image(encode_thumbnail(image), width=560)
