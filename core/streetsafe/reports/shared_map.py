"""The shared map: a self-contained offline HTML file with the map, search, filters and photos.

The file is intended for distribution, so it must contain no API keys, directories, file names, voters or costs.
Only the internal edition has notes and owners.
"""

from datetime import date
from typing import Any

import numpy as np
import pandas as pd
import shapely

from streetsafe import i18n
from streetsafe.i18n import tr
from streetsafe.learning.verdicts import VERDICTS
from streetsafe.planning.problem_types import get_problem_title
from streetsafe.plotting import maps, palette
from streetsafe.progress import ProgressCallback, ProgressUpdate, ignore_progress
from streetsafe.reports.anonymised_photos import format_caption
from streetsafe.reports.caveats import list_caveats
from streetsafe.reports.formatting import format_problem_status, format_score_range
from streetsafe.reports.html_writer import TEMPLATE_ENVIRONMENT, encode_data_url
from streetsafe.reports.report_data import ReportData
from streetsafe.reports.report_texts import EDITIONS
from streetsafe.reports.shared_map_packages import serialise_packages
from streetsafe.reports.shared_map_photos import iter_compressed_photos, select_shared_photos
from streetsafe.scoring.stretch_formatting import format_length, format_probability
from streetsafe.scoring.study_results import DISCLAIMER
from streetsafe.scoring.tiers import TIERS

# These limits keep the file under 25 million bytes, including scripts and captions.
MAX_DATA_BYTES = 23_000_000
MAX_STRETCH_DATA_BYTES = 8_000_000
MAX_ROADS = 20_000
MAX_ROAD_POINTS = 250_000
MAX_NAME_LENGTH = 60
ROAD_MARGIN_DEGREES = 0.02
"""About 2 km. Roads farther than this from the mapped area are omitted."""

JsonObject = dict[str, Any]


def _compute_json_size(data: object) -> int:
    return len(TEMPLATE_ENVIRONMENT.from_string("{{ data|tojson }}").render(data=data).encode())


def _build_road_layer(report_data: ReportData, bounds: maps.Bounds) -> maps.MapLayer:
    """Return the roads around the mapped area. If there are too many, named and long ones are kept."""
    clip_area = shapely.box(*bounds).buffer(ROAD_MARGIN_DEGREES)
    roads = report_data.roads[shapely.intersects(clip_area, report_data.roads["shape"].to_numpy())]
    parts, row_indices = shapely.get_parts(shapely.simplify(roads["shape"].to_numpy(), 1e-5), return_index=True)
    lines = pd.DataFrame({"name": roads["name"].str[:MAX_NAME_LENGTH].to_numpy()[row_indices], "shape": parts})
    lines = lines.iloc[np.lexsort((-shapely.length(parts), lines["name"].isna()))[:MAX_ROADS]]
    return maps.build_road_layer(
        lines[shapely.get_num_coordinates(lines["shape"].to_numpy()).cumsum() <= MAX_ROAD_POINTS]
    )


def _build_colourings(report_data: ReportData, table: pd.DataFrame) -> list[JsonObject]:
    """Return the colour modes of the stretches. The first is the default."""
    rank_fractions = palette.compute_percentile_ranks(report_data.scored_stretches["score"])[table.index]
    colour_modes = [(tr("Score"), palette.build_score_scale(), table["score"])]
    if report_data.stretches.can_rank:
        colour_modes.append((tr("Rank"), palette.build_rank_scale(), rank_fractions))
    return [
        {"title": title, "entries": scale.build_legend(), "classes": scale.classify_values(values).tolist()}
        for title, scale, values in colour_modes
    ]


def _serialise_stretches(report_data: ReportData, table: pd.DataFrame) -> JsonObject:
    """Return the stretches in `table` in columnar form: one list per property, in row order."""
    problems = report_data.problems[report_data.problems["stretch"].isin(table.index)]
    kind_codes, kinds = pd.factorize(problems["condition"], sort=True)
    problems_by_stretch: dict[int, list[list[object]]] = {stretch: [] for stretch in table.index}
    for kind, row in zip(kind_codes.tolist(), problems.itertuples(), strict=True):
        status = format_problem_status(row.decision, row.status)
        internal_text = " · ".join(filter(None, [row.owner, row.note])) if "note" in problems else ""
        problems_by_stretch[row.stretch].append([kind, format_length(row.metres), status, internal_text])
    return {
        "titles": report_data.stretches.format_titles(table.index).str[:MAX_NAME_LENGTH].tolist(),
        "tiers": table["tier"].tolist(),
        "verdicts": table["verdict"].tolist(),
        "scores": [format_score_range(row) for row in table[["score", "low", "high"]].itertuples()],
        "probabilities": table["worst_tenth"].map(format_probability).tolist(),
        "lengths": table["length_m"].map(format_length).tolist(),
        "photoCounts": table["photos"].tolist(),
        "problems": list(problems_by_stretch.values()),
        "problemTitles": [get_problem_title(kind) for kind in kinds],
        "colourings": _build_colourings(report_data, table),
        "stretchLayer": maps.build_shape_layer(table["shape"].to_numpy(), np.zeros(len(table), int), []),
    }


