"""Manual review of rejected photos and of photos without a location."""

import pandas as pd
import streamlit as st

from streetsafe.i18n import tr
from streetsafe.learning.verdicts import round_score
from streetsafe.rejection_reasons import RejectionReason
from streetsafe.scoring.study_results import StudyResults
from streetsafe.ui import jobs, map_panel, selection_table, session, text
from streetsafe.ui.ingestion import photo_actions
from streetsafe.ui.results import photo_grid
from streetsafe.workflows.edits import reinstate_photos
from streetsafe.workflows.ingestion import photo_edits
from streetsafe.workflows.ingestion.night_study import NightStudySummary
from streetsafe.workflows.studies import Study, open_study

MAX_LISTED_PHOTOS = 500


def get_rejected_photos(results: StudyResults) -> pd.DataFrame:
    """Return the photos excluded from all aggregates, with the English rejection reason in the column "problem"."""
    return results.photos.loc[results.rejection_reasons.index].assign(problem=results.rejection_reasons)


def get_unlocated_photos(results: StudyResults) -> pd.DataFrame:
    return results.scored_photos[results.scored_photos["lat"].isna()]


def _render_night_study_prompt(study: Study, night_photo_count: int) -> None:
    """Render the button that creates a night study or, once the job is done, the button that opens it."""
    night_study = jobs.render_job_panel(study, "after_dark", NightStudySummary)
    if night_study:
        st.success(text.escape_markdown(night_study.format_headline()))
        if st.button(tr("Open the night study"), type="primary"):
            jobs.clear_job(study, "after_dark")
            session.navigate_to("survey/residents?tab=survey", open_study(night_study.name))
    elif night_photo_count and not jobs.is_running(study, "after_dark"):
        left, right = st.columns([4, 1], vertical_alignment="center")
        left.info(
            tr(
                "Night photos ({count:,}) are kept apart from the daytime scores. In a study of their own, you can "
                "survey them and train a night model.",
                count=night_photo_count,
            )
        )
        if right.button(tr("Make a night study"), width="stretch"):
            jobs.start_job(study, "after_dark")


def render_rejected_photos(study: Study) -> None:
    rejected_photos = get_rejected_photos(session.get_results(study))
    if rejected_photos.empty:
        st.info(
            tr(
                "No photos have been set aside. Photos are listed here if they are blank or blurred, were taken at "
                "night, or do not show a street."
            )
        )
        return
    _render_night_study_prompt(study, int((rejected_photos["problem"] == RejectionReason.NIGHT.message).sum()))
    left, right = st.columns([3, 2], gap="large")
    display_table = pd.DataFrame(
        {tr("Name"): rejected_photos["name"], tr("Reason"): rejected_photos["problem"].map(tr)}
    )
    with left:
        selected_ids = selection_table.render_selection_table(display_table, "aside", hide_index=True)
    selected_photos = rejected_photos.loc[selected_ids] if len(selected_ids) else rejected_photos.head(1)
    with right:
        photo_grid.render_photo_grid(study, selected_photos.head(4), selected_photos["name"].head(4).tolist(), 2)
        if st.button(
            tr("Use anyway ({count})", count=len(selected_photos)), disabled=jobs.is_running(study, "analyse")
        ):
            reinstate_photos(study, selected_photos.index)
            jobs.start_job(study, "analyse")
        photo_actions.render_photo_actions(study, selected_photos.index.tolist())


def render_unlocated_photos(study: Study) -> None:
    results = session.get_results(study)
    unlocated_photos = get_unlocated_photos(results)
    if unlocated_photos.empty:
        st.info(tr("Every scored photo has a position."))
        return
    left, right = st.columns([2, 3], gap="large")
    with right:
        # The bounds are stored once: recomputing them after each located photo would reset the viewport.
        bounds = st.session_state.setdefault(session.make_key("pin-bounds"), map_panel.get_study_bounds(study))
        pin = photo_actions.render_location_picker(study, "pin", bounds)
    with left:
        photo_id = st.selectbox(
            tr("Photo"),
            unlocated_photos.index[:MAX_LISTED_PHOTOS],
            format_func=unlocated_photos["name"].get,
            key=session.make_choice_key("to-locate"),
        )
        photo_grid.render_photo_grid(
            study,
            unlocated_photos.loc[[photo_id]],
            [tr("Score {score:.2f}", score=round_score(unlocated_photos.at[photo_id, "score"]))],
            1,
        )
        st.caption(
            tr(
                "Click the place on the map where this photo was taken. If you have many photos, import a table of "
                "positions under “My own photos”."
            )
        )
        if st.button(tr("Save this position"), type="primary", disabled=pin is None) and pin:
            del st.session_state[session.make_key("pin")]
            photo_edits.move_photo(study, photo_id, *pin)
            st.rerun()
