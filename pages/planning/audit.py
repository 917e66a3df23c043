"""Audit page: the problems, a quick check of them, each stretch's audit, added problems and site checks."""

import streamlit as st

from streetsafe.i18n import gettext_noop, tr
from streetsafe.planning.problem_states import EXAMPLE_DECISION_NOTE, has_example_decisions
from streetsafe.ui import notices, session, tabs, text
from streetsafe.ui.planning import (
    audit_panel,
    planning_cache,
    problem_form,
    problem_panel,
    quick_check,
    site_check_panel,
)

TABS: tabs.Panels = {
    "problems": (gettext_noop("Problem list"), problem_panel.render_problem_panel),
    "check": (gettext_noop("Quick check"), quick_check.render_quick_check),
    "stretches": (gettext_noop("Stretches"), audit_panel.render_audit_panel),
    "add": (gettext_noop("Add a problem"), problem_form.render_map_problem_form),
    "site": (gettext_noop("Check on site"), site_check_panel.render_site_check_panel),
}

study = session.get_study()
text.render_heading(tr("Audit"), tr("Find what is wrong on each stretch. The model proposes, and you decide."))
notices.require_locations(session.get_results(study))
if has_example_decisions(planning_cache.get_problems(study)):
    st.caption(tr(EXAMPLE_DECISION_NOTE))
tabs.render_tabs(study, TABS)
