"""Map page: the scores, and the shortlist of places to act on first."""

import streamlit as st

from streetsafe.i18n import gettext_noop
from streetsafe.study_titles import format_study_title
from streetsafe.ui import notices, session, tabs, text
from streetsafe.ui.planning import shortlist_panel
from streetsafe.ui.results import map_layout, planned_points_panel, score_map_panel

TAB_TITLES = {"scores": gettext_noop("Scores"), "shortlist": gettext_noop("Shortlist")}

study = session.get_study()
results = session.get_results(study)
title = text.escape_markdown(format_study_title(study.name))
if results.mappable_photos.empty:
    st.title(title)
    notices.render_study_notices(study, results)
    notices.require_locations(results)
toolbar = map_layout.render_toolbar(title)
if results.has_only_planned_points:
    planned_points_panel.render_planned_points(study)
else:
    with toolbar:
        tab = tabs.select_tab(TAB_TITLES)
    if tab == "scores":
        score_map_panel.render_score_map(study, toolbar)
    else:
        shortlist_panel.render_shortlist(study, toolbar)
