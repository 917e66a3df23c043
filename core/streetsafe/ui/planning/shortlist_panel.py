"""The Shortlist tab of the Map page: the highest-priority stretches and sites."""

from functools import partial

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from streetsafe.i18n import gettext_noop, join_sentences, tr
from streetsafe.plotting import maps, palette
from streetsafe.scoring.stretch_scores import RELATIVE_SCORE_NOTE
from streetsafe.scoring.study_results import DISCLAIMER
from streetsafe.scoring.tiers import TIER_DESCRIPTIONS, TIERS
from streetsafe.ui import address, map_panel, notices, session, tabs
from streetsafe.ui.planning import shortlist_rows
from streetsafe.ui.planning.shortlist_rows import ShortlistSection
from streetsafe.ui.results import map_layout, selection_card, selection_overlay, thumbnail_list
from streetsafe.ui.results.selection import MapSelection
from streetsafe.workflows.studies import Study

SECTION_TITLES = {
    "stretches": gettext_noop("Stretches"),
    "sites": gettext_noop("Worst single sites"),
    "next": gettext_noop("Photograph next"),
}
SECTION_CAPTIONS = {
    "sites": gettext_noop(
        "These are the least safe single photos, with their own scores. Check each site before you act."
    ),
    "next": gettext_noop(
        "More photos of these stretches would help most to show whether they are among the worst tenth."
    ),
}
EMPTY_MESSAGES = {
    "stretches": gettext_noop("Every photographed stretch feels safe."),
    "sites": gettext_noop("No photo on the map feels unsafe."),
    "next": gettext_noop("The stretches that may be among the worst tenth have enough photos."),
}
ROW_COUNT_OPTIONS = (10, 20, 50, 100)

_SELECTION = MapSelection("shortlist")


def _select_row_count() -> int:
    titles = {count: tr("The first {count}", count=count) for count in ROW_COUNT_OPTIONS}
    key = session.make_choice_key("shortlist-count")
    address.bind_choice("count", key, titles, ROW_COUNT_OPTIONS[0])
    return st.selectbox(
        tr("Length of the list"),
        titles,
        format_func=titles.__getitem__,
        key=key,
        label_visibility="collapsed",
        width=150,
        persist_state="session",
    )


def _render_tier_groups(study: Study, section: ShortlistSection) -> None:
    tier_sizes = session.get_stretches(study).table["tier"].value_counts()
    for tier, title in TIERS.items():
        rows = [row for row in section.rows if section.table.at[row.id, "tier"] == tier]
        if rows:
            count_text = tr("{count:,} of {total:,}", count=len(rows), total=tier_sizes[tier])
            st.subheader(
                f"{tr(title)} :gray[({count_text if len(rows) < tier_sizes[tier] else len(rows)})]", anchor=False
            )
            st.caption(tr(TIER_DESCRIPTIONS[tier]))
            thumbnail_list.render_thumbnail_list(study, rows, _SELECTION.select_item)


def _render_list(study: Study, section_name: str, section: ShortlistSection) -> None:
    stretches = session.get_stretches(study)
    if stretches.can_rank:
        st.caption(stretches.format_rank_note())
    else:
        advice = tr("Start with the worst single sites, and see where to photograph next.")
        st.warning(join_sentences(stretches.format_rank_note(), advice))
    if not section.rows:
        st.info(tr(EMPTY_MESSAGES[section_name]))
    elif section_name == "stretches":
        _render_tier_groups(study, section)
    else:
        st.subheader(tr(SECTION_TITLES[section_name]), anchor=False)
        st.caption(tr(SECTION_CAPTIONS[section_name]))
        thumbnail_list.render_thumbnail_list(study, section.rows, _SELECTION.select_item)
    st.caption(join_sentences(tr(DISCLAIMER), tr(RELATIVE_SCORE_NOTE)))


def render_shortlist(study: Study, toolbar: DeltaGenerator) -> None:
    """Render the shortlist beside its map, and add its controls to `toolbar`."""
    stretches = session.get_stretches(study)
    if stretches.unit_by_photo.empty:
        notices.require_locations(session.get_results(study))
        return
    with toolbar:
        default_section = "stretches" if stretches.can_rank else "sites"
        section_name = tabs.select_section("shortlist", SECTION_TITLES, default_section, on_change=_SELECTION.clear)
        row_count = _select_row_count()
    section = shortlist_rows.get_shortlist_sections(study, row_count)[section_name]
    selected_item = _SELECTION.bind_to_address()
    tiered_stretches = stretches.table.dropna(subset="tier")
    selection_layers = selection_overlay.build_selection_layers(
        study, selected_item, tiered_stretches["tier"].map(palette.TIER_COLOURS).get
    )
    map_pane, side_panel = map_layout.create_panes("card" if selected_item else section_name)
    with map_pane:
        map_panel.render_map(
            study,
            "shortlist",
            map_panel.get_photo_bounds(study),
            [shortlist_rows.get_tier_layer(study), *([] if selected_item else [section.pins]), *selection_layers],
            partial(_SELECTION.select_nearest, "stretches", tiered_stretches, None),
            "stretch",
            legend=maps.MapLegend(
                tr("Tier"), [(palette.TIER_COLOURS[tier], tr(title)) for tier, title in TIERS.items()]
            ),
            on_home=_SELECTION.clear,
        )
    with side_panel:
        if selected_item:
            selection_card.render_selection_card(study, selected_item, _SELECTION, photo_first=section_name == "sites")
        else:
            _render_list(study, section_name, section)
