"""Image corrections before inference: cropping, rotation, brightening and panorama projection."""

from dataclasses import dataclass, replace
from functools import cache

from PIL import Image

from streetsafe.i18n import gettext_noop
from streetsafe.imagery import margins, panoramas, quality
from streetsafe.imagery.panoramas import PanoramaCoverage
from streetsafe.photo_features import QualityRecord
from streetsafe.rejection_reasons import RejectionReason

MAX_PERSPECTIVE_ASPECT_RATIO = 3.6
"""Wide dashcams reach 3.3. A wider image is a sweep panorama with an unknown field of view."""
_ROTATION_MESSAGES = {
    90: gettext_noop("turned: rotated a quarter turn to the left"),
    180: gettext_noop("turned: it was upside down"),
    270: gettext_noop("turned: rotated a quarter turn to the right"),
}


@dataclass(frozen=True)
class CorrectedImage:
    views: list[Image.Image]
    """One RGB image, or up to four from a panorama."""
    quality_record: QualityRecord
    rejection_reason: RejectionReason | None
    """None if the image passed the checks."""
    is_dark: bool
    """Whether the highlight level was below `quality.NIGHT_LEVEL` before brightening."""
    is_horizon_estimated: bool


def check_geometry(image: Image.Image) -> QualityRecord:
    """Detect padding and panorama geometry in an `image` that has no GPano tags."""
    if panoramas.has_continuous_seam(image) and image.width < 2.1 * image.height:
        return QualityRecord(panorama=True)  # Black at the poles of a full sphere is not padding.
    cropped_image = margins.crop_padding(margins.crop_letterbox(image))
    return QualityRecord(
        padding=cropped_image.size != image.size, panorama=panoramas.has_continuous_seam(cropped_image)
    )


def apply_corrections(
    image: Image.Image, quality_record: QualityRecord, gpano_coverage: PanoramaCoverage | None
) -> CorrectedImage:
    """Apply the corrections in `quality_record` to `image`. `gpano_coverage` is None without a panorama tag."""
    if not gpano_coverage and (quality_record.padding or not quality_record.panorama):
        image = margins.crop_letterbox(image)
    if quality_record.padding:
        image = margins.crop_padding(image)
    if quality_record.turn:
        image = image.rotate(quality_record.turn, expand=True)
    if quality_record.vehicle:
        image = image.crop((0, 0, image.width, round(image.height * (1 - quality_record.vehicle))))
    highlight_level, rejection_reason = quality.assess_quality(image)
    is_dim = (
        highlight_level < quality.DIM_LEVEL
        and rejection_reason != RejectionReason.BLANK
        and not quality_record.after_dark
    )
    if is_dim:
        image = quality.brighten_image(image, highlight_level)
    coverage = gpano_coverage or (panoramas.estimate_coverage(image) if quality_record.panorama else None)
    is_projected = coverage is not None and coverage.is_projectable
    is_elongated = max(image.size) > MAX_PERSPECTIVE_ASPECT_RATIO * min(image.size)
    return CorrectedImage(
        views=panoramas.project_views(image, coverage) if coverage and is_projected else [image],
        quality_record=replace(quality_record, panorama=is_projected, brightened=is_dim),
        rejection_reason=rejection_reason
        or (RejectionReason.STRIP if (coverage or is_elongated) and not is_projected else None),
        is_dark=highlight_level < quality.NIGHT_LEVEL,
        is_horizon_estimated=is_projected and not gpano_coverage and coverage != PanoramaCoverage(),
    )


def list_correction_messages(quality_record: QualityRecord) -> list[str]:
    """Return an English message for each correction. The prefix before the colon is machine-readable."""
    applied_by_message = {
        gettext_noop("padding: blank margins were cut off"): quality_record.padding,
        gettext_noop("panorama: it was cut into ordinary views"): quality_record.panorama,
        **{message: quality_record.turn == angle for angle, message in _ROTATION_MESSAGES.items()},
        gettext_noop("vehicle: a dashboard or bonnet was cut off"): quality_record.vehicle > 0,
        gettext_noop("brightened: it was dim"): quality_record.brightened,
    }
    return [message for message, is_applied in applied_by_message.items() if is_applied]


@cache
def format_corrections(quality_record: QualityRecord) -> str | None:
    """Return the value of the `correction` column: the English messages joined by semicolons, or None."""
    return "; ".join(list_correction_messages(quality_record)) or None
