"""Toggles that mask individual reward terms, grouped by kind."""

import streamlit as st

from streetsafe.evaluation import reward_breakdown
from streetsafe.i18n import tr
from streetsafe.learning.model import SafetyModel
from streetsafe.learning.reward import EMBEDDING_TERM_NAME
from streetsafe.scoring import explanations


def _make_toggle_key(name: str) -> str:
    return f"use-{name}"


def _set_toggles(names: list[str], is_enabled: bool) -> None:
    st.session_state.update({_make_toggle_key(name): is_enabled for name in names})


def _render_toggles(model: SafetyModel, names: list[str]) -> list[str]:
    for name in names:
        st.session_state.setdefault(_make_toggle_key(name), True)
    return [
        name for name in names if not st.toggle(explanations.get_term_title(name, model), key=_make_toggle_key(name))
    ]


def _render_toggle_group(model: SafetyModel, title: str, names: list[str], *, expanded: bool = False) -> list[str]:
    with st.expander(title, expanded):
        disabled_terms = _render_toggles(model, names)
        label = tr("Turn all on") if disabled_terms else tr("Turn all off")
        st.button(
            label, f"use-all-{names[0]}", on_click=_set_toggles, args=(names, bool(disabled_terms)), type="tertiary"
        )
    return disabled_terms


def render_reward_switches(model: SafetyModel) -> list[str]:
    """Render the toggles, and return the names of the disabled reward terms."""
    help_text = tr(
        "When you turn a variable or a condition off, the model uses its average value instead of the measured one. "
        "The model itself does not change. To train a model without a variable, use the Train page."
    )
    st.subheader(tr("Switches"), help=help_text)
    disabled_terms = _render_toggle_group(model, tr("Variables"), model.reward.thresholds.names, expanded=True)
    for title, names in reward_breakdown.group_model_conditions(model).items():
        disabled_terms += _render_toggle_group(model, tr(title), names)
    disabled_terms += _render_toggles(model, [EMBEDDING_TERM_NAME] if model.reward.embedding_term else [])
    if disabled_terms:
        titles = [explanations.get_term_title(name, model) for name in disabled_terms]
        st.caption(tr("Turned off: {names}", names=tr(", ").join(titles)))
    return disabled_terms
