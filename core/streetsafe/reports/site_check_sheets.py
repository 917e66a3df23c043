"""Printable sheets for a site visit: each problem with its photo, and blanks for the findings."""

from collections.abc import Callable
from datetime import date
from typing import Any

import pandas as pd
from PIL import Image

from streetsafe import i18n
from streetsafe.i18n import tr
from streetsafe.imagery.decoding import encode_thumbnail
from streetsafe.planning.evidence import SITE_CHECK_REASONS
from streetsafe.planning.problem_types import get_problem_title
from streetsafe.reports.document import (
    TEXT_WIDTH_MM,
    DocumentBlock,
    HeadingBlock,
    ImageRowBlock,
    ReportDocument,
    ReportImage,
    build_key_value_table,
)
from streetsafe.scoring.stretch_formatting import format_length

PHOTO_HEIGHT_MM = 45
VISITS_PER_PAGE = 2


def _build_visit_blocks(visit: Any, image: Image.Image | None) -> list[DocumentBlock]:
    title = f"{visit.number}. {get_problem_title(visit.condition)} · {visit.title}"
    rows = {
        tr("Position (WGS 84)"): f"{visit.lat:.6f}, {visit.lon:.6f} · {format_length(visit.metres)}",
        tr("Why check on site"): " · ".join(filter(None, [tr(SITE_CHECK_REASONS[visit.site_check]), visit.note[:150]])),
        tr("Is it there?"): "    ".join(f"□ {answer}" for answer in (tr("Yes"), tr("No"), tr("Not sure"))),
        tr("Length, quantity, severity"): "",
        tr("Note from the site"): "",
    }
    starts_page = visit.number > 1 and visit.number % VISITS_PER_PAGE == 1
    blocks: list[DocumentBlock] = [HeadingBlock(title, 3, new_page=starts_page)]
    if image:
        width = min(TEXT_WIDTH_MM, PHOTO_HEIGHT_MM * image.width / image.height)
        content = encode_thumbnail(image)
        blocks.append(ImageRowBlock([ReportImage(content, width, width * image.height / image.width, title)]))
    return [*blocks, build_key_value_table(rows)]


def build_site_check_sheets(
    study_name: str, visits: pd.DataFrame, load_blurred_image: Callable[[int], Image.Image | None]
) -> ReportDocument:
    """Return the sheets of `visits`, from `plan_site_visits` with a `title`. `load_blurred_image` takes a photo id."""
    blocks = [
        block
        for visit in visits.itertuples()
        for block in _build_visit_blocks(visit, load_blurred_image(visit.photos[0]) if visit.photos else None)
    ]
    subtitle = f"{study_name} · {date.today().isoformat()}"
    return ReportDocument(tr("Check on site"), subtitle, study_name, i18n.current_language.get(), blocks)
