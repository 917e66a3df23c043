"""Residents page: the survey, complaint records and walks."""

from streetsafe.i18n import gettext_noop, tr
from streetsafe.ui import session, tabs, text
from streetsafe.ui.planning import resident_tabs
from streetsafe.ui.survey import survey_panel

TABS: tabs.Panels = {
    "survey": (gettext_noop("Survey"), survey_panel.render_survey_panel),
    "records": (gettext_noop("Complaints"), resident_tabs.render_records_tab),
    "walks": (gettext_noop("Walks"), resident_tabs.render_walks_tab),
}

text.render_heading(
    tr("Residents"), tr("Ask residents how the streets feel, and see what they report and where they walk.")
)
tabs.render_tabs(session.get_study(), TABS)
