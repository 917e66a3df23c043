"""Page-width rows of blurred photos."""

from streetsafe.i18n import tr
from streetsafe.plotting import palette
from streetsafe.plotting.overlays import CLASS_TITLES
from streetsafe.reports.anonymised_photos import AnonymisedPhoto, compress_image, format_caption, iter_anonymised_photos
from streetsafe.reports.document import (
    IMAGE_GAP_MM,
    TEXT_WIDTH_MM,
    DocumentBlock,
    ImageRowBlock,
    LegendBlock,
    ReportImage,
)
from streetsafe.reports.report_data import ReportData

MASK_LEGEND_CLASSES = ("road", "sidewalk", "building", "wall", "fence", "vegetation", "terrain", "sky", "car")
MAX_ROW_PHOTOS = 3
MAX_ROW_ASPECT_RATIO = 4.6
"""Photos whose aspect ratios sum to more than this are too small in one row."""
SHORT_SIDE_PIXELS = 720


def _get_aspect_ratio(photo: AnonymisedPhoto) -> float:
    return photo.image.width / photo.image.height


def load_row_photos(report_data: ReportData, photo_ids: list[int]) -> list[AnonymisedPhoto]:
    """Return as many of the first `photo_ids` as fit in one row."""
    photos = list(iter_anonymised_photos(report_data, photo_ids[:MAX_ROW_PHOTOS], SHORT_SIDE_PIXELS))
    while len(photos) > 1 and sum(map(_get_aspect_ratio, photos)) > MAX_ROW_ASPECT_RATIO:
        photos.pop()
    return photos


def build_photo_row(
    report_data: ReportData, photos: list[AnonymisedPhoto], labels: list[str], max_height_mm: float
) -> list[DocumentBlock]:
    """Return a row of `photos` of equal height, whose captions begin with `labels`, and a legend if any is a mask."""
    if not photos:
        return []
    width = TEXT_WIDTH_MM - IMAGE_GAP_MM * (len(photos) - 1)
    height = min(max_height_mm, width / sum(map(_get_aspect_ratio, photos)))
    images = []
    for photo, label in zip(photos, labels, strict=True):
        caption = " · ".join(filter(None, [label, format_caption(report_data, photo)]))
        content = compress_image(photo.image, "JPEG", 82)
        images.append(ReportImage(content, height * _get_aspect_ratio(photo), height, caption, caption))
    legend = LegendBlock([(palette.CLASS_COLOURS[name], tr(CLASS_TITLES[name])) for name in MASK_LEGEND_CLASSES])
    return [ImageRowBlock(images), *([legend] if any(photo.is_mask for photo in photos) else [])]
