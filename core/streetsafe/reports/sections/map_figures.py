"""Static maps for the report: the overview of scores, the map of packages, and each package's locator map."""

import math
from collections.abc import Sequence

import numpy as np
import pandas as pd

from streetsafe.arrays import GeometryArray
from streetsafe.i18n import join_sentences, tr
from streetsafe.plotting import palette
from streetsafe.plotting.map_viewport import MapViewport, fit_viewport
from streetsafe.plotting.static_map import WHITE, MapPin, StaticMapLayer, render_static_map
from streetsafe.reports.document import TEXT_WIDTH_MM, DocumentBlock, ImageRowBlock, LegendBlock, ReportImage
from streetsafe.reports.problem_layer import build_problem_lines
from streetsafe.reports.report_data import ReportData
from streetsafe.reports.sections.context import ReportContext
from streetsafe.spatial.projections import create_points

OVERVIEW_HEIGHT_RANGE_MM = (70, 90)
LOCATOR_SPANS_METRES = (150, 400, 1000, 2500)
NEIGHBOUR_COUNT_THRESHOLD = 5
MAX_COVERED_FRACTION = 0.2
"""Maximum fraction of a map that lines or dots may cover. Their width is reduced to avoid overplotting."""
MAX_DOTS = 50_000
MAX_PIN_NUMBER = 99
BACKGROUND_STRETCH_COLOUR = "#8793a0"


def render_map_image(
    context: ReportContext,
    frame: MapViewport,
    marks: Sequence[StaticMapLayer],
    pins: Sequence[MapPin],
    caption: str,
    priority_labels: pd.DataFrame | None = None,
) -> ReportImage:
    """Render a map over the study's roads. The stretches in `priority_labels` are labelled first."""
    content = render_static_map(frame, context.roads, marks, pins, priority_labels)
    full_caption = join_sentences(caption, context.roads_credit)
    return ReportImage(content, frame.width, frame.height, description=tr("Map"), caption=full_caption)


def compute_overview_frame(report_data: ReportData) -> MapViewport:
    """Return the frame of a map of the whole study."""
    return fit_viewport(report_data.main_area_stretches["shape"].to_numpy(), TEXT_WIDTH_MM, OVERVIEW_HEIGHT_RANGE_MM)


def _build_site_pins(context: ReportContext) -> list[MapPin]:
    """Return a numbered pin for each site that has a position."""
    return [MapPin(site.lon, site.lat, str(site.Index)) for site in context.sites.dropna(subset="lat").itertuples()]


def build_coloured_marks(
    shapes: GeometryArray, values: pd.Series, scale: palette.ColourScale, width: float = 1.2
) -> StaticMapLayer:
    """Return marks for `shapes`, coloured by `values`. The lowest value is drawn on top."""
    order = np.argsort(-values.to_numpy(), kind="stable")
    return StaticMapLayer(
        shapes[order], [scale.colours[class_index] for class_index in scale.classify_values(values)[order]], width
    )


def _build_rank_marks(context: ReportContext, frame: MapViewport, scale: palette.ColourScale) -> list[StaticMapLayer]:
    table = context.scored_stretches
    shapes = table["shape"].to_numpy()
    drawn_length = table["length_m"].sum() / frame.metres_per_mm
    width = float(np.clip(MAX_COVERED_FRACTION * frame.width * frame.height / max(drawn_length, 1), 0.35, 1.5))
    return [
        StaticMapLayer(shapes, WHITE, 1.4 * width),
        build_coloured_marks(shapes, palette.compute_percentile_ranks(table["score"]), scale, width),
    ]


def _build_photo_score_marks(
    context: ReportContext, frame: MapViewport, scale: palette.ColourScale
) -> list[StaticMapLayer]:
    ids = context.stretches.unit_by_photo.index
    photos = context.results.photos.loc[ids[:: math.ceil(len(ids) / MAX_DOTS)], ["lon", "lat", "score"]]
    width = float(np.clip(math.sqrt(MAX_COVERED_FRACTION * frame.width * frame.height / len(photos)), 0.4, 1.8))
    lines = StaticMapLayer(context.scored_stretches["shape"].to_numpy(), BACKGROUND_STRETCH_COLOUR, width / 4)
    return [lines, build_coloured_marks(create_points(photos), photos["score"], scale, width)]


