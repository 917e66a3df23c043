"""The tabs of the Study page that add photos and review them."""

from functools import partial

import streamlit as st

from streetsafe.i18n import gettext_noop, tr
from streetsafe.ui import notices, session, tabs, text
from streetsafe.ui.ingestion import (
    download_form,
    import_results,
    photo_actions,
    photo_import_form,
    photo_review,
    ride_panel,
)
from streetsafe.ui.ingestion.example_panel import render_if_editable
from streetsafe.workflows.queries import select_empty_points
from streetsafe.workflows.studies import Study

_ADD_SECTIONS: tabs.Panels = {
    "own": (gettext_noop("My own photos"), photo_import_form.render_import_form),
    "download": (gettext_noop("Download"), partial(render_if_editable, download_form.render_download_form)),
    "ride": (gettext_noop("Where to ride"), ride_panel.render_ride_panel),
}
_REVIEW_SECTIONS: tabs.Panels = {
    "aside": (gettext_noop("Set aside"), photo_review.render_rejected_photos),
    "locate": (gettext_noop("Not on the map"), partial(render_if_editable, photo_review.render_unlocated_photos)),
    "edit": (gettext_noop("Move or remove"), partial(render_if_editable, photo_actions.render_photo_editor)),
}


def _render_photo_counts(study: Study) -> None:
    results = session.get_results(study)
    if results.photos.empty:
        return
    counts = {
        tr("Scored"): len(results.scored_photos),
        tr("No photo yet"): len(select_empty_points(results.photos)),
        tr("Set aside"): len(results.rejection_reasons),
        tr("Not on the map"): len(photo_review.get_unlocated_photos(results)),
    }
    with st.container(key="photo-counts"):
        text.render_metrics({label: f"{count:,}" for label, count in counts.items()})


def render_add_tab(study: Study) -> None:
    results = session.get_results(study)
    with st.container():  # The form below keeps its position in the element tree when a notice appears.
        _render_photo_counts(study)
        import_results.render_job_results(study)
        notices.render_inference_notices(study, results)
    default_section = "download" if results.has_only_planned_points else "own"
    tabs.render_sections(study, "add-photos", _ADD_SECTIONS, default_section)


def render_review_tab(study: Study) -> None:
    with st.container():
        _render_photo_counts(study)
        notices.render_inference_notices(study, session.get_results(study))
    tabs.render_sections(study, "review-photos", _REVIEW_SECTIONS)
