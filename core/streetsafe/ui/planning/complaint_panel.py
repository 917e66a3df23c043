"""Complaint records per kilometre by score band, and a map of stretches where complaints and scores disagree."""

from datetime import date

import streamlit as st

from streetsafe.evaluation.complaint_rate_comparison import (
    COMPLAINT_CAVEAT,
    DISAGREEMENT_TITLES,
    ComplaintComparison,
    LocatedComplaints,
    compare_complaints,
)
from streetsafe.i18n import join_sentences, tr
from streetsafe.plotting import maps, palette, street_charts
from streetsafe.ui import chart_panel, inputs, map_panel, session, text
from streetsafe.ui.planning import stretch_base_layer
from streetsafe.workflows.planning import complaint_comparison
from streetsafe.workflows.studies import Study

MAX_LISTED_ROWS = 200


def _get_cache_version(study: Study) -> tuple[object, ...]:
    return session.get_scores_version(study), study.get_revisions("records")


@st.cache_resource(max_entries=3, show_spinner=False)
def _load_located_complaints(_study: Study, version: object) -> LocatedComplaints:
    return complaint_comparison.locate_complaints(_study, session.get_stretches(_study))


@st.cache_resource(max_entries=8, show_spinner=False)
def _load_comparison(
    _study: Study, version: object, categories: list[str], start_date: date | None, end_date: date | None
) -> ComplaintComparison:
    return compare_complaints(_load_located_complaints(_study, version), categories, start_date, end_date)


def _render_filters(study: Study) -> ComplaintComparison:
    located_complaints = _load_located_complaints(study, _get_cache_version(study))
    category_column, *date_columns = st.columns([3, 1, 1])
    categories = category_column.multiselect(
        tr("Categories"),
        located_complaints.list_categories(),
        placeholder=tr("All categories"),
        key=session.make_choice_key("record-categories"),
    )
    with date_columns[0]:
        start_date = inputs.prompt_date(tr("From"), None, session.make_key("records-from"))
    with date_columns[1]:
        end_date = inputs.prompt_date(tr("Until"), None, session.make_key("records-until"))
    return _load_comparison(study, _get_cache_version(study), categories, start_date, end_date)


def _render_rate_chart(comparison: ComplaintComparison) -> None:
    bands = comparison.build_band_table()
    chart_panel.render_chart(street_charts.plot_complaint_rates(bands))
    with st.expander(tr("The figures")):
        st.dataframe(comparison.format_band_rows(), hide_index=True, height="content")


def _render_disagreements(study: Study, comparison: ComplaintComparison) -> None:
    map_layers = [stretch_base_layer.get_base_layer(study)]
    for kind, rows in comparison.table.groupby("disagreement"):
        map_layers.append(maps.build_highlight_layer(rows["shape"].to_numpy(), palette.DISAGREEMENT_COLOURS[kind]))
    entries = [(palette.DISAGREEMENT_COLOURS[kind], tr(title)) for kind, title in DISAGREEMENT_TITLES.items()]
    legend = maps.MapLegend(
        tr("Scores and records"), [*entries, (palette.PHOTOGRAPHED, tr("Other stretches with photos"))]
    )
    map_panel.render_map(study, "record-map", map_panel.get_photo_bounds(study), map_layers, height=330, legend=legend)
    rows = comparison.format_disagreement_rows(session.get_stretches(study), MAX_LISTED_ROWS)
    if rows.empty:
        st.caption(tr("There is no stretch on which the records and the score clearly disagree."))
    else:
        st.dataframe(rows, hide_index=True, height=text.compute_table_height(len(rows)))


def render_complaint_panel(study: Study) -> None:
    comparison = _render_filters(study)
    text.render_bold(comparison.format_finding())
    st.caption(join_sentences(comparison.format_coverage(), tr(COMPLAINT_CAVEAT)))
    left, right = st.columns(2, gap="medium")
    with left:
        _render_rate_chart(comparison)
    with right:
        _render_disagreements(study, comparison)
