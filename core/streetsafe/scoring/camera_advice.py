"""Camera mounting advice for studies in which most photos are tilted or obstructed."""

from collections.abc import Collection

from streetsafe.i18n import Message
from streetsafe.photo_features import QualityRecord


def format_camera_advice(quality_records: Collection[QualityRecord], rejected_obstructed_count: int) -> list[Message]:
    """Return a message for each defect (tilt, obstruction) that affects over half of the photos.

    `rejected_obstructed_count` is the number of photos rejected as obstructed, which are not in `quality_records`.
    """
    scored_count = len(quality_records)
    tilted_count = sum(quality_record.tilted for quality_record in quality_records)
    obstructed_count = rejected_obstructed_count + sum(quality_record.vehicle > 0 for quality_record in quality_records)
    advice = []
    if 2 * tilted_count > scored_count:
        advice.append(
            Message(
                "The camera pointed upward in {count:,} of the {total:,} photos. They show too much sky and too little "
                "street, so their scores may be too high or too low. Compare them only with each other. Next time, "
                "hold the camera level, with the far end of the street in the middle of the picture.",
                count=tilted_count,
                total=scored_count,
            )
        )
    if 2 * obstructed_count > scored_count + rejected_obstructed_count:
        advice.append(
            Message(
                "A dashboard or bonnet is visible in {count:,} of the {total:,} photos. It was cut off where possible, "
                "but it hides the nearest part of the street. Next time, fix the camera high on the windscreen or on "
                "the roof, so that no part of the vehicle is in the picture.",
                count=obstructed_count,
                total=scored_count + rejected_obstructed_count,
            )
        )
    return advice
