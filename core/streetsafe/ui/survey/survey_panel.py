"""The Survey tab: voting site, ratings, voters, groups, manual labelling, and vote import and export."""

import streamlit as st

from streetsafe.i18n import gettext_noop, tr
from streetsafe.ui import session, tabs, text
from streetsafe.ui.survey import manual_labelling, survey_results, vote_import_export, voters, voting_site
from streetsafe.workflows.studies import Study

_SECTIONS: tabs.Panels = {
    "site": (gettext_noop("Voting site"), voting_site.render_voting_site_panel),
    "ratings": (gettext_noop("Ratings"), survey_results.render_ratings),
    "voters": (gettext_noop("Voters"), voters.render_voter_panel),
    "groups": (gettext_noop("Groups"), survey_results.render_group_preferences),
    "rate": (gettext_noop("Rate photos yourself"), manual_labelling.render_labelling_panel),
    "tables": (gettext_noop("Import and export"), vote_import_export.render_import_export),
}


def render_survey_panel(study: Study) -> None:
    st.caption(
        tr(
            "Residents compare photos on their phones. Their votes are turned into labels, which you can use to train "
            "a model for your area."
        )
    )
    overview = survey_results.get_overview(study)
    if overview.vote_count:
        text.render_metrics(overview.format_metrics())
        st.caption(
            tr(
                "Reliability shows how well one half of the votes agrees with the other half. “Votes still needed” "
                "estimates how many more votes it takes to reach a reliability of 0.7."
            )
        )
    if overview.format_uncounted_note():
        st.caption(overview.format_uncounted_note())

    with st.container(horizontal=True, vertical_alignment="center"):
        section = tabs.select_section("survey", tabs.get_titles(_SECTIONS))
        st.button(tr("Refresh"), type="tertiary", icon=":material/refresh:")
        if len(session.get_labels(study)) and st.button(tr("Train on these votes"), type="primary"):
            survey_results.start_training(study, None)
    _, render_section = _SECTIONS[section]
    render_section(study)
