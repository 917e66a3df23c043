"""Process-wide cache of the shortlist's three lists (rows and map pins) and of the tier map layer."""

from dataclasses import dataclass, replace

import pandas as pd
import streamlit as st

from streetsafe import i18n
from streetsafe.i18n import tr
from streetsafe.plotting import maps, palette
from streetsafe.plotting.map_filters import select_representative_photo
from streetsafe.scoring import stretch_formatting
from streetsafe.scoring.tiers import TIERS
from streetsafe.ui import session
from streetsafe.ui.results import spatial_unit_cache
from streetsafe.ui.results.thumbnail_list import ThumbnailRow
from streetsafe.workflows.planning.shortlist import build_shortlist
from streetsafe.workflows.studies import Study


@dataclass(frozen=True)
class ShortlistSection:
    table: pd.DataFrame
    """One of the tables of `Shortlist`."""
    rows: list[ThumbnailRow]
    pins: maps.MapLayer


def _build_section(table: pd.DataFrame, rows: list[ThumbnailRow]) -> ShortlistSection:
    rows = [replace(row, pin_label=str(number)) for number, row in enumerate(rows, 1)]
    return ShortlistSection(
        table, rows, maps.build_marker_layer(table, [row.pin_label for row in rows], [row.colour for row in rows])
    )


def _build_stretch_row(stretch: pd.Series, photo: int, note: str) -> ThumbnailRow:
    probability_text = tr(
        "Chance of worst tenth: {chance}", chance=stretch_formatting.format_probability(stretch["worst_tenth"])
    )
    colour = palette.TIER_COLOURS[stretch["tier"]]
    row = ThumbnailRow("stretches", stretch.name, stretch["title"], photo, stretch["score"], colour, note)
    return replace(row, bar_fraction=stretch["worst_tenth"], bar_label=probability_text)


def _format_reasons(stretch: pd.Series) -> str:
    exposure_text = tr("People nearby: {count:,.0f}", count=stretch["exposure"]) if stretch["exposure"] else ""
    return " · ".join(filter(None, [stretch["reasons"], exposure_text]))


def _format_coverage(stretch: pd.Series) -> str:
    return tr("Spots photographed: {spots:,} in {metres:,.0f} m", spots=stretch["spots"], metres=stretch["length_m"])


@st.cache_resource(max_entries=6, show_spinner=False)
def _load_sections(_study: Study, version: object, max_rows: int, language_code: str) -> dict[str, ShortlistSection]:
    results, stretches = session.get_results(_study), session.get_stretches(_study)
    shortlist_tables = build_shortlist(_study, results, stretches, max_rows)
    stretch_rows = [
        _build_stretch_row(row, row["photo"], _format_reasons(row)) for _, row in shortlist_tables.table.iterrows()
    ]
    sites = shortlist_tables.sites.dropna(subset="lat")
    site_rows = [
        ThumbnailRow("photos", photo, site["title"], photo, site["score"], palette.UNSAFE, site["reasons"])
        for photo, site in sites.iterrows()
    ]
    undersampled_rows = [
        _build_stretch_row(
            row, select_representative_photo(results, stretches.get_photo_ids(stretch)), _format_coverage(row)
        )
        for stretch, row in shortlist_tables.undersampled_stretches.iterrows()
    ]
    return {
        "stretches": _build_section(shortlist_tables.table, stretch_rows),
        "sites": _build_section(sites, site_rows),
        "next": _build_section(shortlist_tables.undersampled_stretches, undersampled_rows),
    }


def get_shortlist_sections(study: Study, max_rows: int) -> dict[str, ShortlistSection]:
    """Return the sections "stretches", "sites" and "next", each with at most `max_rows` rows."""
    return _load_sections(study, session.get_problems_version(study), max_rows, i18n.current_language.get())


@st.cache_resource(max_entries=4, show_spinner=False)
def _load_tier_layer(_study: Study, version: object, language_code: str) -> maps.MapLayer:
    stretches = session.get_stretches(_study)
    table = stretches.table.dropna(subset="tier")
    classes = pd.Index(list(TIERS)).get_indexer(table["tier"])
    colours = [palette.TIER_COLOURS[tier] for tier in TIERS]
    return maps.build_shape_layer(
        table["shape"].to_numpy(),
        classes,
        colours,
        tooltips=spatial_unit_cache.format_tooltips(_study, stretches, table.index),
    )


def get_tier_layer(study: Study) -> maps.MapLayer:
    """Return a map layer of the photographed stretches, each in the colour of its tier."""
    return _load_tier_layer(study, session.get_scores_version(study), i18n.current_language.get())
