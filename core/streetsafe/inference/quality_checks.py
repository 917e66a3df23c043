"""Photo quality checks: reject unscorable photos, and correct rotation and obstruction detected with confidence.

A photo is normally segmented once. Only one that appears rotated or obstructed is decoded and segmented again.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace

from streetsafe.imagery.decoding import DecodedPhoto
from streetsafe.photo_features import QualityRecord
from streetsafe.rejection_reasons import RejectionReason
from streetsafe.vision.quality_classifier import QualityClassifier, QualityProbabilities
from streetsafe.vision.quality_features import SegmentedView, create_thumbnail
from streetsafe.vision.segmenter import Segmenter

NIGHT_THRESHOLD = 0.5
NO_STREET_THRESHOLD = 0.5
TILT_THRESHOLD = 0.8
VEHICLE_THRESHOLD = 0.6
"""These four thresholds are the minimum probability at which each defect counts as detected."""
ROTATION_CHECK_THRESHOLD = 0.7
UPRIGHT_THRESHOLD = 0.9
"""A rotation is applied only if the rotated photo is upright with at least this probability."""
MIN_VEHICLE_FRACTION = 0.05
MAX_VEHICLE_FRACTION = 0.45
"""Fraction of the image height."""

PhotoDecoder = Callable[[QualityRecord | None], DecodedPhoto]
"""Decodes one photo with the given corrections. With None, the corrections are inferred from its pixels."""


@dataclass(frozen=True)
class QualityCheckResult:
    photo: DecodedPhoto
    view_outputs: list[SegmentedView]
    """The bundled segmenter's output for each view."""
    probabilities: QualityProbabilities
    rejection_reason: RejectionReason | None = None


@dataclass(frozen=True)
class QualityChecker:
    segmenter: Segmenter
    """Always the bundled segmenter, even if another one extracts the features."""
    detectors: QualityClassifier

    def _run_detectors(self, photo: DecodedPhoto) -> QualityCheckResult:
        view_outputs = [
            SegmentedView(create_thumbnail(view), *self.segmenter.segment_view(view)) for view in photo.views
        ]
        return QualityCheckResult(photo, view_outputs, self.detectors.predict_probabilities(view_outputs))

    def _correct_rotation(self, original: QualityCheckResult, decode: PhotoDecoder) -> QualityCheckResult:
        rotation_probabilities = original.probabilities.rotations
        if rotation_probabilities[0] >= ROTATION_CHECK_THRESHOLD:
            return original
        for quarter_turns in sorted((1, 2, 3), key=lambda quarter_turns: -rotation_probabilities[quarter_turns]):
            rotated = self._run_detectors(decode(replace(original.photo.quality_record, turn=360 - 90 * quarter_turns)))
            if (
                rotated.probabilities.rotations[0] >= UPRIGHT_THRESHOLD
                and rotated.probabilities.no_street < NO_STREET_THRESHOLD
            ):
                return rotated
        if original.probabilities.no_street < NO_STREET_THRESHOLD and rotation_probabilities[0] < 1 - UPRIGHT_THRESHOLD:
            return replace(original, rejection_reason=RejectionReason.ROTATED)
        return original

    def _crop_vehicle(self, uncropped: QualityCheckResult, decode: PhotoDecoder) -> QualityCheckResult:
        if uncropped.probabilities.vehicle < VEHICLE_THRESHOLD or uncropped.photo.quality_record.panorama:
            return uncropped
        vehicle_fraction = self.detectors.estimate_occluded_fraction(uncropped.view_outputs[0])
        if vehicle_fraction > MAX_VEHICLE_FRACTION:
            return replace(uncropped, rejection_reason=RejectionReason.OBSTRUCTED)
        if vehicle_fraction < MIN_VEHICLE_FRACTION:
            return uncropped
        return self._run_detectors(decode(replace(uncropped.photo.quality_record, vehicle=round(vehicle_fraction, 3))))

    def _check_daytime_photo(self, result: QualityCheckResult, decode: PhotoDecoder) -> QualityCheckResult:
        result = self._correct_rotation(result, decode)
        if result.rejection_reason:
            return result
        if result.probabilities.no_street >= NO_STREET_THRESHOLD:
            return replace(result, rejection_reason=RejectionReason.NO_STREET)
        uncropped = result
        result = self._crop_vehicle(uncropped, decode)
        if result.rejection_reason or min(uncropped.probabilities.tilted, result.probabilities.tilted) < TILT_THRESHOLD:
            return result
        tilted_photo = replace(result.photo, quality_record=replace(result.photo.quality_record, tilted=True))
        # In a strip with an assumed horizon, a detected tilt means that the assumption was wrong.
        return replace(
            result,
            photo=tilted_photo,
            rejection_reason=RejectionReason.STRIP if tilted_photo.is_horizon_estimated else None,
        )

    def check_photo(self, photo: DecodedPhoto, decode: PhotoDecoder, *, after_dark: bool) -> QualityCheckResult:
        """Return the corrected `photo` and its rejection reason, if any. With `after_dark`, only night photos pass."""
        result = self._run_detectors(photo)
        is_night = photo.is_dark or result.probabilities.night >= NIGHT_THRESHOLD
        if not after_dark:
            return (
                replace(result, rejection_reason=RejectionReason.NIGHT)
                if is_night
                else self._check_daytime_photo(result, decode)
            )
        # Skip the other detectors: their training data has too few night photos.
        unbrightened_photo = decode(replace(photo.quality_record, after_dark=True))
        result = (
            self._run_detectors(unbrightened_photo)
            if photo.quality_record.brightened
            else replace(result, photo=unbrightened_photo)
        )
        return replace(result, rejection_reason=None if is_night else RejectionReason.DAYLIGHT)
