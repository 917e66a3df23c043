"""The map and the paired photos of the progress report."""

from typing import Any

import pandas as pd

from streetsafe.i18n import join_sentences, tr
from streetsafe.planning.baseline import get_localised_column
from streetsafe.planning.problem_types import get_problem_title
from streetsafe.planning.progress_assessment import ProgressAssessment
from streetsafe.plotting import palette
from streetsafe.plotting.map_viewport import fit_viewport
from streetsafe.plotting.static_map import MapPin, StaticMapLayer, render_static_map
from streetsafe.reports.anonymised_photos import AnonymisedPhoto, compress_image, format_credits, iter_anonymised_photos
from streetsafe.reports.document import (
    IMAGE_GAP_MM,
    TEXT_WIDTH_MM,
    DocumentBlock,
    HeadingBlock,
    ImageRowBlock,
    LegendBlock,
    ParagraphBlock,
    ReportImage,
)
from streetsafe.reports.report_data import ReportData

MAP_HEIGHT_RANGE_MM = (70, 115)
MAX_PIN_COUNT = 40
MAX_PAIR_COUNT = 6
PHOTO_WIDTH_MM = (TEXT_WIDTH_MM - IMAGE_GAP_MM) / 2
PHOTO_HEIGHT_MM = 57
PHOTO_SIDE_PIXELS = 540


def build_map_blocks(report_data: ReportData, assessment: ProgressAssessment) -> list[DocumentBlock]:
    """Return the map of the treated and comparison stretches, with its legend."""
    shapes = assessment.baseline.stretches["shape"]
    treated_ids = assessment.baseline.get_stretch_ids(is_treated=True)
    groups = [
        (palette.SERIES_COLOURS[4], tr("Comparison streets"), assessment.comparison_ids, 0.7),
        (palette.SERIES_COLOURS[1], tr("No work done yet"), treated_ids.difference(assessment.finished_ids), 1.5),
        (palette.SERIES_COLOURS[0], tr("Treated streets"), assessment.finished_ids, 1.5),
    ]
    groups = [group for group in groups if len(group[2])]
    layers = [StaticMapLayer(shapes[ids].to_numpy(), colour, width) for colour, _, ids, width in groups]
    main_works = assessment.works.sort_values("cost", kind="stable").groupby("package").last().head(MAX_PIN_COUNT)
    pins = [MapPin(work.lon, work.lat, str(work.Index)) for work in main_works.itertuples()]
    frame_shapes = shapes[treated_ids.union(assessment.comparison_ids)].to_numpy()
    frame = fit_viewport(frame_shapes, TEXT_WIDTH_MM, MAP_HEIGHT_RANGE_MM)
    content = render_static_map(frame, report_data.roads, layers, pins)
    caption = join_sentences(tr("The numbers are those of the packages."), report_data.roads_credit)
    return [
        ImageRowBlock([ReportImage(content, frame.width, frame.height, tr("Map"), caption)]),
        LegendBlock([(colour, title) for colour, title, _, _ in reversed(groups)]),
    ]


def _build_image(report_data: ReportData, photo: AnonymisedPhoto, label: str) -> ReportImage:
    row = report_data.results.photos.loc[[photo.id]]
    parts = [label, row["taken"].fillna("").iloc[0][:10], tr("Sketch of a photo") if photo.is_mask else ""]
    caption = " · ".join(filter(None, [*parts, format_credits(row).iloc[0]]))
    scale = min(PHOTO_WIDTH_MM / photo.image.width, PHOTO_HEIGHT_MM / photo.image.height)
    content = compress_image(photo.image, "JPEG", 82)
    return ReportImage(content, photo.image.width * scale, photo.image.height * scale, caption, caption)


def _build_pair_blocks(report_data: ReportData, pair: Any, stretch_title: str) -> list[DocumentBlock]:
    """Return the heading and photos of a row of `select_example_pairs`, or nothing if a photo was removed."""
    digests = report_data.results.photos["digest"]
    photo_ids = [
        int(photo) for digest in (pair.digest_before, pair.digest_after) for photo in digests.index[digests == digest]
    ]
    photos = list(iter_anonymised_photos(report_data, photo_ids, PHOTO_SIDE_PIXELS))
    if len(photos) < 2:
        return []
    heading = tr(
        "{street}: “{problem}” (package {number})",
        street=stretch_title,
        problem=get_problem_title(pair.condition),
        number=pair.package,
    )
    images = [_build_image(report_data, photos[0], tr("Before")), _build_image(report_data, photos[1], tr("After"))]
    return [HeadingBlock(heading, 3), ImageRowBlock(images)]


def build_photo_blocks(report_data: ReportData, assessment: ProgressAssessment) -> list[DocumentBlock]:
    """Return the section of blurred photos side by side, or nothing if no finished work has a pair."""
    titles: pd.Series = get_localised_column(assessment.baseline.stretches, "title")
    blocks = [
        block
        for pair in assessment.select_example_pairs(MAX_PAIR_COUNT).itertuples()
        for block in _build_pair_blocks(report_data, pair, titles[pair.stretch])
    ]
    note = tr("Each pair is the one nearest to a finished work. None was picked for what it shows.")
    return [HeadingBlock(tr("Before and after")), ParagraphBlock(note, "note"), *blocks] if blocks else []
