"""Study status notices, and precondition checks that stop a page."""

import streamlit as st

from streetsafe.i18n import tr
from streetsafe.jobs.tasks import TASKS_BEFORE_INSPECTION
from streetsafe.scoring.study_results import NO_NIGHT_MODEL_MESSAGE, StudyResults
from streetsafe.ui import jobs, session, text
from streetsafe.ui.inference.inspection_panel import render_inspection_notice
from streetsafe.workflows.inference.analysis import InferenceSummary
from streetsafe.workflows.queries import has_photo_files
from streetsafe.workflows.results.study_scores import get_example_note
from streetsafe.workflows.studies import Study, is_example, open_study
from streetsafe.workflows.training import upgrades


def render_study_notices(study: Study, results: StudyResults) -> None:
    note = get_example_note(study, results)
    if note:
        st.caption(note)
        with st.container(horizontal=True, gap="xsmall"):
            if is_example(study) and st.button(tr("Use my own photos"), type="primary"):
                session.navigate_to("ingestion/study?tab=photos&section=own")
            if study.settings.example not in ("place-pulse", "dujiangyan") and st.button(
                tr("Add photos to Dujiangyan")
            ):
                session.navigate_to("results/map", open_study("Dujiangyan"))
    render_inference_notices(study, results)


def render_inference_notices(study: Study, results: StudyResults) -> None:
    """Prompt to run inference on missing or outdated features, or to train on features from another segmenter."""
    jobs.render_job_panel(study, "analyse", InferenceSummary)
    update_result = jobs.render_job_panel(study, "update", InferenceSummary)
    if update_result:
        rejected_count = len(update_result.set_aside)
        st.success(
            tr(
                "The scores and the model are now up to date. The update set aside {aside:,} of the photos.",
                aside=rejected_count,
            )
        )
        for note in update_result.notes:
            st.info(text.escape_markdown(note))
        jobs.clear_job(study, "update")
    render_inspection_notice(study)
    if any(jobs.is_running(study, task) for task in TASKS_BEFORE_INSPECTION):
        return
    if upgrades.is_study_outdated(study, results):
        left, right = st.columns([4, 1], vertical_alignment="center")
        left.info(tr(upgrades.OUTDATED_STUDY_MESSAGE))
        if right.button(tr("Measure again"), width="stretch"):
            jobs.start_job(study, "update")
    elif upgrades.is_using_fallback_model(study, results):
        left, right = st.columns([4, 1], vertical_alignment="center")
        left.info(tr(upgrades.USING_FALLBACK_MODEL_MESSAGE))
        if right.button(tr("Choose the model"), width="stretch"):
            session.navigate_to("ingestion/study?tab=model")
    # The note of an example study already includes its camera advice.
    for advice in [] if is_example(study) else results.get_camera_advice():
        st.warning(str(advice))
    if results.lacks_night_model:
        st.info(tr(NO_NIGHT_MODEL_MESSAGE))
    mismatched_count = len(results.variables_only_ids)
    if mismatched_count:
        st.warning(
            tr(
                "The network that measured {carried_over:,} of the photos is not the one that the model uses. These "
                "scores use only the variables, such as greenery and sky, and not the conditions. Measure the "
                "photos again, or train a model on them.",
                carried_over=mismatched_count,
            )
        )
        session.render_page_link("training/train?tab=train", tr("Train a model"))
    elif results.pending_count:
        st.info(tr("Streetsafe has not yet measured {unmeasured:,} of the photos.", unmeasured=results.pending_count))
    if (results.pending_count or mismatched_count) and has_photo_files(study) and st.button(tr("Measure the photos")):
        jobs.start_job(study, "analyse")


def require_scores(results: StudyResults) -> None:
    if results.lacks_night_model:
        text.stop_page(tr("This study has no scored photos yet."), "survey/residents?tab=survey", tr("Survey"))
    if results.scored_photos.empty:
        text.stop_page(tr("This study has no scored photos yet."), "ingestion/study?tab=photos", tr("Add photos"))


def require_locations(results: StudyResults) -> None:
    require_scores(results)
    if results.reliable_photos["lat"].isna().all():
        text.stop_page(
            tr("None of the photos in this study has a position."),
            "ingestion/study?tab=review&section=locate",
            tr("Add positions to the photos"),
        )


def require_photo_files(study: Study) -> None:
    if not has_photo_files(study):
        text.stop_page(
            tr("This study has no photo files to show to voters. You can still import votes and labels."),
            "ingestion/study?tab=photos",
            tr("Add photos"),
        )
