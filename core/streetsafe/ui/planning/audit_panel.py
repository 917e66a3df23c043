"""The audit of each stretch as a table, beside a card that corrects the selected stretches."""

from functools import partial
from itertools import compress

import pandas as pd
import streamlit as st

from streetsafe.i18n import tr
from streetsafe.planning.audit import AUDIT_RESULTS
from streetsafe.planning.problem_states import SOURCES
from streetsafe.planning.problem_types import AUDIT_ITEMS
from streetsafe.planning.street_types import STREET_TYPES
from streetsafe.ui import session, text
from streetsafe.ui.planning import planning_cache, problem_photos, problem_table
from streetsafe.workflows.planning import audit
from streetsafe.workflows.planning.audit_documents import add_stretch_titles, build_audit_document
from streetsafe.workflows.planning.planning_tables import format_header
from streetsafe.workflows.studies import Study


def _render_filters(table: pd.DataFrame) -> pd.DataFrame:
    """Render the filters, and return the matching rows of the audit `table`."""
    search_column, type_column, item_column = st.columns(3)
    with search_column:
        matches = problem_table.render_search_filter(table, tr("Street"), "audit-search", ["title"])
    with type_column:
        titles = {"": tr("Any street type")} | {name: tr(title) for name, title in STREET_TYPES.items()}
        street_type = problem_table.select_filter(tr("Street type"), titles, "audit-street-type")
    with item_column:
        titles = {"": tr("Any result")}
        titles |= {name: tr("Problem: {item}", item=tr(title)) for name, title in AUDIT_ITEMS.items()}
        item = problem_table.select_filter(tr("Item of the audit"), titles, "audit-item")
    matches = matches[matches["street_type"] == street_type] if street_type else matches
    return matches[matches[item] == "problem"] if item else matches


def _render_results(row: pd.Series) -> None:
    def format_result(column: str, titles: dict[str, str]) -> str:
        source = row[f"{column}_source"]
        return tr(titles[row[column]]) + (f" · {tr(SOURCES[source])}" if source else "")

    item_results = {tr(title): format_result(item, AUDIT_RESULTS) for item, title in AUDIT_ITEMS.items()}
    text.render_key_value_table({tr("Street type"): format_result("street_type", STREET_TYPES), **item_results})


def _render_correction_forms(study: Study, stretch_ids: list[int]) -> None:
    results, stretches = session.get_results(study), session.get_stretches(study)
    with st.form(session.make_key("street-type-form"), border=False), text.catch_input_errors():
        titles = {name: tr(title) for name, title in STREET_TYPES.items()} | {"": tr("As the roads and photos say")}
        with st.container(horizontal=True, vertical_alignment="bottom"):
            key = session.make_choice_key("corrected-street-type")
            street_type = st.selectbox(
                tr("Correct the street type"), titles, None, titles.__getitem__, key=key, placeholder=""
            )
            is_submitted = st.form_submit_button(tr("Save"))
        if is_submitted and street_type is not None:
            audit.set_street_type(study, stretches, stretch_ids, street_type)
            st.rerun()
    with st.form(session.make_key("audit-item-form"), border=False), text.catch_input_errors():
        titles = {item: tr(title) for item, title in AUDIT_ITEMS.items()}
        with st.container(horizontal=True, vertical_alignment="bottom"):
            key = session.make_choice_key("corrected-item")
            item = st.selectbox(tr("Your own result"), titles, None, titles.__getitem__, key=key, placeholder="")
            is_good = st.form_submit_button(tr("Good"), help=tr("This dismisses the item's unchecked problems here."))
            is_cleared = st.form_submit_button(tr("Clear"))
        if item and (is_good or is_cleared):
            proposals = planning_cache.get_proposals(study)
            audit.set_item_good(study, results, stretches, stretch_ids, item, is_good=is_good, proposals=proposals)
            st.rerun()


def _render_stretch_card(study: Study, rows: pd.DataFrame) -> None:
    stretch_ids = rows["stretch"].tolist()
    if len(rows) == 1:
        text.render_bold(rows["title"].iloc[0])
        stretch_by_photo = session.get_stretches(study).unit_by_photo
        photo_ids = stretch_by_photo.index[stretch_by_photo == stretch_ids[0]].tolist()
        problem_photos.render_photo_pages(study, photo_ids, "problem")
    else:
        text.render_bold(tr("{count:,} stretches are selected", count=len(rows)))
    _render_correction_forms(study, stretch_ids)
    if len(rows) == 1:
        _render_results(rows.iloc[0])
    problem_photos.render_night_photos(study, stretch_ids)


def _summarise_results(table: pd.DataFrame) -> pd.DataFrame:
    """Return the audit `table` with the titles of each row's items that have a problem, and its unassessed count."""
    results = table[list(AUDIT_ITEMS)]
    titles, separator = [tr(title) for title in AUDIT_ITEMS.values()], tr(", ")
    problem_items = [separator.join(compress(titles, row)) for row in (results == "problem").to_numpy()]
    return table.assign(problem_items=problem_items, unassessed_count=(~results.isin(["problem", "good"])).sum(axis=1))


def render_audit_panel(study: Study) -> None:
    stretches = session.get_stretches(study)
    left, right = st.columns([3, 2], gap="medium")
    with left:
        table = _render_filters(add_stretch_titles(planning_cache.get_audit(study), stretches))
        with st.container(horizontal=True, vertical_alignment="center"):
            build_document = partial(build_audit_document, table, stretches)
            problem_table.render_excel_download(
                study, tr("Download this list"), "audit", build_document, type="tertiary"
            )
            st.caption(tr('"Not assessed" does not mean "good".'))
        columns = {column: format_header(column) for column in ("title", "street_type")}
        columns |= {"problem_items": tr("Problems"), "unassessed_count": tr("Not assessed")}
        summary = _summarise_results(table).set_axis(table["stretch"])
        selected_rows = problem_table.render_problem_table(summary, "audit", columns)
    with right:
        if table.empty:
            st.info(tr("No stretch matches these filters."))
        else:
            _render_stretch_card(study, selected_rows if len(selected_rows) else table.head(1))
