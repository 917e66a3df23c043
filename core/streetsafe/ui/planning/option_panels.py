"""The programme's options for priorities and packages, and the comparison of saved options."""

from collections.abc import Callable
from dataclasses import replace
from datetime import date
from functools import partial
from typing import Any

import streamlit as st

from streetsafe.i18n import tr
from streetsafe.planning.programme_options import DESTINATION_LAYERS, NEED_SOURCES, ProgrammeOptions, SavedProgramme
from streetsafe.ui import confirmation, inputs, session, text
from streetsafe.ui.planning import programme_cache
from streetsafe.workflows.planning import programme
from streetsafe.workflows.planning.programme_documents import build_comparison_table
from streetsafe.workflows.queries import POINT_LAYERS, count_layer_features
from streetsafe.workflows.studies import Study

type _OptionUpdate = Callable[[ProgrammeOptions, Any], ProgrammeOptions]


def _store_option(study: Study, key: str, update: _OptionUpdate) -> None:
    session.apply_language()
    with text.catch_input_errors():
        programme.set_programme_options(study, update(study.settings.programme_options, st.session_state[key]))


def _bind_option(study: Study, name: str, value: object, update: _OptionUpdate | None = None) -> dict[str, Any]:
    """Return the arguments that make a widget show the stored `value`, and store each change at once."""
    key = session.make_key(f"option-{name}")
    st.session_state[key] = value
    update = update or (lambda options, new_value: replace(options, **{name: new_value}))
    return {"key": key, "on_change": partial(_store_option, study, key, update)}


def _update_catchment(layer: str, field: str, options: ProgrammeOptions, value: float) -> ProgrammeOptions:
    return replace(
        options, catchments=options.catchments | {layer: replace(options.catchments[layer], **{field: value})}
    )


def _render_priority_options(study: Study, options: ProgrammeOptions) -> None:
    st.subheader(tr("Who comes first"), anchor=False)
    titles = {name: tr(title) for name, title in NEED_SOURCES.items()}
    binding = _bind_option(study, "need_source", options.need_source)
    st.selectbox(tr("Need is set by"), titles, format_func=titles.__getitem__, **binding)
    labels = {"walking_metres": tr("Walking distance (m)"), "reserved_percent": tr("Reserved share (%)")}
    for layer in (name for name in POINT_LAYERS if name in DESTINATION_LAYERS):
        text.render_bold(f"{tr(DESTINATION_LAYERS[layer])} ({count_layer_features(study, layer):,})")
        for column, (field, label) in zip(st.columns(2), labels.items(), strict=True):
            value = float(getattr(options.catchments[layer], field))
            binding = _bind_option(study, f"{layer}-{field}", value, partial(_update_catchment, layer, field))
            column.number_input(label, step=10.0, format="%g", **binding)
    session.render_page_link("ingestion/study?tab=layers", tr("Add schools, care homes and stops as layers"))


def _render_package_options(study: Study, options: ProgrammeOptions) -> None:
    st.subheader(tr("Packages"), anchor=False)
    binding = _bind_option(study, "min_package_cost", float(options.min_package_cost))
    st.number_input(tr("Minimum works in a package"), step=10_000.0, format="%.0f", **binding)
    for name, label in {"fee_percent": tr("Fees (%)"), "contingency_percent": tr("Contingency (%)")}.items():
        st.number_input(label, step=1.0, format="%g", **_bind_option(study, name, float(getattr(options, name))))
    st.caption(tr("The rates that come with Streetsafe are examples. Enter those of your office."))
    binding = _bind_option(study, "first_year", options.first_year or date.today().year)
    st.number_input(tr("First year"), step=1, **binding)
    st.number_input(tr("Number of years"), step=1, **_bind_option(study, "year_count", options.year_count))


def render_option_panel(study: Study) -> None:
    options = study.settings.programme_options
    priority_column, package_column = st.columns(2, gap="large")
    with priority_column:
        _render_priority_options(study, options)
    with package_column:
        _render_package_options(study, options)


def _render_saved_programme_buttons(study: Study, name: str, saved: SavedProgramme) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        use_label = text.escape_markdown(tr("Use “{name}”", name=name))
        st.button(use_label, session.make_key(f"use-{name}"), on_click=programme.restore_programme, args=(study, saved))
        confirmation.render_confirm_button(
            tr("Remove"),
            tr('Remove the option "{name}"? This cannot be undone.', name=name),
            partial(programme.delete_saved_programme, study, name),
            session.make_key(f"remove-option-{name}"),
        )


def render_comparison_panel(study: Study) -> None:
    st.caption(tr("An option is a budget with its priorities. All options use the current problems and rules."))
    with st.form(session.make_key("save-option"), border=False):
        toolbar = st.container(horizontal=True, vertical_alignment="bottom")
        name = toolbar.text_input(
            tr("Name of the option"), max_chars=60, width=280, key=inputs.get_form_key("option-name")
        )
        if toolbar.form_submit_button(tr("Save the current option")):
            with text.catch_input_errors():
                programme.save_programme(study, name)
                inputs.reset_form("option-name")
                st.rerun()
    saved_programmes = study.settings.saved_programmes
    programmes = {f"“{name}”": programme_cache.get_programme(study, saved) for name, saved in saved_programmes.items()}
    st.dataframe(
        build_comparison_table({tr("Current"): programme_cache.get_programme(study)} | programmes), height="content"
    )
    for saved_name, saved in saved_programmes.items():
        _render_saved_programme_buttons(study, saved_name, saved)
