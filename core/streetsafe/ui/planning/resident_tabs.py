"""The Complaints and Walks tabs of the Residents page."""

import streamlit as st

from streetsafe.i18n import gettext_noop, tr
from streetsafe.ui import notices, session, tabs
from streetsafe.ui.ingestion import example_panel
from streetsafe.ui.planning import complaint_panel, complaint_upload, walk_form, walk_panel
from streetsafe.workflows.queries import count_complaint_rows
from streetsafe.workflows.studies import Study

_RECORD_SECTIONS: tabs.Panels = {
    "comparison": (gettext_noop("Comparison"), complaint_panel.render_complaint_panel),
    "add": (gettext_noop("Add records"), complaint_upload.render_complaint_upload),
}
_WALK_SECTION_TITLES = {"saved": gettext_noop("Saved walks"), "new": gettext_noop("New walk")}


def render_records_tab(study: Study) -> None:
    st.caption(tr("Check the scores against what residents report, such as calls to the 12345 hotline or incidents."))
    notices.require_locations(session.get_results(study))
    complaint_upload.render_import_result()
    if complaint_count := count_complaint_rows(study):
        # The selector's name changes with an import, which opens the first section.
        tabs.render_sections(study, f"records-{complaint_count}", _RECORD_SECTIONS)
    else:
        example_panel.render_if_editable(complaint_upload.render_complaint_upload, study)


def render_walks_tab(study: Study) -> None:
    st.caption(tr("See how a route feels from start to end, such as the way to a school."))
    notices.require_locations(session.get_results(study))
    walks = walk_panel.get_walks(study)
    # The selector's name changes when a walk is saved, which opens the first section.
    if walks and tabs.select_section(f"walks-{len(walks)}", _WALK_SECTION_TITLES) == "saved":
        walk_panel.render_walk_panel(study, walks)
    else:
        walk_form.render_walk_form(study)
