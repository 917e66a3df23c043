"""Table of how much of each recovered reward comes from the prior, and how much from labels."""

import streamlit as st

from streetsafe.evaluation.reward_breakdown import build_prior_table
from streetsafe.i18n import tr
from streetsafe.learning.model import SafetyModel
from streetsafe.scoring.explanations import get_term_title


def _describe_prior(model: SafetyModel) -> str:
    if model.card.started_from:
        return tr(
            "This model started from the bundled model, and then learned from {count:,} labelled photos.",
            count=model.card.photos,
        )
    return tr(
        "This model started from the impressions of an image network that saw no ratings, and then learned from "
        "{count:,} labelled photos.",
        count=model.card.photos,
    )


def render_prior_panel(model: SafetyModel) -> None:
    table = build_prior_table(model.reward)
    if not (model.card.started_from or model.condition_names):
        st.write(tr("This model learned its rewards from labelled photos alone."))
        return
    st.write(_describe_prior(model))
    if table.empty:
        st.write(tr("It was made by an earlier version, which did not record how much the labels changed."))
        return
    st.dataframe(
        table.rename(index=get_term_title).dropna(axis=1, how="all"),
        height="content",
        column_config={
            "_index": st.column_config.TextColumn(tr("Variable or condition")),
            "prior_share": st.column_config.ProgressColumn(
                tr("Share that comes from the start"), format="percent", min_value=0, max_value=1
            ),
            "prior_reward": st.column_config.NumberColumn(tr("Starting reward"), format="%+.2f"),
            "reward": st.column_config.NumberColumn(tr("Recovered reward"), format="%+.2f"),
        },
    )
    st.caption(
        tr(
            "The rest of each reward comes from the labels. If enough of your own labels disagree with a reward, "
            "training on them reverses it."
        )
    )
