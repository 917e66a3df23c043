"""Table of all projects, with the buttons that overrule the programme's choice."""

from typing import Any

import pandas as pd
import streamlit as st

from streetsafe.i18n import gettext_noop, tr
from streetsafe.planning.costs import format_cost
from streetsafe.planning.default_rules import translate_label
from streetsafe.planning.problem_states import INCLUSION_OVERRIDES
from streetsafe.planning.problem_types import get_problem_title
from streetsafe.planning.programme import Programme, translate_labels
from streetsafe.planning.programme_tables import describe_projects
from streetsafe.planning.projects import SELECTION_REASONS
from streetsafe.reports.formatting import format_quantity
from streetsafe.ui import selection_table, session, table_layout, text
from streetsafe.ui.planning import planning_cache, problem_table
from streetsafe.workflows.planning.planning_tables import MONEY_COLUMNS, format_header, translate_codes
from streetsafe.workflows.planning.rules import get_rules, resolve_measure_choice
from streetsafe.workflows.results.photo_images import create_thumbnail
from streetsafe.workflows.studies import Study

OVERRIDE_ICONS = {"in": ":material/push_pin:", "out": ":material/block:", "": ":material/undo:"}
MAX_PROJECT_CARDS = 8
CARD_COLUMN_COUNT = 4
MAX_LISTED_PROJECTS = 500
"""Every rerun translates and resends the table."""
_ALL_REASONS_LABEL = gettext_noop("Funded or not")
_COLUMNS = ["title", "condition", "measure", "reason", "quantity", "unit", "cost", "package"]


def build_column_config(columns: list[str], currency: str) -> dict[str, Any]:
    """Return the `column_config` of a programme table with `columns`."""
    return {
        column: st.column_config.NumberColumn(format_header(column, currency), format="localized")
        if column in (*MONEY_COLUMNS, "quantity")
        else format_header(column)
        for column in columns
    }


def _apply_changes(study: Study, projects: pd.DataFrame, changes: dict[str, str]) -> None:
    session.apply_language()
    with text.catch_input_errors():
        for condition in projects["condition"].unique():
            resolve_measure_choice(study, condition, changes)
        planning_cache.update_problems(study, problem_table.get_problem_keys(projects), changes)


def render_override_buttons(study: Study, projects: pd.DataFrame) -> None:
    """Render a button for each inclusion override of `projects`."""
    for forced, icon in OVERRIDE_ICONS.items():
        st.button(
            tr(INCLUSION_OVERRIDES[forced]),
            # The key includes the selection, so the second click of a double click cannot affect other rows.
            session.make_key(f"force-{forced}-{hash(tuple(projects['problem']))}"),
            icon=icon,
            disabled=set(projects["forced"]) <= {forced},
            on_click=_apply_changes,
            args=(study, projects, {"forced": forced}),
        )


def _render_project_card(study: Study, project: pd.Series, currency: str) -> None:
    photos = session.get_results(study).photos
    photo_id = next((photo for photo in project["photos"] if photo in photos.index), None)
    thumbnail = None if photo_id is None else create_thumbnail(study, photo_id, photos.at[photo_id, "file"])
    if thumbnail:
        st.image(thumbnail, width="stretch")
    text.render_bold(project["measure"] or tr(SELECTION_REASONS["no_rule"]))
    facts = [project["title"], get_problem_title(project["condition"])]
    if project["cost"] > 0:
        facts.append(format_quantity(project["quantity"], project["unit"]))
        facts.append(format_cost(project["cost"], currency, project["placeholder"]))
    st.caption(text.escape_markdown(" · ".join(facts)))
    st.caption(text.escape_markdown(project["why"]))


def render_project_cards(study: Study, programme: Programme, projects: pd.DataFrame) -> None:
    """Render the photo, measure and explanation of the first `MAX_PROJECT_CARDS` rows of `project_table`."""
    shown = describe_projects(programme, session.get_stretches(study), projects.head(MAX_PROJECT_CARDS))
    for index, (_, project) in enumerate(shown.iterrows()):
        if index % CARD_COLUMN_COUNT == 0:
            columns = st.columns(CARD_COLUMN_COUNT)
        with columns[index % CARD_COLUMN_COUNT]:
            _render_project_card(study, project, programme.currency)


def _render_measure_picker(study: Study, projects: pd.DataFrame) -> None:
    conditions = set(projects["condition"])
    titles = {rule.name: translate_label(rule.name) for rule in get_rules(study) if {rule.condition} == conditions}
    if not titles:
        return
    titles = {"": tr("As the rules say"), **titles}
    key = session.make_key(f"measure-{hash((*projects['problem'], *projects['measure']))}")
    st.selectbox(
        tr("Change the measure"),
        titles,
        index=None,
        format_func=titles.__getitem__,
        key=key,
        placeholder=tr("Change the measure"),
        label_visibility="collapsed",
        width=240,
        on_change=lambda: _apply_changes(study, projects, {"measure": st.session_state[key] or ""}),
    )


def _render_filters(study: Study, programme: Programme) -> pd.DataFrame:
    projects = programme.project_table
    titles = {name: tr(title) for name, title in {"": _ALL_REASONS_LABEL, **SELECTION_REASONS}.items()}
    reason = st.selectbox(
        tr("Reason"),
        titles,
        format_func=titles.__getitem__,
        key=session.make_choice_key("project-reason"),
        label_visibility="collapsed",
        width=280,
    )
    stretch_titles = session.get_stretches(study).format_titles(pd.Index(projects["stretch"].unique()))
    texts = translate_labels(projects[["measure"]]).assign(title=projects["stretch"].map(stretch_titles).astype("str"))
    matches = problem_table.render_search_filter(texts, tr("Street or measure"), "project-search", list(texts), 200)
    projects = projects.loc[matches.index]
    return projects[projects["reason"] == reason] if reason else projects


def render_project_panel(study: Study, programme: Programme) -> None:
    """Render every outstanding problem with its measure, whether it is funded, priced or neither."""
    toolbar = st.container(horizontal=True, vertical_alignment="center")
    with toolbar:
        projects = _render_filters(study, programme)
    listed = projects.head(MAX_LISTED_PROJECTS)
    listed = describe_projects(programme, session.get_stretches(study), listed).set_axis(listed["problem"].to_numpy())
    selected_index = selection_table.render_selection_table(
        translate_codes(listed[_COLUMNS]),
        "projects",
        table_layout.PAGE_WIDTH_PIXELS,
        column_config=build_column_config(_COLUMNS, programme.currency),
        hide_index=True,
        height=390,
        placeholder="",
        selection_mode=["multi-row", "single-cell"],
    )
    if len(projects) > len(listed):
        st.caption(
            tr("Only the first {count:,} rows are shown. Use the filters to find the others.", count=len(listed))
        )
    with toolbar:
        render_override_buttons(study, listed.loc[selected_index])
        _render_measure_picker(study, listed.loc[selected_index])
    shown_rows = projects[projects["problem"].isin(selected_index)] if len(selected_index) else projects
    render_project_cards(study, programme, shown_rows)
