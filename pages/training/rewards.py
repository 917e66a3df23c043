"""Rewards page: recovered versus expert reward, with a toggle for each variable and condition."""

import streamlit as st

from streetsafe.i18n import tr
from streetsafe.ui import session, text
from streetsafe.ui.training import reward_panel, reward_scope, reward_switches

study = session.get_study()
text.render_heading(
    tr("Rewards"),
    tr(
        "A reward shows how much a variable raises or lowers the chance that a place feels safe, measured in "
        "log-odds. The recovered reward combines a starting reward with people's judgements. The expert reward comes "
        "from a table of rules."
    ),
)
scope = reward_scope.select_scope(study)
left, right = st.columns([1, 3], gap="large")
with left:
    reward_scope.render_scope_image(scope)
    masked_terms = reward_switches.render_reward_switches(scope.model)
with right:
    reward_panel.render_reward_panel(study, scope, masked_terms)