def _limit_stretches_to_size(report_data: ReportData) -> tuple[pd.DataFrame, JsonObject]:
    """Return the least safe stretches that fit in `MAX_STRETCH_DATA_BYTES`, and their serialised data."""
    table = report_data.scored_stretches
    while True:
        data = _serialise_stretches(report_data, table)
        size_ratio = _compute_json_size(data) / MAX_STRETCH_DATA_BYTES
        if size_ratio <= 1:
            return table, data
        table = table.head(int(0.95 * len(table) / size_ratio))


def _render_map_parts(report_data: ReportData) -> dict[str, str]:
    """Return the page parts of the map, if any. It has only roads: shared_map.js adds the filtered stretches."""
    # Importing folium would delay every command that writes another document.
    from streetsafe.plotting.folium_map import build_map, render_page_parts

    if report_data.scored_stretches.empty:
        return {}
    bounds = maps.compute_shape_bounds(report_data.main_area_stretches["shape"].to_numpy())
    spec = maps.build_map_spec(bounds, [_build_road_layer(report_data, bounds)], attribution=report_data.roads_credit)
    return render_page_parts(build_map(spec))


def _serialise_photos(
    report_data: ReportData, ids: list[int], table: pd.DataFrame, available_bytes: int, progress: ProgressCallback
) -> list[JsonObject]:
    """Return the photos sorted by offset along their stretch.

    `stretchIndex` is a row index of `table`, or -1 for a photo with no position.
    """
    stretches = report_data.stretches
    stretch_by_photo = stretches.unit_by_photo.reindex(ids)
    row_index_by_photo = pd.Series(table.index.get_indexer(stretch_by_photo), ids)
    ids = row_index_by_photo.index[(row_index_by_photo >= 0) | stretch_by_photo.isna()].tolist()
    positions = report_data.results.photos.loc[ids, ["lat", "lon", "heading"]].round(6)
    entries = []
    for completed_count, (photo, content) in enumerate(iter_compressed_photos(report_data, ids, available_bytes), 1):
        position = positions.loc[photo.id]
        entries.append(
            {
                "stretchIndex": int(row_index_by_photo[photo.id]),
                "offsetMetres": round(stretches.photo_offsets_metres.get(photo.id, 0)),
                "score": round(float(report_data.results.photos.at[photo.id, "score"]), 3),
                "location": position[["lat", "lon"]].dropna().tolist(),
                "heading": None if pd.isna(position["heading"]) else round(position["heading"]),
                "caption": format_caption(report_data, photo),
                "url": encode_data_url(content),
            }
        )
        progress(ProgressUpdate(tr("Blurring faces and number plates"), completed_count, len(ids)))
    return sorted(entries, key=lambda photo: photo["offsetMetres"])


def _list_notes(report_data: ReportData, stretch_count: int, photo_count: int) -> list[str]:
    notes = [*list_caveats(report_data), report_data.photo_age_text]
    if stretch_count:
        notes.append(report_data.stretches.format_rank_note())
        notes.append(tr("A stretch's score draws on all its photos and on those around it, so it differs from theirs."))
    if stretch_count < len(report_data.scored_stretches):
        notes.append(
            tr(
                "To keep this file small, it has only the {shown:,} least safe of the {count:,} stretches.",
                shown=stretch_count,
                count=len(report_data.scored_stretches),
            )
        )
    if photo_count < len(report_data.results.reliable_photos):
        notes.append(
            tr(
                "This file has {shown:,} of the {count:,} photos, chosen from the least safe stretches first.",
                shown=photo_count,
                count=len(report_data.results.reliable_photos),
            )
        )
    return [*notes, tr("Faces and number plates are blurred automatically, and a few may be missed.")]


def render_shared_map(
    report_data: ReportData, max_photo_count: int | None = None, progress: ProgressCallback = ignore_progress
) -> bytes:
    """Render the shared map as HTML of under 25 MB, in the current language. See `select_shared_photos`."""
    table, stretch_data = _limit_stretches_to_size(report_data)
    tiers = set(table["tier"])
    data: JsonObject = {
        "stretches": stretch_data,
        "packages": serialise_packages(report_data, table.index) if len(table) else None,
        "rankedCount": len(report_data.scored_stretches) if report_data.stretches.can_rank else 0,
        "rankTemplate": tr("Rank {rank}", rank="{rank}"),
        "tiers": {name: tr(title) for name, title in TIERS.items() if name in tiers},
        "verdicts": {name: [tr(title), palette.VERDICT_COLOURS[name]] for name, title in VERDICTS.items()},
    }
    map_parts = _render_map_parts(report_data)
    # Base64 needs four characters for three bytes.
    available_bytes = (MAX_DATA_BYTES - _compute_json_size(data) - len(map_parts.get("script", ""))) * 3 // 4
    data["photos"] = _serialise_photos(
        report_data, select_shared_photos(report_data, max_photo_count), table, available_bytes, progress
    )
    page = TEMPLATE_ENVIRONMENT.get_template("shared_map.html").render(
        title=report_data.title,
        language=i18n.current_language.get(),
        date=date.today().isoformat(),
        disclaimer=tr(DISCLAIMER),
        edition=tr(EDITIONS[report_data.edition]),
        notes=_list_notes(report_data, len(table), len(data["photos"])),
        rank_warning=report_data.stretches.format_rank_note()
        if len(table) and not report_data.stretches.can_rank
        else "",
        data=data,
        map_parts=map_parts,
    )
    return page.encode()
