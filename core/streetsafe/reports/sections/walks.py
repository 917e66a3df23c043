"""Report section: a map, a score profile and the least safe stretch of each saved walk."""

import shapely

from streetsafe.i18n import join_sentences, tr
from streetsafe.planning.problem_states import select_outstanding_problems
from streetsafe.planning.walk_profiles import Walk
from streetsafe.plotting import palette
from streetsafe.plotting.map_viewport import fit_viewport
from streetsafe.plotting.static_map import WHITE, MapPin, StaticMapLayer
from streetsafe.plotting.static_profile import render_static_profile
from streetsafe.reports.document import (
    TEXT_WIDTH_MM,
    DocumentBlock,
    HeadingBlock,
    ImageRowBlock,
    LegendBlock,
    ParagraphBlock,
    ReportImage,
)
from streetsafe.reports.formatting import format_problem_lengths
from streetsafe.reports.sections.context import ReportContext, ReportSection
from streetsafe.reports.sections.map_figures import render_map_image

MAP_HEIGHT_RANGE_MM = (55, 75)
PROFILE_HEIGHT_MM = 30


def _build_walk_figures(context: ReportContext, walk: Walk) -> list[DocumentBlock]:
    scale = palette.build_score_scale()
    colours = [*scale.colours, palette.NO_DATA]
    shapes = walk.profile["shape"].to_numpy()
    marks = [
        StaticMapLayer(shapes, WHITE, 2.2),
        StaticMapLayer(
            shapes, [colours[class_index] for class_index in scale.classify_values(walk.profile["score"])], 1.5
        ),
    ]
    start, end = shapely.get_coordinates(walk.shape)[[0, -1]]
    pins = [MapPin(start[0], start[1], "A"), MapPin(end[0], end[1], "B")]
    frame = fit_viewport(shapes, TEXT_WIDTH_MM, MAP_HEIGHT_RANGE_MM)
    route_image = render_map_image(context, frame, marks, pins, tr("The walk leads from A to B."))
    caption = tr("The score, by metres from the start. Grey parts have no photo.")
    profile_image = ReportImage(
        render_static_profile(walk.profile, TEXT_WIDTH_MM, PROFILE_HEIGHT_MM),
        TEXT_WIDTH_MM,
        PROFILE_HEIGHT_MM,
        caption,
        caption,
    )
    return [
        ImageRowBlock([route_image]),
        ImageRowBlock([profile_image]),
        LegendBlock(scale.build_legend(tr("No photo"))),
    ]


def _build_walk_blocks(context: ReportContext, walk: Walk) -> list[DocumentBlock]:
    problems = select_outstanding_problems(context.problems[context.problems["stretch"] == walk.least_safe_stretch_id])
    problem_text = format_problem_lengths(problems.set_index("condition")["metres"])
    description = join_sentences(
        walk.format_summary(context.stretches),
        tr("The photos there show {problems}.", problems=problem_text) if problem_text else "",
        tr("Its stretches have priority in the programme.") if walk.weighted else "",
    )
    return [HeadingBlock(walk.name, 2), ParagraphBlock(description), *_build_walk_figures(context, walk)]


def build_walks_section(context: ReportContext) -> ReportSection:
    """Return the section on the saved walks, which is empty if there are none."""
    return ReportSection(
        [block for walk in context.loaders.load_walks() for block in _build_walk_blocks(context, walk)]
    )