def build_overview_map(context: ReportContext) -> list[DocumentBlock]:
    """Return a map and its legend: the stretches by rank or, if they cannot be ranked, the photos by score."""
    frame = compute_overview_frame(context)
    if context.stretches.can_rank:
        scale = palette.build_rank_scale()
        marks = _build_rank_marks(context, frame, scale)
        colour_note = tr("Each stretch is coloured by its rank within this study.")
    else:
        scale = palette.build_score_scale()
        marks = _build_photo_score_marks(context, frame, scale)
        colour_note = tr("Each dot is a photo, coloured by its score.")
    outside_count = int((~frame.intersects_shapes(context.scored_stretches["shape"].to_numpy())).sum())
    caption = join_sentences(
        colour_note,
        tr("The numbers are those of the table below.") if len(context.sites) else "",
        tr("Pale grey roads have no photo.") if len(context.roads) else "",
        tr("Stretches that lie far from the rest, and outside this map: {count:,}.", count=outside_count)
        if outside_count
        else "",
    )
    image = render_map_image(context, frame, marks, _build_site_pins(context), caption, context.scored_stretches)
    return [ImageRowBlock([image]), LegendBlock(scale.build_legend())]


def build_package_map(context: ReportContext) -> list[DocumentBlock]:
    """Return a map of the funded packages, with their numbers, and its legend."""
    packages = context.funded_packages
    shapes = packages["shape"].to_numpy()
    frame = fit_viewport(shapes, TEXT_WIDTH_MM, OVERVIEW_HEIGHT_RANGE_MM, LOCATOR_SPANS_METRES[2])
    marks = [
        StaticMapLayer(context.scored_stretches["shape"].to_numpy(), BACKGROUND_STRETCH_COLOUR, 0.5),
        StaticMapLayer(shapes, WHITE, 2.2),
        StaticMapLayer(shapes, palette.SAFE, 1.5),
    ]
    pins = [
        MapPin(row.lon, row.lat, str(row.package)) for row in packages.itertuples() if row.package <= MAX_PIN_NUMBER
    ]
    treated = context.stretches.table.loc[context.programme.funded_projects["stretch"].unique()]
    image = render_map_image(context, frame, marks, pins, tr("The numbers are those of the packages."), treated)
    legend = [(palette.SAFE, tr("Funded")), (BACKGROUND_STRETCH_COLOUR, tr("Other stretches with photos"))]
    return [ImageRowBlock([image]), LegendBlock(legend)]


def _compute_locator_frame(context: ReportContext, shapes: GeometryArray, width: float, height: float) -> MapViewport:
    """Return the smallest frame that includes a landmark: a named road, or enough other stretches."""
    named_roads = context.roads.dropna(subset="name")["shape"].to_numpy()
    for span in LOCATOR_SPANS_METRES:
        frame = fit_viewport(shapes, width, (height, height), span)
        if (
            frame.intersects_shapes(named_roads).any()
            or frame.intersects_shapes(context.scored_stretches["shape"].to_numpy()).sum() > NEIGHBOUR_COUNT_THRESHOLD
        ):
            break
    return frame


def render_locator_map(
    context: ReportContext, projects: pd.DataFrame, photo_ids: list[int], height: float
) -> ReportImage:
    """Render a page-width map of `projects` and their stretches, with a lettered pin for each of `photo_ids`."""
    stretches = context.stretches.table.loc[projects["stretch"].unique()]
    locations = context.results.photos.loc[photo_ids, ["lon", "lat"]]
    shapes = stretches["shape"].to_numpy()
    frame = _compute_locator_frame(context, shapes, TEXT_WIDTH_MM, height)
    marks = [
        StaticMapLayer(context.scored_stretches["shape"].to_numpy(), BACKGROUND_STRETCH_COLOUR, 0.7),
        StaticMapLayer(shapes, palette.PHOTOGRAPHED, 2.2, blocks_labels=True),
        StaticMapLayer(build_problem_lines(projects, context.stretches).to_numpy(), palette.UNSAFE, 1.3),
    ]
    pins = [
        MapPin(location.lon, location.lat, get_photo_letter(index))
        for index, location in enumerate(locations.itertuples())
    ]
    caption = tr("The package's stretches are blue, and its problems red. Letters mark the photos.")
    return render_map_image(context, frame, marks, pins, caption, stretches)


def get_photo_letter(index: int) -> str:
    """Return the label of a package sheet's photo: "A" for `index` 0, "B" for 1, and so on."""
    return chr(ord("A") + index)
