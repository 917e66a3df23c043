"""Report section: overview of scores by district or hexagon."""

import pandas as pd
import shapely

from streetsafe.i18n import tr
from streetsafe.learning.verdicts import round_score
from streetsafe.plotting import palette
from streetsafe.plotting.map_viewport import MapViewport
from streetsafe.plotting.static_map import WHITE, MapPin, StaticMapLayer
from streetsafe.reports.document import (
    DocumentBlock,
    HeadingBlock,
    ImageRowBlock,
    LegendBlock,
    ParagraphBlock,
    TableBlock,
    TableColumn,
)
from streetsafe.reports.formatting import format_score_range
from streetsafe.reports.sections.context import ReportContext, ReportSection
from streetsafe.reports.sections.map_figures import (
    build_coloured_marks,
    compute_overview_frame,
    render_map_image,
)
from streetsafe.scoring.spatial_unit_scores import SpatialUnitScores, find_clusters

MAX_DISTRICTS = 30


def _select_listed_districts(districts: SpatialUnitScores) -> pd.DataFrame:
    return districts.table.dropna(subset="score").nsmallest(MAX_DISTRICTS, "score")


def _build_district_pins(districts: SpatialUnitScores, frame: MapViewport) -> list[MapPin]:
    """Return a numbered pin inside the part of each listed district that `frame` shows."""
    shapes = shapely.make_valid(_select_listed_districts(districts)["shape"].to_numpy())
    points = shapely.point_on_surface(shapely.intersection(shapes, frame.bounding_box))
    return [MapPin(point.x, point.y, str(number)) for number, point in enumerate(points, 1) if not point.is_empty]


def _build_district_table(districts: SpatialUnitScores, *, has_intervals: bool) -> list[DocumentBlock]:
    columns = [
        TableColumn(tr("No."), 0.4),
        TableColumn(tr("District"), 3),
        TableColumn(tr("Score (likely range)") if has_intervals else tr("Score"), 2, numeric=True),
        TableColumn(tr("Photos"), numeric=True),
    ]
    rows = [
        [
            str(number),
            districts.format_title(row.Index),
            format_score_range(row) if has_intervals else f"{round_score(row.score):.2f}",
            f"{row.photos:,}",
        ]
        for number, row in enumerate(_select_listed_districts(districts).itertuples(), 1)
    ]
    order_note = tr("The least safe districts come first. At most {count} are listed.", count=MAX_DISTRICTS)
    return [TableBlock(columns, rows), ParagraphBlock(order_note, "note")]


def _build_cluster_summary(hexagons: SpatialUnitScores) -> list[DocumentBlock]:
    message = tr(
        "Clusters that feel less safe cover {count:,} of the {total:,} hexagons. Only clusters that are unlikely "
        "to be due to chance are counted.",
        count=int((find_clusters(hexagons)["cluster"] == "unsafe").sum()),
        total=len(hexagons.table),
    )
    return [ParagraphBlock(message)]


def build_areas_section(context: ReportContext) -> ReportSection:
    """Build the section for the areas of `context.level`. It is empty if no area contains a photo."""
    if context.level is None or context.scored_stretches.empty:
        return ReportSection()
    area_scores = context.loaders.aggregate_scores(context.level)
    scored = area_scores.table.dropna(subset="score")
    if scored.empty:
        return ReportSection()
    shapes = scored["shape"].to_numpy()
    scale = palette.build_score_scale()
    marks = [
        build_coloured_marks(shapes, scored["score"], scale),
        StaticMapLayer(shapely.boundary(shapes), WHITE, 0.25),
    ]
    caption = tr("Each area is coloured by its score.")
    frame = compute_overview_frame(context)
    pins = _build_district_pins(area_scores, frame) if context.level == "districts" else []
    image = render_map_image(context, frame, marks, pins, caption)
    figure: list[DocumentBlock] = [ImageRowBlock([image]), LegendBlock(scale.build_legend())]
    if context.level == "hexagons":
        return ReportSection([*figure, *_build_cluster_summary(area_scores)])
    return ReportSection(
        [*figure, *_build_district_table(area_scores, has_intervals=False)],
        [HeadingBlock(tr("Intervals of the districts"), 2), *_build_district_table(area_scores, has_intervals=True)],
    )
