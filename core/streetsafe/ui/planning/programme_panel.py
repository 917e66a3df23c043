"""Panels of the Programme page: the budget with its summary, and the tabs."""

from functools import partial

import streamlit as st

from streetsafe.errors import InputError
from streetsafe.i18n import gettext_noop, join_sentences, tr
from streetsafe.planning import programme_messages
from streetsafe.planning.costs import format_money
from streetsafe.ui import confirmation, download_trigger, session, table_layout, tabs, text
from streetsafe.ui.planning import option_panels, package_panel, programme_cache, project_panel, rule_editor
from streetsafe.workflows.planning import scenarios
from streetsafe.workflows.planning.budget import parse_budget
from streetsafe.workflows.planning.programme import set_budget
from streetsafe.workflows.planning.programme_documents import build_bill_document, build_bill_with_total
from streetsafe.workflows.studies import Study

_TAB_TITLES = {
    "packages": gettext_noop("Packages"),
    "projects": gettext_noop("Projects"),
    "bill": gettext_noop("Bill of quantities"),
    "rules": gettext_noop("Rules"),
    "options": gettext_noop("Priorities and rates"),
    "compare": gettext_noop("Compare options"),
}


def _store_budget(study: Study, budget_key: str, budget_error_key: str) -> None:
    try:
        set_budget(study, parse_budget(st.session_state[budget_key], study.settings.currency))
        st.session_state.pop(budget_error_key, None)
    except InputError as error:
        st.session_state[budget_error_key] = error.message


def render_budget_panel(study: Study) -> None:
    budget_key, budget_error_key = session.make_key("budget"), session.make_key("budget-error")
    settings = study.settings
    if budget_key not in st.session_state or budget_error_key not in st.session_state:
        st.session_state.pop(budget_error_key, None)
        st.session_state[budget_key] = format_money(settings.budget, settings.currency)
    programme = programme_cache.get_programme(study)
    error_message = st.session_state.get(budget_error_key) or programme_messages.explain_overrun(programme)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        st.text_input(
            tr("Budget"),
            key=budget_key,
            on_change=partial(_store_budget, study, budget_key, budget_error_key),
            width=200,
        )
        is_bill_requested = st.button(tr("Download the bill of quantities"), icon=":material/download:")
    with st.container():
        if error_message:
            st.error(text.escape_markdown(error_message))
        else:
            notes = programme_messages.list_programme_notes(programme)
            st.write(text.escape_markdown(join_sentences(programme_messages.summarise_programme(programme), *notes)))
        if draft_message := programme_messages.explain_draft(programme):
            st.warning(text.escape_markdown(draft_message))
        if programme.count_projects("site_check") or programme.unconfirmed_count:
            session.render_page_link("planning/audit", tr("Check and confirm the problems"))
    if is_bill_requested and not error_message:
        bill_content = build_bill_document(
            programme, session.get_results(study), session.get_stretches(study)
        ).to_bytes(".xlsx")
        file_name = f"{study.file_stem}-{'draft-' if programme.is_draft else ''}bill.xlsx"
        download_trigger.start_download(bill_content, file_name)


def _render_scenarios(study: Study) -> None:
    table_layout.render_fitted_table(scenarios.build_scenario_table(study, session.get_stretches(study)))
    with st.container(horizontal=True, vertical_alignment="bottom"):
        scenario_name = st.selectbox(
            tr("Scenario"), study.settings.scenarios, width=320, key=session.make_choice_key("scenario")
        )
        question = tr('Remove the scenario "{name}"? This cannot be undone.', name=scenario_name)
        confirmation.render_confirm_button(
            tr("Remove"),
            question,
            partial(scenarios.delete_scenario, study, scenario_name),
            f"scenario-{scenario_name}",
        )


def render_programme_tabs(study: Study) -> None:
    programme = programme_cache.get_programme(study)
    scenario_titles = {"scenarios": gettext_noop("Saved scenarios")} if study.settings.scenarios else {}
    tab = tabs.select_tab(_TAB_TITLES | scenario_titles)
    if tab != "rules" and rule_editor.has_unsaved_edits(study):
        st.info(tr("Your changes under “Rules” are not saved yet, so this programme does not use them."))
    if tab == "packages" and len(programme.package_table):
        package_panel.render_package_panel(study, programme)
    elif tab in ("packages", "projects"):
        project_panel.render_project_panel(study, programme)
    elif tab == "bill":
        bill = build_bill_with_total(programme)
        column_config = project_panel.build_column_config(list(bill), programme.currency)
        table_layout.render_fitted_table(bill, column_config, height="content", placeholder="")
    elif tab == "rules":
        rule_editor.render_rule_editor(study)
    elif tab == "options":
        option_panels.render_option_panel(study)
    elif tab == "compare":
        option_panels.render_comparison_panel(study)
    else:
        _render_scenarios(study)
